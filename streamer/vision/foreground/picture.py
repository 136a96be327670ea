"""A frame of any format as the kernels read it: in place, with no colour conversion."""

from typing import NamedTuple, Self

import numpy as np

from streamer.messages.video import Frame

_NO_COLOUR = np.frombuffer(b"\x80", np.uint8)


class Picture(NamedTuple):
    """Three flat channels. In RGB, green stands in for luma, and blue and red for chroma."""

    y: np.ndarray
    u: np.ndarray
    v: np.ndarray
    # Bytes from one row to the next, and from one sample to the next.
    y_row: int
    u_row: int
    v_row: int
    y_step: int
    chroma_step: int
    rgb: bool
    width: int
    height: int

    @classmethod
    def of(cls, frame: Frame) -> Self:
        planes, rows = [], []
        for part, offset, _, _, stride in frame.layout():
            # Always read-only, so that each kernel is compiled once.
            planes.append(np.frombuffer(part.toreadonly(), np.uint8, offset=offset))
            rows.append(stride)
        first, last, size = planes[0], planes[-1], (frame.width, frame.height)
        match frame.format:
            case "i420":
                return cls(first, planes[1], last, rows[0], rows[1], rows[2], 1, 1, False, *size)
            case "nv12":
                return cls(first, last, last[1:], rows[0], rows[1], rows[1], 1, 2, False, *size)
            case "gray":
                return cls(first, _NO_COLOUR, _NO_COLOUR, rows[0], 0, 0, 1, 0, False, *size)
        blue, red = (first, first[2:]) if frame.format == "bgr" else (first[2:], first)
        return cls(first[1:], blue, red, rows[0], rows[0], rows[0], 3, 3, True, *size)
