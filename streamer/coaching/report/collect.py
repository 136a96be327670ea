"""Runs files through the production workers, and sorts what comes out by player."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from streamer.bus.envelope import Envelope
from streamer.coaching.report.strokes import StrokeRow, measure_stroke
from streamer.config import Config
from streamer.messages.base import Message
from streamer.messages.motion import Stroke, Swing
from streamer.messages.system import Session
from streamer.messages.tracking import Play, RallyEnd
from streamer.motion.settings import MotionSettings
from streamer.motion.skill import history
from streamer.motion.skill.model import SkillModel
from streamer.runtime.offline import offline_workers, route
from streamer.sources import files
from streamer.sources.mocap.files import player_of
from streamer.storage.recording import reader

# A recording's video is not decoded again: its strokes are among these.
RECORDED = ("markers", "ball", "lineup", "score", "point_end", "stroke")
UNNEEDED = ("forecast", "skill", "steering")
# What the motion worker calls someone with no name, end or subject.
NOBODY = "subject"
# Seconds within which a stroke on video is the one that motion capture measured.
SAME_STROKE = 0.4


@dataclass
class Player:
    strokes: list[StrokeRow] = field(default_factory=list)
    # Where each ball first bounced, turned so that the player hits towards +x.
    serves: list[tuple[float, float]] = field(default_factory=list)
    shots: list[tuple[float, float]] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)


def collect(paths: Iterable[Path], config: Config, model: SkillModel) -> dict[str, Player]:
    players: dict[str, Player] = defaultdict(Player)
    paths = reader.without_later_parts(list({path.resolve(): path for path in paths}.values()))
    for path, source in zip(paths, _short_names(paths), strict=True):
        for name, found in _from_file(path, source, config, model).items():
            player = players[(config.motion.player or player_of(path)) if name == NOBODY else name]
            player.strokes += found.strokes
            player.serves += found.serves
            player.shots += found.shots
            player.sources.append(source)
    return dict(players)


def _from_file(path: Path, source: str, config: Config, model: SkillModel) -> dict[str, Player]:
    found: dict[str, Player] = defaultdict(Player)
    spotted: list[Stroke] = []
    bounces: dict[tuple[str, str, int], Play] = {}
    counted: dict[tuple[str, str], int] = {}
    for message in _messages(path, config):
        match message:
            case Swing():
                row = StrokeRow(source, message.kind, message.contact_time, measure_stroke(message))
                if model.covers(message) and (rating := model.rate(message, config.skill)):
                    row.rating = rating
                    row.entry = history.entry_for(message, source, model.id, rating.evidence)
                found[message.player].strokes.append(row)
            case Stroke():
                spotted.append(message)
            case Play(stage="bounce"):
                shot = message.match, message.point, message.strike
                if message.revised or shot not in bounces:
                    bounces[shot] = message
            case RallyEnd():
                counted[message.match, message.point] = message.strikes

    for stroke in spotted:
        rows = found[stroke.player].strokes
        at = bisect_left(rows, stroke.contact_time - SAME_STROKE, key=lambda row: row.contact_time)
        if at == len(rows) or rows[at].contact_time > stroke.contact_time + SAME_STROKE:
            rows.insert(at, StrokeRow(source, stroke.kind, stroke.contact_time))
    for (match, point, strike), play in bounces.items():
        if strike <= counted.get((match, point), strike):
            player = found[play.hitter.name if play.hitter else play.side]
            turn = 1 if play.side == "near" else -1
            (player.serves if strike == 1 else player.shots).append((turn * play.x, turn * play.y))
    return found


def _messages(path: Path, config: Config) -> Iterator[Message]:
    """The file's inputs, and all that the workers make of them."""
    if reader.accepts(path):
        recording = reader.Recording(path)
        config, inputs = _as_recorded(config, recording), recording.messages(RECORDED)
    else:
        inputs = files.read(path, config)
    for envelope in route(offline_workers(config, without=UNNEEDED), map(Envelope, inputs)):
        yield envelope.message


def _as_recorded(config: Config, recording: reader.Recording) -> Config:
    """Where the config does not say who the subjects are, the recording's own does."""
    session = next(recording.messages(("session",)), None)
    recorded = session.config.get("motion", {}) if isinstance(session, Session) else {}
    unset = [
        key for key in ("player", "hand", "subjects", "lab") if not getattr(config.motion, key)
    ]
    known = msgspec.convert(
        {key: recorded[key] for key in unset if key in recorded}, MotionSettings
    )
    motion = msgspec.structs.replace(config.motion, **{key: getattr(known, key) for key in unset})
    return msgspec.structs.replace(config, motion=motion)


def _short_names(paths: list[Path]) -> list[str]:
    """File names, with as many folders as it takes to tell them apart."""
    parts = [path.absolute().parts for path in paths]
    for depth in range(1, max(map(len, parts), default=0) + 1):
        if len(set(names := ["/".join(own[-depth:]) for own in parts])) == len(parts):
            return names
    return list(map(str, paths))
