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
MASK_COLOUR = (200, 60, 255)

# A head at rest keeps its background.
_scene = lru_cache(maxsize=4)(Scene)


def of_preview(preview: Preview, masked: bool) -> bytes:
    planes, mask = (np.frombuffer(part, np.uint8) for part in preview.parts)
    picture = cv2.cvtColor(planes.reshape(-1, preview.width), cv2.COLOR_YUV2BGR_I420)
    if masked and mask.size:
        mask = mask.reshape(preview.mask_height, preview.mask_width)
        mask = cv2.resize(mask, (preview.width, preview.height), interpolation=cv2.INTER_NEAREST)
        cv2.copyTo(cv2.add(picture // 2, tuple(value // 2 for value in MASK_COLOUR)), mask, picture)
    return _encode(picture)


def of_simulated_head(view: HeadView, truth: Truth) -> bytes:
    bodies, ball = (np.frombuffer(part, np.float32) for part in truth.parts)
    scene = _scene(Pinhole(view.position, view.pan, view.tilt, view.field, HEAD_SIZE))
    picture = scene.draw(bodies.reshape(-1, len(JOINTS), 3), ball)
    return _encode(cv2.cvtColor(picture, cv2.COLOR_YUV2BGR_I420))


def _encode(picture: np.ndarray) -> bytes:
    return cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes()
