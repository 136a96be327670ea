"""Ratings of strokes."""

from streamer.messages.base import Message, Seconds, Stream
from streamer.messages.motion import StrokeKind


class Skill(Message, kw_only=True):
    """A player's level after their latest stroke; `level` is None while the model abstains."""

    stream = Stream("skill", "output")

    player: str
    kind: StrokeKind
    contact_time: Seconds
    level: str | None
    probabilities: dict[str, float]
    strokes: int
    rule: str | None
