"""Pictures."""

from typing import Annotated, Literal

from msgspec import Meta

from streamer.messages.base import Count, Message, Stream

MAX_SIDE = 8192
Pixels = Annotated[int, Meta(ge=16, le=MAX_SIDE)]


class Frame(Message, kw_only=True):
    """A raw 8-bit picture: one part per plane, or one part that holds all planes end to end."""

    stream = Stream("frame", "input", latest=1)

    width: Pixels
    height: Pixels
    format: Literal["i420", "nv12", "gray", "bgr", "rgb"] = "i420"
    # Bytes per row of each plane; empty when rows have no padding.
    strides: tuple[Count, ...] = ()
    # The frame's number in its source, from 0.
    index: Count | None = None
    parts: tuple[memoryview, ...] = ()


class Jpeg(Message, kw_only=True):
    """A compressed picture in one part. A decoder turns it into a `Frame`."""

    stream = Stream("jpeg", "input", latest=1)

    index: Count | None = None
    parts: tuple[memoryview, ...] = ()
