"""What `streamer report` does with its files."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec

from streamer.bus.envelope import Envelope
from streamer.coaching.report.collect import collect
from streamer.coaching.report.page import render
from streamer.coaching.report.strokes import write_csv
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.files import read
from streamer.messages.base import Message
from streamer.messages.memory import Entry
from streamer.messages.system import Session
from streamer.motion.settings import MotionSettings
from streamer.motion.skill.model import load_model, model_path
from streamer.runtime.offline import offline_workers, route
from streamer.sources.mocap import files as mocap
from streamer.storage.recording import reader as recording

log = logging.getLogger(__name__)

# A recording's video is not decoded again: its strokes are among these.
RECORDED = ("markers", "ball", "lineup", "score", "point_end", "stroke")
UNNEEDED = ("forecast", "skill", "steering")


def write_reports(
    files: Sequence[Path], settings: Config, memory: Path | None, out: Path
) -> Iterator[Path]:
    """Each player's page and table, as they are written."""
    skill = load_model(model_path(settings.skill.model))
    paths = {found.resolve(): found for path in files for found in _inputs(path)}
    firsts = recording.without_later_parts(list(paths.values()))
    streams = {path: _readable(path, settings, named=path in files) for path in firsts}
    players = collect(streams, settings, skill)
    if not players:
        raise StreamerError("these files hold no strokes and no tracked shots")
    if settings.skill.model and not any(s.rating for p in players.values() for s in p.strokes):
        why = f"rates {skill.kind} on {skill.rig}" if skill.beats_chance else "did not beat chance"
        log.warning("no stroke is rated: the skill model %s", why)

    out.mkdir(parents=True, exist_ok=True)
    taken: set[str] = set()
    for name, found in players.items():
        page = out / f"{_file_name(name, taken)}.html"
        html = render(name, found, skill, settings.skill, _remembered(memory, name))
        page.write_text(html, encoding="utf-8")
        yield page
        if found.strokes:
            write_csv(page.with_suffix(".csv"), name, found.strokes, skill.levels)
            yield page.with_suffix(".csv")


def _inputs(path: Path) -> Iterator[Path]:
    if not path.exists():
        raise StreamerError(f"{path} does not exist")
    if not path.is_dir():
        yield path
        return
    yield from (p for p in sorted(path.rglob("*")) if mocap.accepts(p) or recording.accepts(p))


def _readable(path: Path, config: Config, named: bool) -> Iterator[Message]:
    """A folder also holds calibration trials and failed takes, which must not stop the rest."""
    try:
        yield from _messages(path, config)
    except StreamerError as error:
        problem = str(error) if path.name in str(error) else f"{path}: {error}"
        if named:
            raise StreamerError(problem) from error
        log.warning("left out: %s", problem)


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
