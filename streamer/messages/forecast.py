"""What the ball and the receiver will do."""

import msgspec

from streamer.court import Side
from streamer.messages.base import Message, Metres, Share, Stream
from streamer.messages.tracking import Stage


class Spot(msgspec.Struct, kw_only=True):
    """Where the ball will be `eta` seconds after the message's time, with standard deviations."""

    x: Metres
    y: Metres
    z: Metres = 0.0
    eta: float
    sigma_x: float
    sigma_y: float
    sigma_eta: float


# `return` is a Python keyword.
class Outcome(msgspec.Struct, rename={"returned": "return"}):
    winner: Share
    error: Share
    returned: Share


class Forecast(Message, kw_only=True):
    """The reply to the shot in the air."""

    stream = Stream("forecast", "output")

    match: str
    point: str
    strike: int
    stage: Stage
    # Who will reply, and from which end.
    player: str
    side: Side
    contact: Spot
    # Where the shot in the air will land; None once it has.
    landing: Spot | None
    outcome: Outcome
    # 14 rows (metres from the net) of 12 columns (floor(y) + 6), summing to 1.
    heatmap: list[list[float]]


class Flight(Message, kw_only=True):
    """The flight fitted to the samples so far, for a feed that has samples."""

    stream = Stream("flight", "output", latest=1)

    match: str
    point: str
    strike: int
    # The receiver's end.
    side: Side
    contact: Spot | None
    landing: Spot | None
    # The path ahead, a point every 0.1 s.
    path: list[tuple[float, float, float]] = []


class Tendencies(Message, kw_only=True):
    """A player's habits, from their memory."""

    stream = Stream("tendencies", "output", latest=1, key="player")

    player: str
    shots: int
    cross_court: Share
    deep: Share
    winners: Share
    errors: Share
