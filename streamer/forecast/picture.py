"""MSS-GAN's images: the incoming shot and the players' tracks, and the reply."""

import cv2
import numpy as np
from numpy.typing import NDArray

from streamer.forecast import shots as col
from streamer.forecast.shots import Floats

# Metres from the image's centre to its edges. Rows run along the court, in the player's frame.
_ALONG, _ACROSS = 16.0, 8.0
_RED, _YELLOW, _BLUE, _MAGENTA = (255, 0, 0), (255, 255, 0), (0, 0, 255), (255, 0, 255)
_WHITE = (255, 255, 255)
# OpenCV draws at sixteenths of a pixel.
_SHIFT = 4


def pixel_centres(side: int) -> tuple[Floats, Floats]:
    """Each row's x and each column's y."""
    centres = (np.arange(side, dtype=np.float32) + 0.5) / side * 2 - 1
    return centres * _ALONG, centres * _ACROSS


def _trace(
    image: NDArray[np.uint8], path: Floats, colour: tuple[int, int, int], star: bool = False
) -> None:
    """A line through the path's known points, which ends in a circle."""
    path = path[~np.isnan(path[:, 0])]
    if not len(path):
        return
    side = len(image)
    shares = (path[:, 1::-1] / (_ACROSS, _ALONG)).clip(-1, 1)
    points = (((shares + 1) / 2 * side - 0.5) * (1 << _SHIFT)).astype(np.int32)
    pen = max(1, side // 128)
    cv2.polylines(image, [points], False, colour, pen, cv2.LINE_AA, _SHIFT)
    radius = max(1, side // 64) << _SHIFT
    cv2.circle(image, points[-1].tolist(), radius, colour, -1, cv2.LINE_AA, _SHIFT)
    if star:
        start = (points[0] >> _SHIFT).tolist()
        cv2.drawMarker(image, start, _YELLOW, cv2.MARKER_STAR, max(2, side // 24), pen)


def perception(turned: Floats, side: int) -> Floats:
    """[shot, RGB, row, column]. Without tracked feet, a player stands at their last hit."""
    images = np.zeros((len(turned), side, side, 3), np.uint8)
    for image, row in zip(images, turned, strict=True):
        feet = row[col.FEET : col.REPLY].reshape(3, 2, 2)
        for track, last_hits, colour in (
            (feet[:, 0], [col.PREVIOUS], _MAGENTA),
            (feet[:, 1], [col.EARLIER, col.INCOMING], _BLUE),
        ):
            hits = np.array([row[at : at + 2] for at in last_hits])
            _trace(image, hits if np.isnan(track).all() else track, colour)
        _trace(image, row[col.INCOMING : col.PEAK].reshape(3, 3), _RED, star=True)
    return np.ascontiguousarray(images.transpose(0, 3, 1, 2) / np.float32(255), np.float32)


def reply(turned: Floats, side: int) -> Floats:
    """[shot, 1, row, column]."""
    images = np.zeros((len(turned), 1, side, side), np.uint8)
    for image, row in zip(images, turned, strict=True):
        _trace(image[0], row[col.REPLY : col.REPLY + col.PEAK].reshape(3, 3), _WHITE)
    return np.divide(images, 255, dtype=np.float32)
