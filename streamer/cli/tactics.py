"""streamer tactics."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

from streamer.cli.options import AsJson, ConfigFile
from streamer.config import load_config
from streamer.errors import StreamerError
from streamer.forecast import drawing, tactics
from streamer.forecast.model import Model
from streamer.forecast.player import PlayerMemory, recall_limit
from streamer.forecast.rally.names import Names
from streamer.inference import SHIPPED
from streamer.messages.tracking import Player
from streamer.names import spelling
from streamer.storage.memories import MemoryStore

MAX_CASES = 40
_SCORES = ["0-0", "40-0", "0-40", "40-40"]
# Both go to a right-hander's backhand.
_CROSS_COURT = "12.5,-2.5,1 0,0.3,1.6 -8.5,2.2"
_SERVE = "11.4,-0.8,2.8 0,1.9,1.1 -5.4,3.2"


def command(
    player: Annotated[str, typer.Argument(help="Who replies.")],
    opponents: Annotated[
        list[str] | None, typer.Option("--opponent", help="Who hit the shot. Repeat it to compare.")
    ] = None,
    scores: Annotated[
        list[str] | None, typer.Option("--score", help="As 30-40, the player first. Repeatable.")
    ] = None,
    shot: Annotated[
        str | None,
        typer.Option(help="The incoming hit, net (optional) and bounce: x,y or x,y,z in metres."),
    ] = None,
    strike: Annotated[int, typer.Option(min=1, max=99, help="Its number; the serve is 1.")] = 4,
    similar: Annotated[int, typer.Option(min=0, max=100, help="Similar shots to show.")] = 8,
    memory: Annotated[Path | None, typer.Option(help="The store, if not the config's.")] = None,
    config: ConfigFile = None,
    out: Annotated[Path, typer.Option(help="The picture: .svg or .html.")] = Path("tactics.svg"),
    as_json: AsJson = False,
) -> None:
    """Hold one incoming shot fixed, vary the opponent or the score, and draw the replies."""
    opponents, scores = opponents or [], scores or (["0-0"] if opponents else _SCORES)
    if max(len(opponents), 1) * len(scores) > MAX_CASES:
        raise StreamerError(f"compare at most {MAX_CASES} pairs of opponent and score at once")
    if out.suffix.lower() not in (".svg", ".html"):
        raise StreamerError(f"{out}: the picture is SVG, so name it .svg or .html")
    incoming = tactics.parse_shot(shot or (_SERVE if strike == 1 else _CROSS_COURT))
    own, *others = _recall([player, *opponents], memory, config)
    study = tactics.study(
        own, others or [PlayerMemory("", own.model)], scores, incoming, strike, similar
    )
    out.write_text(drawing.to_svg(study), encoding="utf-8")
    typer.echo(msgspec.json.encode(study) if as_json else _summary(study))
    typer.echo(f"Drew {out}", err=True)


def _recall(names: list[str], path: Path | None, config_path: Path | None) -> list[PlayerMemory]:
    config = load_config(config_path)
    if path and not path.is_file():
        raise StreamerError(f"there is no memory store at {path}")
    path = path or config.memory_path
    model = Model(config.forecast.model or SHIPPED / "forecast.onnx", config.forecast.providers)
    aliases, memories = Names(config.rally.aliases), []
    with MemoryStore(path if path.is_file() else None) as store:
        for n, given in enumerate(names):
            name = known.name if (known := aliases.resolve(Player(name=given))) else given
            entries = store.recall(name, "shot", recall_limit(model))
            if not (entries or model.knows_player(name)):
                problem = f"neither {path} nor the model knows {given!r}"
                everyone = (*store.players(), *model.design.players)
                if alike := [other for other in everyone if spelling(given) in spelling(other)]:
                    problem += f" (is it {alike[0]!r}?)"
                if n == 0:
                    raise StreamerError(f"{problem}: see `streamer memory list`")
                typer.echo(f"{problem}, so they are an average opponent", err=True)
            memories.append(PlayerMemory(name, model, config.forecast.known_habits))
            memories[-1].load(entries)
    return memories


def _summary(study: tactics.Study) -> str:
    facing = 1 if study.incoming[-1][0] < 0 else -1
    lines = [f"{study.player}, {study.shots} shots remembered. Left is as the player sees it."]
    for case in study.cases:
        left = sum(sum(row[::facing][len(row) // 2 :]) for row in case.heatmap)
        unseen = " (not met in memory)" if case.opponent and not case.shots_against else ""
        sides = f"left {left:.1%}, right {1 - left:.1%}"
        lines.append(
            f"  v {case.opponent or 'anyone'} at {case.score}: {sides}, "
            f"winner {case.outcome.winner:.1%}, error {case.outcome.error:.1%}{unseen}"
        )
    lines += ["Most similar remembered shots:"] * bool(study.similar)
    lines += [
        f"  {shot.match} point {shot.point} shot {shot.strike} v {shot.opponent or 'unnamed'}: "
        f"{shot.outcome or 'result unknown'}, {shot.distance} m from this ball"
        for shot in study.similar
    ]
    return "\n".join(lines)
