"""Camera steering beside a reactive follower, on real contact points and simulated heads."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.console import Console
from rich.table import Table

from streamer.errors import StreamerError
from streamer.forecast.model import Model
from streamer.sources.tracking.courtvision.dataset import Match, matches
from streamer.steering.processor import Steering
from streamer.steering.settings import SteeringSettings
from tools.evaluate.rig.clips import FORECASTER, Clip, clips_of
from tools.evaluate.rig.reactive import Reactive, tune
from tools.evaluate.rig.scores import score
from tools.evaluate.rig.simulated import render, simulated_clips
from tools.evaluate.rig.stage import Crew, Setup

SETUPS = {
    "200 ms head delay": Setup(),
    "100 ms head delay": Setup(delay=0.1),
    "400 ms head delay": Setup(delay=0.4),
    "feed 200 ms late": Setup(feed_late=0.2),
    "feed 500 ms late": Setup(feed_late=0.5),
    "camera tracks alone": Setup(feed_late=None),
    "no memory": Setup(memory=False),
    "feed alone": Setup(tracks=False),
}
MATCHES, TUNING_RALLIES, SIMULATED_RALLIES = 10, 8, 30

ours = partial(Steering, SteeringSettings())


def command(
    path: Annotated[Path, typer.Argument(help="The courtvision folder, or its parent.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="Only the follow role at 200 ms, as JSON.")
    ] = False,
    rallies: Annotated[int, typer.Option(min=1, help="Rallies to film in each match.")] = 12,
    video: Annotated[
        Path | None,
        typer.Option(
            help="In place of scores, film a simulated rally side by side: .webp or .mp4."
        ),
    ] = None,
) -> None:
    """Film the latest matches' rallies, with the baseline tuned on the earliest."""
    found = matches(path)
    if len(found) < 2:
        raise StreamerError(f"{path} needs two matches or more: one to tune on and one to score")
    split = len(found) * 3 // 4
    rehearsal = _clips(_spread(found[:split]), TUNING_RALLIES)

    @cache
    def reactive(setup: Setup) -> Callable[..., Crew]:
        return partial(Reactive, gains=tune(rehearsal, setup))

    if video:
        render(video, {"streamer": ours, "reactive follower": reactive(Setup())})
        return
    scored = _spread(found[split:])
    clips = _clips(scored, rallies)
    _say_what_is_scored(scored, clips)
    if as_json:
        mine, rival = (score(clips, Setup(), crew) for crew in (ours, reactive(Setup())))
        print(json.dumps({"ours": mine, "reactive": rival}))
        return

    @cache
    def baseline(setup: Setup) -> dict[str, float]:
        return score(clips, setup, reactive(setup))

    for role in "follow", "next_hitter":
        table = _table(role)
        for name, setup in SETUPS.items():
            setup = replace(setup, role=role)
            # The baseline always has tracks, and takes nothing from the feed but whose turn it is.
            late = 0.0 if role == "follow" else setup.feed_late
            rival = baseline(Setup(role, setup.delay, late))
            table.add_row(name, *_cells(score(clips, setup, ours), rival))
        simulated, setup = simulated_clips(SIMULATED_RALLIES), Setup(role)
        both = (score(simulated, setup, crew) for crew in (ours, reactive(setup)))
        table.add_row("simulated match, 50 Hz ball", *_cells(*both))
        Console(width=110).print(table)


def _spread(found: Sequence[Match]) -> list[Match]:
    return [found[index] for index in sorted({*np.linspace(0, len(found) - 1, MATCHES, dtype=int)})]


def _clips(chosen: Sequence[Match], rallies: int) -> list[Clip]:
    if clips := [clip for match in chosen for clip in clips_of(match, rallies)]:
        return clips
    raise StreamerError(f"no rally with a reply in {', '.join(match.code for match in chosen)}")


def _say_what_is_scored(scored: Sequence[Match], clips: Sequence[Clip]) -> None:
    model = Model(FORECASTER)
    trained = sum(model.knows_match(match.code) for match in scored)
    typer.echo(
        f"{sum(len(clip.hits) - 1 for clip in clips)} contacts in {len(scored)} matches, of which "
        f"the forecaster was trained on {trained}. Times "
        "and players' paths are reconstructed, and the heads are simulated.",
        err=True,
    )


def _table(role: str) -> Table:
    return Table(
        *("", "centring error", "ratio", "missed", "jerk, °/s³"),
        title=f"{role}: ours / reactive",
        caption="The error is in picture heights, ± its standard error.",
    )


def _cells(mine: dict[str, float], rival: dict[str, float]) -> list[str]:
    both = mine, rival
    return [
        " / ".join(f"{it['centring_error']:.3f} ±{it['standard_error']:.3f}" for it in both),
        f"{mine['centring_error'] / rival['centring_error']:.2f}",
        " / ".join(f"{it['missed_share']:.1%}" for it in both),
        " / ".join(f"{it['jerk']:.0f}" for it in both),
    ]
