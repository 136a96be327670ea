"""Ratings of strokes."""

from streamer.messages.base import Message, Seconds, Share, Stream
from streamer.messages.motion import StrokeKind


class Skill(Message, kw_only=True):
    """A player's level after their latest stroke. Scores run from 0, the lowest level, to 100."""

    stream = Stream("skill", "output")

    player: str
    kind: StrokeKind
    contact_time: Seconds
    # Over the player's latest `strokes`. While the model abstains, `abstained` says why.
    level: str | None
    probabilities: dict[str, Share]
    strokes: int
    abstained: str | None = None
    # This stroke alone, and the rule that fired. None if too little of it was seen.
    stroke_level: str | None = None
    stroke_score: float | None = None
    rule: str | None = None
    # This practice so far, and the player's one before.
    practice_score: float | None = None
    previous_score: float | None = None
