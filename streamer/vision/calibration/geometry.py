"""The mapping between a camera's pixels and the court's metres."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from streamer import court
from streamer.errors import StreamerError
from streamer.messages.vision import View

Landmarks = Mapping[str, tuple[float, float]]
Size = tuple[int, int]


class Lens:
    """The division model: a point r half-diagonals from the centre belongs at r / (1 + k r²)."""

    def __init__(self, size: Size, distortion: float = 0.0) -> None:
        self.size, self.distortion = size, distortion
        self.centre = np.array(size) / 2
        self.radius = math.hypot(*size) / 2

    def straighten(self, pixels: ArrayLike) -> np.ndarray:
        offsets = np.asarray(pixels) - self.centre
        return self.centre + offsets / np.maximum(1 + self._bend(offsets), 0.05)

    def bend(self, pixels: np.ndarray) -> np.ndarray:
        offsets = pixels - self.centre
        return self.centre + 2 * offsets / (1 + np.sqrt(np.maximum(1 - 4 * self._bend(offsets), 0)))

    def _bend(self, offsets: np.ndarray) -> np.ndarray:
        return self.distortion * (offsets**2).sum(axis=-1, keepdims=True) / self.radius**2


class CourtMap:
    def __init__(self, homography: np.ndarray, lens: Lens) -> None:
        """`homography` takes court (x, y, 1) to straightened pixels, with w > 0 in front."""
        self.homography = homography / np.linalg.norm(homography)
        self.lens = lens
        self.inverse = np.linalg.inv(self.homography)

    @classmethod
    def through(cls, landmarks: Landmarks, lens: Lens) -> Self:
        """The best fit to four or more of `court.LANDMARKS`."""
        metres = np.array([court.LANDMARKS[name] for name in landmarks])
        pixels = lens.straighten(list(landmarks.values()))
        if not any(map(_spread_out, combinations(metres, 4))):
            raise StreamerError("a calibration needs four landmarks with no three on one line")
        homography = cv2.findHomography(metres, pixels)[0]
        if homography is not None and np.isfinite(homography).all():
            depths = metres @ homography[2, :2] + homography[2, 2]
            homography *= np.sign(depths[0])
            upright = np.linalg.det(homography) < 0 and np.linalg.cond(homography) < 1e9
            if upright and (depths * depths[0] > 0).all():
                return cls(homography, lens)
        raise StreamerError(
            "no camera sees the court's points in those places: check their order"
            " (corners go far-left, far-right, near-right, near-left)"
        )

    @classmethod
    def of(cls, view: View) -> Self:
        lens = Lens((view.width, view.height), view.distortion)
        return cls(np.reshape(view.homography, (3, 3)), lens)

    def view(self, time: float, source: str) -> View:
        pixels = self.to_pixels(list(court.LANDMARKS.values())).clip(-1e5, 1e5).round(2)
        return View(
            time=time,
            source=source,
            width=self.lens.size[0],
            height=self.lens.size[1],
            homography=tuple(self.homography.ravel().tolist()),
            distortion=float(self.lens.distortion),
            landmarks={
                name: (x, y) for name, (x, y) in zip(court.LANDMARKS, pixels.tolist(), strict=True)
            },
        )

    def to_pixels(self, metres: ArrayLike) -> np.ndarray:
        return self.lens.bend(_project(self.homography, np.asarray(metres)))

    def to_court(self, pixels: ArrayLike) -> np.ndarray:
        """What lies above the horizon comes out very far away."""
        return _project(self.inverse, self.lens.straighten(pixels))

    def scale(self, metres: ArrayLike) -> np.ndarray:
        """Pixels to the metre for something that stands at each place."""
        places = np.asarray(metres)
        here = self.to_pixels(places)
        along, across = (self.to_pixels(places + step) - here for step in 0.01 * np.eye(2))
        return 100 * np.hypot(along[..., 0], across[..., 0])

    def moved(self, dx: float, dy: float) -> "CourtMap":
        return CourtMap(np.array([[1, 0, dx], [0, 1, dy], [0, 0, 1]]) @ self.homography, self.lens)

    def from_other_end(self) -> "CourtMap":
        return CourtMap(self.homography @ np.diag([-1.0, -1.0, 1.0]), self.lens)


def _project(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    projected = points @ matrix[:, :2].T + matrix[:, 2]
    flat = projected[..., :2]
    return flat / np.maximum(projected[..., 2:], 1e-6 * np.abs(flat).sum(-1, keepdims=True) + 1e-30)


def _spread_out(points: tuple[np.ndarray, ...]) -> bool:
    return all(abs(np.linalg.det([b - a, c - a])) > 0.1 for a, b, c in combinations(points, 3))
