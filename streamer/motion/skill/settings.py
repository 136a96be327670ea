"""The config's [skill] table."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from streamer.contracts import Settings


class SkillSettings(Settings, kw_only=True, frozen=True):
    # A model from `streamer-train skill`, or its folder. The shipped one rates Kinect forehands.
    model: Path | None = None
    # A player's level rests on this many of their latest strokes.
    strokes: Annotated[int, Meta(ge=1, le=1000)] = 30
    # With fewer strokes than this, or less sure than this, the model abstains.
    min_strokes: Annotated[int, Meta(ge=1, le=1000)] = 3
    min_probability: Annotated[float, Meta(ge=0, le=1)] = 0.6
    # A stroke with a greater share of filled-in markers is not counted.
    max_filled: Annotated[float, Meta(ge=0, le=1)] = 0.3

    def __post_init__(self) -> None:
        if self.min_strokes > self.strokes:
            raise ValueError("`min_strokes` must not exceed `strokes`")
