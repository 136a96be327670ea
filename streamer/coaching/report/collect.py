"""Sorts what the workers make of some files by player."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from streamer import court
from streamer.coaching.report.strokes import StrokeRow, measure_stroke
from streamer.config import Config
from streamer.messages.base import Message
from streamer.messages.motion import Stroke, Swing
from streamer.messages.tracking import Play, RallyEnd
from streamer.motion.skill import history
from streamer.motion.skill.model import SkillModel
from streamer.sources.mocap.files import player_of

# What the motion worker calls someone with no name, end or subject.
NOBODY = "subject"
# Seconds within which a stroke on video is the one that motion capture measured.
SAME_STROKE = 0.4
# A ball that touches a line is in.
BALL_RADIUS = 0.034


@dataclass
class Player:
    strokes: list[StrokeRow] = field(default_factory=list)
    # Where each ball first bounced, turned so that the player hits towards +x, and if it was in.
    serves: list[tuple[float, float, bool]] = field(default_factory=list)
    shots: list[tuple[float, float, bool]] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)


def collect(
    files: Mapping[Path, Iterable[Message]], config: Config, model: SkillModel
) -> dict[str, Player]:
    players: dict[str, Player] = defaultdict(Player)
    for (path, messages), source in zip(files.items(), _short_names(list(files)), strict=True):
        for name, found in _from_file(messages, source, config, model).items():
            player = players[(config.motion.player or player_of(path)) if name == NOBODY else name]
            player.strokes += found.strokes
            player.serves += found.serves
            player.shots += found.shots
            player.sources.append(source)
    return dict(players)


def _from_file(
    messages: Iterable[Message], source: str, config: Config, model: SkillModel
) -> dict[str, Player]:
    found: dict[str, Player] = defaultdict(Player)
    spotted: list[Stroke] = []
    bounces: dict[tuple[str, str, int], Play] = {}
    served_from: dict[tuple[str, str], float] = {}
    counted: dict[tuple[str, str], int] = {}
    for message in messages:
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
            case Play(stage="hit", strike=1):
                served_from[message.match, message.point] = message.y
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
            landings = player.serves if strike == 1 else player.shots
            landings.append(_landing(play, served_from.get((match, point), 0.0)))
    return found


def _landing(bounce: Play, served_from: float) -> tuple[float, float, bool]:
    turn, serve = 1 if bounce.side == "near" else -1, bounce.strike == 1
    x, y = turn * bounce.x, turn * bounce.y
    length = court.SERVICE_LINE if serve else court.HALF_LENGTH
    inside = 0 < x <= length + BALL_RADIUS and abs(y) <= court.HALF_SINGLES_WIDTH + BALL_RADIUS
    wrong_box = serve and bounce.y * served_from > 0 and abs(y) > BALL_RADIUS
    return x, y, inside and not wrong_box


def _short_names(paths: list[Path]) -> list[str]:
    """File names, with as many folders as it takes to tell them apart."""
    parts = [path.absolute().parts for path in paths]
    endings = Counter(own[-depth:] for own in parts for depth in range(1, len(own) + 1))
    return [
        "/".join(next((own[-n:] for n in range(1, len(own)) if endings[own[-n:]] == 1), own))
        for own in parts
    ]
