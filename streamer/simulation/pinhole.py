"""An ideal camera in the court frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

NEAREST = 0.3


@dataclass(frozen=True)
class Pinhole:
    """Angles are degrees: pan from +x with right positive, tilt up, and the horizontal field."""

    position: tuple[float, float, float] = (-27.0, 0.0, 10.5)
    pan: float = 0.0
    tilt: float = -23.5
    field: float = 56.0
    size: tuple[int, int] = (1280, 720)

    @cached_property
    def focal(self) -> float:
        return self.size[0] / 2 / math.tan(math.radians(self.field) / 2)

    @cached_property
    def _matrix(self) -> np.ndarray:
        pan, tilt = math.radians(self.pan), math.radians(self.tilt)
        ahead = np.array([math.cos(pan), -math.sin(pan), math.tan(tilt)]) * math.cos(tilt)
        right = np.array([-math.sin(pan), -math.cos(pan), 0.0])
        width, height = self.size
        lens = [[self.focal, 0, (width - 1) / 2], [0, self.focal, (height - 1) / 2], [0, 0, 1]]
        return (lens @ np.array([right, np.cross(ahead, right), ahead])).T

    def homogeneous(self, points: np.ndarray) -> np.ndarray:
        """[..., xyz] -> pixel column and row, each times the depth, and the depth."""
        return (np.asarray(points) - self.position) @ self._matrix

    def project(self, points: np.ndarray) -> np.ndarray:
        """[..., xyz] -> [..., pixel column and row]."""
        seen = self.homogeneous(points)
        return seen[..., :2] / np.maximum(seen[..., 2:], NEAREST)

    def outlines(self, polygons: np.ndarray) -> list[np.ndarray]:
        """The pixels of each convex [polygon, corner, xyz], cut to the view. Some may be empty."""
        width, height = self.size
        planes = np.array([(1, 0, 8), (-1, 0, width + 8), (0, 1, 8), (0, -1, height + 8)]).T
        seen = self.homogeneous(polygons)
        inside = seen @ planes > 0
        outlines = []
        for corners, whole, some in zip(seen, inside.all(1), inside.any(1).all(1), strict=True):
            if not some:
                corners = corners[:0]
            elif not whole.all():
                for plane in planes.T[~whole]:
                    corners = _cut(corners, (corners @ plane).tolist())
            outlines.append(corners[:, :2] / np.maximum(corners[:, 2:], 1e-6))
        return outlines


def _cut(corners: np.ndarray, heights: list[float]) -> np.ndarray:
    """The part of a convex polygon whose height above a plane is positive."""
    kept = []
    for index, height in enumerate(heights):
        before = heights[index - 1]
        if (before > 0) != (height > 0):
            kept.append((corners[index] * before - corners[index - 1] * height) / (before - height))
        if height > 0:
            kept.append(corners[index])
    return np.array(kept).reshape(-1, 3)
