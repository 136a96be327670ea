"""What-if forecasts: one incoming shot, against other opponents or at other scores."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace

from streamer.court import opposite, side_of
from streamer.errors import StreamerError
from streamer.forecast import shots as col
from streamer.forecast.features import to_player_frame
from streamer.forecast.player import PlayerMemory
from streamer.forecast.point import Point
from streamer.forecast.prediction import predict
from streamer.forecast.shots import Shot
from streamer.messages.forecast import Outcome
from streamer.messages.tracking import Play, Player, Score
from streamer.names import spelling

Place = tuple[float, float, float | None]
_POINTS = {"0": 0, "15": 1, "30": 2, "40": 3, "a": 4, "ad": 4}
# An imagined match, which no memory holds.
_MATCH = "\0"


class Case(msgspec.Struct):
    opponent: str
    # The player's points first.
    score: str
    heatmap: list[list[float]]
    outcome: Outcome
    # Remembered shots against this opponent. With none, the forecast extrapolates.
    shots_against: int


class Similar(msgspec.Struct):
    """A remembered reply, turned to the end that the player is at now."""

    match: str
    point: str
    strike: int
    opponent: str
    # Metres between the two incoming shots: at the hit, plus at the bounce.
    distance: float
    contact: tuple[float, float]
    landing: tuple[float, float] | None
    outcome: str | None


class Study(msgspec.Struct):
    player: str
    shots: int
    incoming: list[Place]
    cases: list[Case]
    similar: list[Similar]


def parse_shot(text: str) -> list[Place]:
    """'x,y x,y' is the hit and the bounce. The net may stand between, and a z after any y."""
    try:
        points = [[float(number) for number in point.split(",")] for point in text.split()]
    except ValueError:
        points = []
    if len(points) not in (2, 3) or any(len(point) not in (2, 3) for point in points):
        raise StreamerError(f"{text!r} is no shot: give the hit and the bounce, as '12,-2 -9,2.5'")
    if not all(abs(number) <= 30 for point in points for number in point):
        raise StreamerError(
            f"{text!r} leaves the court: the numbers are metres from the net's middle"
        )
    if points[0][0] * points[-1][0] >= 0:
        raise StreamerError(f"{text!r} does not cross the net, which is at x = 0")
    return [(x, y, z[0] if z else None) for x, y, *z in points]


def parse_score(text: str, serving: bool) -> Score:
    """'30-40', with the player's points first."""
    points = [_POINTS.get(part) for part in re.split(r"\s*[-–:]\s*", text.strip().lower())]
    match points:
        case [int(own), int(other)] if max(own, other) < 4 or min(own, other) == 3:
            server, receiver = (own, other) if serving else (other, own)
            return Score(time=0, server_points=server, receiver_points=receiver)
    raise StreamerError(f"{text!r} is no score in a game: write it as 0-0, 30-15 or AD-40")


def study(
    player: PlayerMemory,
    opponents: Sequence[PlayerMemory],
    scores: Sequence[str],
    incoming: list[Place],
    strike: int,
    similar: int,
) -> Study:
    for memory in (player, *opponents):
        memory.prepare(_MATCH, math.inf)
    remembered, cases = player.shots(), []
    met = Counter(shot.opponent for shot in remembered if shot.opponent)
    for opponent in opponents:
        against = sum(
            count for name, count in met.items() if spelling(name) == spelling(opponent.name)
        )
        for score in scores:
            shot = _imagine(player, opponent, parse_score(score, strike % 2 == 0), incoming, strike)
            forecast = predict(shot, player, opponent, player.model.new_slots())
            cases.append(Case(opponent.name, score, forecast.heatmap, forecast.outcome, against))
    return Study(
        player.name, len(remembered), incoming, cases, _most_similar(shot, remembered, similar)
    )


def _imagine(
    player: PlayerMemory, opponent: PlayerMemory, score: Score, incoming: list[Place], strike: int
) -> Shot:
    hitter, receiver = (Player(name=one.name, hand=one.hand()) for one in (opponent, player))
    x, y, z = incoming[0]
    hit = Play(
        time=0, match=_MATCH, point="", strike=strike, stage="hit", x=x, y=y, z=z,
        side=opposite(side_of(incoming[-1][0])), hitter=hitter, receiver=receiver, score=score,
    )  # fmt: skip
    point = Point(_MATCH, "")
    shot = point.add(hit)
    for stage, (x, y, z) in zip(("bounce", "net"), incoming[:0:-1], strict=False):
        point.add(replace(hit, stage=stage, x=x, y=y, z=z))
    return shot


def _most_similar(shot: Shot, remembered: list[Shot], count: int) -> list[Similar]:
    returning = shot.strike == 2
    replies = [old for old in remembered if old.is_reply and (old.strike == 2) == returning]
    now, *before = to_player_frame(np.array([each.row for each in (shot, *replies)]))
    apart = np.reshape(before, (-1, col.WIDTH)) - now
    distances = np.hypot(*apart[:, :2].T) + np.hypot(*apart[:, col.BOUNCE : col.BOUNCE + 2].T)
    nearest = np.argsort(distances, kind="stable")[: min(count, np.isfinite(distances).sum())]
    return [_similar(replies[n], float(distances[n]), shot.row[col.FACING]) for n in nearest]


def _similar(shot: Shot, distance: float, facing: float) -> Similar:
    reply = (shot.row[col.REPLY :].astype(float) * shot.row[col.FACING] * facing).round(2).tolist()
    x, y = reply[col.BOUNCE : col.BOUNCE + 2]
    outcome = shot.row[col.OUTCOME]
    return Similar(
        match=shot.match,
        point=shot.point,
        strike=shot.strike,
        opponent=shot.opponent,
        distance=round(distance, 2),
        contact=(reply[0], reply[1]),
        landing=None if math.isnan(x) else (x, y),
        outcome=col.OUTCOMES[int(outcome)] if outcome in range(3) else None,
    )
