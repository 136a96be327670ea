"""A small copy of a frame and its foreground, for the console."""

import cv2
import numpy as np

from streamer.messages.video import Frame
from streamer.messages.vision import Preview
from streamer.vision.foreground.background import Background
from streamer.vision.foreground.picture import Picture


def preview(frame: Frame, picture: Picture, background: Background) -> Preview:
    width, height = max(background.columns & ~1, 2), max(background.rows & ~1, 2)
    y, u, v = background.snapshot(picture)[:, :height, :width]
    if picture.rgb:
        blue, red = (cv2.addWeighted(plane, 2, y, 1, -256) for plane in (u, v))
        i420 = cv2.cvtColor(cv2.merge([blue, y, red]), cv2.COLOR_BGR2YUV_I420).ravel()
    else:
        half = width // 2, height // 2
        chroma = [cv2.resize(plane, half, interpolation=cv2.INTER_AREA) for plane in (u, v)]
        i420 = np.concatenate([y, *chroma], axis=None)
    mask = background.mask(2 * background.step)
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
