"""A small copy of a frame and its foreground, for the console."""

import cv2
import numpy as np

from streamer.messages.video import Frame
from streamer.messages.vision import Preview
from streamer.vision.foreground.background import Background
from streamer.vision.foreground.picture import Picture
from streamer.vision.kernel import kernel


def preview(frame: Frame, picture: Picture, background: Background) -> Preview:
    step = background.step
    width, height = frame.width // step & ~1, frame.height // step & ~1
    if picture.rgb:
        small = cv2.resize(frame.planes()[0].reshape(frame.height, -1, 3), (width, height))
        code = cv2.COLOR_BGR2YUV_I420 if frame.format == "bgr" else cv2.COLOR_RGB2YUV_I420
        i420 = cv2.cvtColor(small, code).ravel()
    else:
        i420 = np.empty(width * height * 3 // 2, np.uint8)
        u, v = i420[width * height :].reshape(2, height // 2, width // 2)
        _thin(picture.y, step * picture.y_row, step, i420[: width * height].reshape(height, width))
        _thin(picture.u, step * picture.u_row, step * picture.chroma_step, u)
        _thin(picture.v, step * picture.v_row, step * picture.chroma_step, v)
    mask = background.mask(2 * step)
    return Preview(
        time=frame.time,
        source=frame.source,
        width=width,
        height=height,
        frame_width=frame.width,
        frame_height=frame.height,
        mask_width=mask.shape[1],
        mask_height=mask.shape[0],
        parts=(i420.data, mask.ravel().data),
    )


@kernel
def _thin(channel: np.ndarray, row_step: int, step: int, small: np.ndarray) -> None:
    for row in range(len(small)):
        source, target = channel[row * row_step :], small[row]
        # The usual step, as a constant, compiles to vector code.
        if step == 2:
            for x in range(len(target)):
                target[x] = source[2 * x]
        else:
            for x in range(len(target)):
                target[x] = source[np.uint64(step * x)]
