"""The ball-tracking feed, and the rally that is read from it."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from streamer.court import Hand, Side
from streamer.messages.base import Count, Message, Metres, Name, Seconds, Speed, Stream

Stage = Literal["hit", "net", "bounce"]
# A peak is the top of a shot's arc before its bounce.
Mark = Literal["hit", "net", "bounce", "peak"]
Ending = Literal["winner", "error", "fault", "let", "unknown"]

DOUBLES_UNSUPPORTED = "doubles is not supported: shots are forecast for singles only"


def is_misplaced(hit_x: float, bounce_x: float) -> bool:
    """Whether a hit lies between the net and the bounce of the ball that it answers."""
    return hit_x * bounce_x > 0 and abs(hit_x) < abs(bounce_x)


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
    mark: Mark | None = None
    match: Name = ""
    point: Name = ""
    # The number of the shot in the air; the serve is 1.
    strike: Count | None = None
    speed: Speed | None = None
    players: Annotated[list[Position], Meta(max_length=4)] = []
    # False for the warm-up and between points, where the feed knows.
    in_play: bool | None = None
    # Replaces the event sent before with the same point, strike and mark.
    correction: bool = False
    # Set by us: `time` as the sender gave it, which names a point that has no id.
    stamp: Seconds | None = None


class Lineup(Message, kw_only=True):
    """Who plays at which end, from the feed or the operator. Sent again at a change of ends."""

    stream = Stream("lineup", "input", kept=True, key=None)

    match: Name = ""
    near: Player | None = None
    far: Player | None = None
    doubles: bool = False
    # Set by us, on a lineup restated with aliases resolved or with ends changed by the score.
    derived: bool = False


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
    # The top of this shot's arc, once the ball has passed it.
    peak: tuple[float, float, float] | None = None
    # A hit in front of the incoming bounce: there was a stroke, but not at this place.
    misplaced: bool = False
    # A correction, or an event overtaken by a later one: to remember, not to act on.
    revised: bool = False


class RallyEnd(Message, kw_only=True):
    """The point is over, by the feed's word or by the ball's flight.

    Sent again if the feed's word comes later and differs. Shots after `strikes` did not count.
    """

    stream = Stream("rally_end", "internal")

    match: str
    point: str
    strikes: int
    ending: Ending
