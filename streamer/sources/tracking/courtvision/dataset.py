"""The CourtVision data set as whole rallies, for training and scoring. These know the future."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from streamer.court import Side, side_of
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.tracking import Ending, Lineup, Player, Score, is_misplaced
from streamer.sources.tracking.courtvision import feed
from streamer.sources.tracking.courtvision.tables import (
    SUFFIX,
    Event,
    Record,
    match_code,
)
from streamer.sources.tracking.timing import Place

CALENDAR = ("australian_open", "roland_garros", "wimbledon", "us_open")


@dataclass(slots=True)
class Shot:
    strike: int
    side: Side
    hitter: Player | None
    receiver: Player | None
    hit: Place
    peak: Place | None = None
    net: Place | None = None
    bounce: Place | None = None
    # The hit lies in front of the incoming bounce: no true contact point.
    false_hit: bool = False


@dataclass(slots=True)
class Rally:
    point: str
    shots: list[Shot]
    score: Score | None
    ending: Ending
    # The point record has the same number of hits and the same winner, and the sides alternate.
    agrees: bool


@dataclass(frozen=True)
class Match:
    path: Path
    code: str
    tournament: str
    # Qualifying is round 0, and the final is round 7.
    round: int

    def messages(self) -> Iterator[Message]:
        """As `streamer analyze` reads the match, but quiet about bad rows."""
        return feed.read(self.path, logging.DEBUG)

    def rallies(self) -> Iterator[Rally]:
        """Every point whose serve was tracked."""
        for events, record, lineup in feed.points(self.path, logging.DEBUG):
            point = events[0].point
            if not (shots := _shots(events, lineup)):
                continue
            if record:
                yield Rally(point, shots, record.score, record.ending, _agrees(shots, record))
            else:
                yield Rally(point, shots, None, "unknown", False)


def matches(folder: Path) -> list[Match]:
    """The singles matches, in time order. `folder` is the data set, or one level off it."""
    homes = (folder, folder / "ball_trajectory", folder / "courtvision" / "ball_trajectory")
    found = sorted(_match(path) for home in homes for path in home.glob(f"*{SUFFIX}.csv"))
    if not found:
        raise StreamerError(f"{folder} holds no CourtVision matches (*{SUFFIX}.csv)")
    return [match for _, match in found if not feed.is_doubles(match.code, {})]


def _match(path: Path) -> tuple[tuple[int, int, int, str], Match]:
    code = match_code(path)
    parts = re.fullmatch(r"(?:atp_|wta_)?(.+)_(\d{4})([A-Z]{2})(\d{3})", code)
    event, year, draw, number = parts.groups() if parts else ("unknown", "0", "MS", "100")
    if "Q" in draw:
        stage = 0
    elif event == "roland_garros":
        stage = 8 - int(number).bit_length()
    else:
        stage = int(number) // 100
    season = CALENDAR.index(event) if event in CALENDAR else len(CALENDAR)
    match = Match(path, code, f"{event}_{year}", stage)
    return (int(year), season, stage, str(path)), match


def _shots(events: list[Event], lineup: Lineup | None) -> list[Shot]:
    shots: list[Shot] = []
    players = (lineup.near, lineup.far) if lineup else (None, None)
    for _, strike, position, x, y, z in events:
        last = shots[-1] if shots else None
        if strike is None:
            continue
        if position == "hit":
            side = side_of(x)
            hitter, receiver = players[:: 1 if side == "near" else -1]
            false_hit = bool(last and last.bounce and is_misplaced(x, last.bounce[0]))
            shots.append(Shot(strike, side, hitter, receiver, (x, y, z), false_hit=false_hit))
        elif last and last.strike == strike and getattr(last, position) is None:
            setattr(last, position, (x, y, z))
    return shots


def _agrees(shots: list[Shot], record: Record) -> bool:
    if [shot.strike for shot in shots] != list(range(1, (record.strikes or 0) + 1)):
        return False
    if any(shot.side == reply.side for shot, reply in pairwise(shots)):
        return False
    server_hit_last = len(shots) % 2 == 1
    return record.ending == "fault" or record.server_won == (
        server_hit_last == (record.ending == "winner")
    )
