"""Strokes from motion capture, streamed through the production worker on held-out players."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import rich
import typer

from streamer.errors import StreamerError
from streamer.messages.motion import Stroke
from streamer.motion.graph import NODES
from streamer.motion.processor import Motion
from streamer.motion.settings import MotionSettings
from streamer.sources.mocap import files
from streamer.sources.mocap.take import Take
from trainers.strokes.data import Drill, load_drills, player_folds
from trainers.strokes.idle import SECONDS, idle_motion
from trainers.strokes.options import STEPS
from trainers.strokes.scoring import MAIN_KINDS, Result, event_f1, frames, outputs_of, scores, spot
from trainers.strokes.trials import mirrored, occluded, resampled
from trainers.strokes.validation import held_out, new_to_shipped

FOLDS = 4
TRIALS: dict[str, Callable[[Take], Take]] = {
    "occluded": occluded,
    "mirrored": mirrored,
    "30_hz": lambda take: resampled(take, 30),
    "360_hz": lambda take: resampled(take, 360),
}
SHARES = (0.45, 0.65)
SEEDS = (0, 1, 2)
IDLE_TAKES = 900
DEFAULTS = MotionSettings()


def command(
    path: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    as_json: Annotated[bool, typer.Option("--json")] = False,
    compare: Annotated[bool, typer.Option(help="Compare the plain and fuzzy networks.")] = False,
    steps: Annotated[int, typer.Option(min=10, help="Batches for each network trained.")] = STEPS,
) -> None:
    """Players new to the shipped model test it. Otherwise models are retrained without them."""
    drills = load_drills(path)
    report = _compare(drills, steps) if compare else _evaluate(drills, steps) | _shipped(path)
    print(json.dumps(report)) if as_json else rich.print(report)


def _evaluate(drills: list[Drill], steps: int) -> dict[str, Any]:
    folds = player_folds(drills, FOLDS)
    if new := new_to_shipped(drills):
        model = f"shipped, on the {len({d.player for d in new})} players that it has not seen"
        motion = Motion(DEFAULTS)
        pairs = [(motion, drill) for drill in new]
    elif len(folds) > 1:
        model = f"retrained {len(folds)} times, each without the players that it is scored on"
        pairs = list(held_out(drills, folds, DEFAULTS, steps=steps))
    else:
        raise StreamerError("the shipped model knows this player, and retraining needs two")
    report: dict[str, Any] = {
        "model": model,
        "truth": "the publishers' kinds; times derived from wrist-speed peaks",
        "held_out": scores([Result(drill, spot(motion, drill.take)) for motion, drill in pairs]),
    }
    if main := [(m, drill) for m, drill in pairs if drill.kind in MAIN_KINDS and not drill.jittery]:
        report["event_f1_when"] = {
            name: event_f1([Result(drill, spot(m, alter(drill.take))) for m, drill in main])
            for name, alter in TRIALS.items()
        }
    if len(folds) > 1:
        baseline = held_out(drills, folds, DEFAULTS, variant="logistic", steps=steps)
        scored = {drill.path for _, drill in pairs}
        report["logistic_regression"] = scores(
            [Result(drill, spot(m, drill.take)) for m, drill in baseline if drill.path in scored]
        )
    return report


def _shipped(path: Path) -> dict[str, Any]:
    """The shipped model on another rig's serves, and on fresh draws of simulated idling."""
    motion, random = Motion(DEFAULTS), np.random.default_rng(1000)
    idle = 0
    for _ in range(IDLE_TAKES):
        nodes = idle_motion(random)
        times = np.linspace(0, SECONDS, len(nodes), endpoint=False)
        idle += len(outputs_of(Stroke, motion, frames(NODES, times, nodes)))
    return {
        "serve_c3d": {
            take.name: [
                f"{stroke.kind} at {stroke.contact_time:.2f} s"
                for stroke in outputs_of(Stroke, motion, files.read(take))
            ]
            for take in sorted(path.rglob("*tennis_serve*.c3d"))
        },
        "simulated_idling": {"minutes": IDLE_TAKES * SECONDS / 60, "strokes": idle},
    }


def _compare(drills: list[Drill], steps: int) -> dict[str, Any]:
    """Each seed gives both networks the same players, batches and augmentation."""
    report: dict[str, Any] = {}
    for share in SHARES:
        for variant in ("plain", "fuzzy"):
            runs = []
            for seed in SEEDS:
                players = _test_players(drills, share, seed)
                pairs = held_out(
                    drills, [players], DEFAULTS, variant=variant, steps=steps, seed=seed
                )
                runs.append(scores([Result(drill, spot(m, drill.take)) for m, drill in pairs]))
            report[f"{variant}, trained on {share:.0%}"] = {
                name: [run[name] for run in runs]
                for name in ("event_f1", "six_kinds", "kinect_forehand_backhand")
                if name in runs[0]
            }
    return report


def _test_players(drills: list[Drill], training_share: float, seed: int) -> set[str]:
    random, players = np.random.default_rng(seed), set()
    for rig in sorted({drill.rig for drill in drills}):
        own = random.permutation(sorted({d.player for d in drills if d.rig == rig})).tolist()
        players.update(own[round(training_share * len(own)) :])
    return players
