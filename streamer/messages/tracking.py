"""The ball-tracking feed, and the rally that is read from it."""

from typing import Literal

import msgspec

from streamer.court import Hand, Side
from streamer.messages.base import Count, Message, Metres, Name, Speed, Stream

Stage = Literal["hit", "net", "bounce"]
Ending = Literal["winner", "error", "fault", "let", "unknown"]


class Position(msgspec.Struct, kw_only=True):
    side: Side
    x: Metres
    y: Metres


class Player(msgspec.Struct, kw_only=True, frozen=True):
    name: Name
    hand: Hand | None = None


class Ball(Message, kw_only=True):
    """A marked event, or a plain sample of the ball and the players."""

    stream = Stream("ball", "input")

    x: Metres | None = None
    y: Metres | None = None
    z: Metres | None = None
    mark: Stage | None = None
    match: Name = ""
    point: Name = ""
    # The number of the shot in the air; the serve is 1.
    strike: Count | None = None
    speed: Speed | None = None
    players: list[Position] = []


class Lineup(Message, kw_only=True):
    """Who plays at which end, from the feed or the operator. Sent again at a change of ends."""

    stream = Stream("lineup", "input", kept=True, key=None)

    match: Name = ""
    near: Player | None = None
    far: Player | None = None
    doubles: bool = False


class Score(Message, kw_only=True):
    """The score before a point. Points are counted 0, 1, 2, 3..., not 0, 15, 30, 40."""

    stream = Stream("score", "input", kept=True, key=None)

    match: Name = ""
    point: Name = ""
    serve: Literal[1, 2] = 1
    server_points: Count = 0
    receiver_points: Count = 0
    server_games: Count = 0
    receiver_games: Count = 0
    server_sets: Count = 0
    receiver_sets: Count = 0
    tiebreak: bool = False


class PointEnd(Message, kw_only=True):
    """The feed's word on how a point's last shot ended it."""

    stream = Stream("point_end", "input")

    match: Name = ""
    point: Name = ""
    ending: Ending
    # The number of the last shot that counted, where the feed says.
    strikes: Count | None = None


class Play(Message, kw_only=True):
    """An event within a singles point: once each, in order, with all that was known by then."""

    stream = Stream("play", "internal")

    match: str
    point: str
    strike: int
    stage: Stage
    x: float
    y: float
    z: float | None
    # The end that the shot in the air came from.
    side: Side
    hitter: Player | None
    receiver: Player | None
    score: Score | None
    speed: float | None = None
    players: list[Position] = []


class RallyEnd(Message, kw_only=True):
    """The point is over, by the feed's word or by the ball's flight."""

    stream = Stream("rally_end", "internal")

    match: str
    point: str
    strikes: int
    ending: Ending
