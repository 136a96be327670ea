"""Pictures."""

from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta

from streamer.messages.base import Count, Message, Stream

if TYPE_CHECKING:
    import numpy as np

MIN_SIDE = 16
MAX_SIDE = 8192
MAX_PIXELS = 8192 * 4320
Pixels = Annotated[int, Meta(ge=MIN_SIDE, le=MAX_SIDE)]
PixelFormat = Literal["i420", "nv12", "gray", "bgr", "rgb"]


def check_size(width: int, height: int) -> None:
    if not (MIN_SIDE <= width <= MAX_SIDE and MIN_SIDE <= height <= MAX_SIDE):
        raise ValueError(
            f"the picture is {width}x{height}: each side must be {MIN_SIDE} to {MAX_SIDE} pixels"
        )
    if width * height > MAX_PIXELS:
        raise ValueError(f"the picture is {width}x{height}: the limit is {MAX_PIXELS:,} pixels")


class Frame(Message, kw_only=True):
    """A raw 8-bit picture: one part per plane, or one part that holds all planes end to end."""

    stream = Stream("frame", "input", latest=1)

    width: Pixels
    height: Pixels
    format: PixelFormat = "i420"
    # Bytes per row of each plane; empty when rows have no padding.
    strides: Annotated[tuple[Count, ...], Meta(max_length=3)] = ()
    # The frame's number in its source, from 0.
    index: Count | None = None
    parts: tuple[memoryview, ...] = ()

    def __post_init__(self) -> None:
        check_size(self.width, self.height)
        self.layout()

    def planes(self) -> "tuple[np.ndarray, ...]":
        """Uncopied uint8 views, [row, byte], with the padding left out.

        Chroma sizes are rounded up. Interleaved samples (nv12's chroma, bgr, rgb) share a row.
        """
        import numpy as np  # Most processes handle messages without it.

        return tuple(
            np.ndarray((rows, length), np.uint8, part, offset, (stride, 1))
            for part, offset, rows, length, stride in self.layout()
        )

    def _shapes(self) -> tuple[tuple[int, int], ...]:
        height, width = self.height, self.width
        half_height, half_width = (height + 1) // 2, (width + 1) // 2
        match self.format:
            case "i420":
                return (height, width), (half_height, half_width), (half_height, half_width)
            case "nv12":
                return (height, width), (half_height, 2 * half_width)
            case "gray":
                return ((height, width),)
        return ((height, 3 * width),)

    def layout(self) -> list[tuple[memoryview, int, int, int, int]]:
        """Each plane's part, offset, rows, bytes per row and stride."""
        shapes = self._shapes()
        strides = self.strides or [length for _, length in shapes]
        if len(strides) != len(shapes):
            raise self._misfit(f"{len(shapes)} strides, not {len(strides)}")
        if len(self.parts) not in (1, len(shapes)):
            raise self._misfit(
                f"its {len(shapes)} planes in 1 part or 1 each, not {len(self.parts)}"
            )
        joined = len(self.parts) < len(shapes)
        layout, offset = [], 0
        for plane, ((rows, length), stride) in enumerate(zip(shapes, strides, strict=True)):
            if stride < length:
                raise self._misfit(f"a stride of {length} or more in plane {plane}, not {stride}")
            part = self.parts[0 if joined else plane]
            layout.append((part, offset, rows, length, stride))
            offset += rows * stride
            if not joined or plane == len(shapes) - 1:
                # A part's last row may come without its padding.
                if not offset - stride + length <= part.nbytes <= offset:
                    raise self._misfit(f"a part of {offset} bytes, not {part.nbytes}")
                offset = 0
        return layout

    def _misfit(self, need: str) -> ValueError:
        return ValueError(f"a {self.width}x{self.height} {self.format} frame needs {need}")


class Jpeg(Message, kw_only=True):
    """A compressed picture in one part. A decoder turns it into a `Frame`."""

    stream = Stream("jpeg", "input", latest=1)

    index: Count | None = None
    parts: tuple[memoryview, ...] = ()
