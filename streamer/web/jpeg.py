"""Turns messages into JPEG pictures."""

from functools import lru_cache

import cv2
import numpy as np

from streamer.messages.graphics import Truth
from streamer.messages.steering import HeadView
from streamer.messages.vision import Preview
from streamer.simulation.body import JOINTS
from streamer.simulation.pinhole import Pinhole
from streamer.simulation.scene import Scene

HEAD_SIZE = (480, 270)
# The U and V of a pink. Tinting the chroma alone touches a sixth as many bytes.
MASK_CHROMA = (165, 200)

# OpenCV's own threads would take the core that steering is about to need.
cv2.setNumThreads(1)

# A head at rest keeps its background.
_scene = lru_cache(maxsize=4)(Scene)


def of_preview(preview: Preview, masked: bool) -> bytes:
    planes, mask = (np.frombuffer(part, np.uint8) for part in preview.parts)
    if masked and mask.size:
        mask = mask.reshape(preview.mask_height, preview.mask_width)
        size = preview.width // 2, preview.height // 2
        inside = np.flatnonzero(cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST) > 0)
        planes = planes.copy()
        planes[preview.width * preview.height :].reshape(2, -1).T[inside] = MASK_CHROMA
    return _encode(planes.reshape(-1, preview.width))


def of_simulated_head(view: HeadView, truth: Truth) -> bytes:
    bodies, ball = (np.frombuffer(part, np.float32) for part in truth.parts)
    scene = _scene(Pinhole(view.position, view.pan, view.tilt, view.field, HEAD_SIZE))
    picture = scene.draw(bodies.reshape(-1, len(JOINTS), 3), ball)
    return _encode(picture)


def _encode(i420: np.ndarray) -> bytes:
    picture = cv2.cvtColor(i420, cv2.COLOR_YUV2BGR_I420)
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()
