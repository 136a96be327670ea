"""`streamer report`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from streamer.bus.envelope import Envelope
from streamer.cli.options import ConfigFile
from streamer.coaching.report.collect import collect
from streamer.coaching.report.page import render
from streamer.coaching.report.strokes import write_csv
from streamer.config import Config, load_config
from streamer.errors import StreamerError
from streamer.files import read
from streamer.messages.base import Message
from streamer.messages.memory import Entry
from streamer.messages.system import Session
from streamer.motion.settings import MotionSettings
from streamer.motion.skill.model import load_model, model_path
from streamer.runtime.logs import log_for_command
from streamer.runtime.offline import offline_workers, route
from streamer.sources.mocap import files as mocap
from streamer.storage.recording import reader as recording

# A recording's video is not decoded again: its strokes are among these.
RECORDED = ("markers", "ball", "lineup", "score", "point_end", "stroke")
UNNEEDED = ("forecast", "skill", "steering")


def command(
    files: Annotated[list[Path], typer.Argument(help="Recordings, takes, tracks, or folders.")],
    out: Annotated[Path, typer.Option(help="The folder for the pages.")] = Path("reports"),
    config: ConfigFile = None,
    player: Annotated[str | None, typer.Option(help="Whose takes these are.")] = None,
    model: Annotated[Path | None, typer.Option(help="A model from streamer-train skill.")] = None,
    memory: Annotated[
        Path | None,
        typer.Option(help="A store of earlier ratings, for the trend. It is only read."),
    ] = None,
) -> None:
    """Write a page and a table of strokes for each player.

    A take with no name in it belongs to --player, or else to PLAYER in PLAYER_anything.bvh.
    """
    log_for_command()
    settings, replace = load_config(config), msgspec.structs.replace
    settings = replace(
        settings,
        motion=replace(settings.motion, player=player or settings.motion.player),
        skill=replace(settings.skill, model=model or settings.skill.model),
    )
    if memory and not memory.is_file():
        raise StreamerError(f"there is no memory store at {memory}")
    if config and not memory and settings.memory_path.is_file():
        memory = settings.memory_path

    skill = load_model(model_path(settings.skill.model))
    paths = {found.resolve(): found for path in files for found in _inputs(path)}
    firsts = recording.without_later_parts(list(paths.values()))
    players = collect({path: _messages(path, settings) for path in firsts}, settings, skill)
    if not players:
        raise StreamerError("these files hold no strokes and no tracked shots")
    if settings.skill.model and not any(s.rating for p in players.values() for s in p.strokes):
        why = f"rates {skill.kind} on {skill.rig}" if skill.beats_chance else "did not beat chance"
        typer.echo(f"warning: no stroke is rated: the skill model {why}", err=True)

    out.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()
    for name, found in players.items():
        page = out / f"{_file_name(name, taken)}.html"
        html = render(name, found, skill, settings.skill, _remembered(memory, name))
        page.write_text(html, encoding="utf-8")
        print(page)
        if found.strokes:
            write_csv(page.with_suffix(".csv"), name, found.strokes, skill.levels)
            print(page.with_suffix(".csv"))


def _inputs(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise StreamerError(f"{path} does not exist")
    if not path.is_dir():
        yield path
        return
    yield from (p for p in sorted(path.rglob("*")) if mocap.accepts(p) or recording.accepts(p))


def _messages(path: Path, config: Config) -> Iterator[Message]:
    """The file's inputs, and all that the workers make of them."""
    if recording.accepts(path):
        recorded = recording.Recording(path)
        config, inputs = _as_recorded(config, recorded), recorded.messages(RECORDED)
    else:
        inputs = read(path, config)
    for envelope in route(offline_workers(config, without=UNNEEDED), map(Envelope, inputs)):
        yield envelope.message


def _as_recorded(config: Config, source: recording.Recording) -> Config:
    """Where the config does not say who the subjects are, the recording's own does."""
    session = next(source.messages(("session",)), None)
    recorded = session.config.get("motion", {}) if isinstance(session, Session) else {}
    unset = [
        key for key in ("player", "hand", "subjects", "lab") if not getattr(config.motion, key)
    ]
    known = msgspec.convert(
        {key: recorded[key] for key in unset if key in recorded}, MotionSettings
    )
    motion = msgspec.structs.replace(config.motion, **{key: getattr(known, key) for key in unset})
    return msgspec.structs.replace(config, motion=motion)


def _remembered(memory: Path | None, player: str) -> list[Entry]:
    if not memory:
        return []
    from streamer.storage.memories import MemoryStore

    with MemoryStore(memory) as store:
        return store.recall(player, "rating")


def _file_name(player: str, taken: set[str]) -> str:
    """Safe on any system, and different for each player."""
    name = stem = re.sub(r"\W+", "-", player).strip("-")[:50] or "player"
    for number in range(2, len(taken) + 2):
        if name.casefold() in taken:
            name = f"{stem}-{number}"
    taken.add(name.casefold())
    return name
