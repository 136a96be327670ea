"""What all messages share."""

from typing import Annotated, ClassVar, Literal, Self

import msgspec
from msgspec import Meta

# The bounds also refuse NaN and infinities, so those never get past the edge.
Metres = Annotated[float, Meta(ge=-100, le=100)]
Speed = Annotated[float, Meta(ge=-150, le=150)]
Seconds = Annotated[float, Meta(ge=-1e11, le=1e11)]
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Name = Annotated[str, Meta(max_length=200, pattern=r"^[^\x00]*$")]


class Stream(msgspec.Struct, frozen=True):
    """A row of the stream table."""

    topic: str
    # input: from a sensor or feed. control: from an operator. output: a result for users.
    # internal: between workers.
    role: Literal["input", "control", "output", "internal"]
    # None delivers every message. A number keeps that many of the latest per key under overload.
    latest: int | None = None
    # The last message per key is saved, and delivered again after a restart.
    kept: bool = False
    # The field that tells one sender or subject from another.
    key: str | None = "source"


class Message(msgspec.Struct, kw_only=True):
    """Arrays go in a field named `parts`, and travel uncopied beside the rest.

    Moments are top-level fields named `time` or `*_time`. All other times are durations.
    """

    stream: ClassVar[Stream]

    time: Seconds
    source: Name = ""

    @property
    def key(self) -> str:
        return getattr(self, self.stream.key) if self.stream.key else ""

    def shifted(self, seconds: float) -> Self:
        """The same message on a clock that reads `seconds` more."""
        if not seconds:
            return self
        moments = {
            name: value + seconds
            for name in self.__struct_fields__
            if (name == "time" or name.endswith("_time"))
            and (value := getattr(self, name)) is not None
        }
        return msgspec.structs.replace(self, **moments)
