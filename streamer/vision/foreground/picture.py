"""A frame of any format as the kernels read it: in place, with no colour conversion."""

from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import as_strided

from streamer.messages.video import Frame

_NO_COLOUR = np.full((1, 1), 128, np.uint8)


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
        first, *others = frame.planes()
        rgb = frame.format in ("bgr", "rgb")
        if rgb:
            blue = 0 if frame.format == "bgr" else 2
            y, u, v = first[:, 1::3], first[:, blue::3], first[:, 2 - blue :: 3]
        elif frame.format == "nv12":
            y, u, v = first, others[0][:, ::2], others[0][:, 1::2]
        elif frame.format == "gray":
            nothing = np.broadcast_to(_NO_COLOUR, first.shape)
            y, u, v = first, nothing, nothing
        else:
            y, (u, v) = first, others
        strides = y.strides[0], u.strides[0], v.strides[0], y.strides[1], u.strides[1]
        return cls(_flat(y), _flat(u), _flat(v), *strides, rgb, frame.width, frame.height)


def _flat(channel: np.ndarray) -> np.ndarray:
    """Always read-only and contiguous, so that each kernel is compiled once."""
    (rows, columns), (row, step) = channel.shape, channel.strides
    length = (rows - 1) * row + (columns - 1) * step + 1
    return as_strided(channel, (length,), (1,), writeable=False)
