"""A shot as one row of raw numbers: the ball that came, its context, and the reply.

Positions are in the court frame, and NaN is unknown. The runtime, the memory log and the trainers
all use this row.
"""

import math
from typing import Annotated, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamer.court import Side
from streamer.messages.memory import Entry
from streamer.messages.tracking import Play

Floats = NDArray[np.float32]
Key = tuple[str, str, int]
# Sets, games and points played. It only rises during a match.
Progress = tuple[float, float, float]

STAGES = ("hit", "net", "bounce")
OUTCOMES = ("winner", "error", "return")

# Where each group of columns starts. A flight is x, y, z at the hit, net, bounce and peak.
INCOMING, PREVIOUS, EARLIER = 0, 12, 24
HIT, NET, BOUNCE, PEAK, FLIGHT = 0, 3, 6, 9, 12
# The incoming shot's number, +1 if the reply goes towards +x or else -1, who is left-handed, and
# the incoming shot's measured speed.
STRIKE, FACING, LEFT_HANDED, OPPONENT_LEFT_HANDED, SPEED = range(36, 41)
# First or second serve; points, games and sets, each the server's first; tiebreak.
SCORE = 41
# At each stage of the incoming flight: the player's x, y, then the opponent's.
FEET = 49
# The rest is the future of a forecast, and no feature reads it.
REPLY, OUTCOME = 61, 73
# Seconds from the incoming hit to its net crossing, its bounce and the reply.
TIMES = 74
WIDTH = 77

_BLANK = np.full(WIDTH, np.nan, np.float32)
_GROUPS = {
    "incoming": slice(INCOMING, PREVIOUS),
    "rally": slice(PREVIOUS, STRIKE),
    "context": slice(STRIKE, SCORE),
    "score": slice(SCORE, FEET),
    "feet": slice(FEET, REPLY),
    "reply": slice(REPLY, TIMES),
    "times": slice(TIMES, WIDTH),
}
_Numbers = list[Annotated[float, msgspec.Meta(ge=-1e4, le=1e4)] | None]


class _Stored(msgspec.Struct):
    """An entry's data: the row's groups of columns, each less its trailing unknowns."""

    version: Literal[1]
    opponent: str
    columns: dict[str, _Numbers]


class Shot(msgspec.Struct):
    """`strike` numbers the reply. A serve is a reply to nothing. Unnamed players are ''."""

    match: str
    point: str
    strike: int
    player: str
    opponent: str
    row: Floats

    @property
    def key(self) -> Key:
        return self.match, self.point, self.strike

    @property
    def side(self) -> Side:
        return "near" if self.row[FACING] > 0 else "far"

    @property
    def was_played(self) -> bool:
        return not math.isnan(self.row[REPLY])

    @property
    def is_reply(self) -> bool:
        return self.strike > 1 and self.was_played

    @property
    def progress(self) -> Progress:
        """NaN without a score."""
        points, games, sets = self.row[SCORE + 1 : SCORE + 7].reshape(3, 2).sum(1).tolist()
        return sets, games, points

    def to_entry(self) -> Entry:
        values = [v if v == v else None for v in self.row.astype(float).round(3).tolist()]
        columns = {}
        for name, group in _GROUPS.items():
            numbers = values[group]
            while numbers and numbers[-1] is None:
                numbers.pop()
            if numbers:
                columns[name] = numbers
        data = {"version": 1, "opponent": self.opponent, "columns": columns}
        return Entry(
            player=self.player, match=self.match, point=self.point, strike=self.strike, data=data
        )

    @classmethod
    def from_entry(cls, entry: Entry) -> "Shot":
        """Raises ValueError for data of another version or shape."""
        stored = msgspec.convert(entry.data, _Stored)
        values: _Numbers = [math.nan] * WIDTH
        for name, group in _GROUPS.items():
            if numbers := stored.columns.get(name):
                if (end := group.start + len(numbers)) > group.stop:
                    raise ValueError(f"the shot's {name} has too many numbers")
                values[group.start : end] = numbers
        row = np.fromiter(values, np.float32, WIDTH)
        if entry.strike > 1 and not (values[FACING] in (-1, 1) and (values[STRIKE] or 0) >= 1):
            raise ValueError("the shot has no context")
        return cls(entry.match, entry.point, entry.strike, entry.player, stored.opponent, row)


def blank_row() -> Floats:
    return _BLANK.copy()


def context_row(play: Play, replying: bool) -> Floats:
    """A row for the player who hit the ball in the air, or for the one who will reply."""
    row = blank_row()
    pair = (play.receiver, play.hitter) if replying else (play.hitter, play.receiver)
    row[STRIKE] = play.strike if replying else play.strike - 1
    row[FACING] = 1 if (play.side == "near") != replying else -1
    row[LEFT_HANDED:SPEED] = [bool(player and player.hand == "left") for player in pair]
    if score := play.score:
        points = score.server_points, score.receiver_points
        games = score.server_games, score.receiver_games
        sets = score.server_sets, score.receiver_sets
        row[SCORE:FEET] = [
            min(n, 999) for n in (score.serve, *points, *games, *sets, score.tiebreak)
        ]
    return row


def rewind(rows: Floats, stage: NDArray[np.integer] | int) -> Floats:
    """The rows as they stood at a stage of the incoming flight, numbered from 0."""
    known_from = np.zeros(WIDTH, int)
    known_from[INCOMING:PREVIOUS] = np.repeat([0, 1, 2, 1], 3)
    known_from[FEET:REPLY] = np.repeat(range(3), 4)
    known_from[REPLY:] = 3
    known = np.where(known_from > np.reshape(stage, (-1, 1)), np.float32(np.nan), rows)
    still_rising = (known[:, PEAK] * known[:, HIT] < 0) & np.less(stage, 2)
    known[still_rising, PEAK:FLIGHT] = np.nan
    return known
