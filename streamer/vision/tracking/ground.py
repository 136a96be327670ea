"""The ground on which players can stand, as one camera sees it."""

import cv2
import numpy as np

from streamer import court
from streamer.vision.calibration.geometry import CourtMap
from streamer.vision.settings import VisionSettings

# Metres that a player and their racket reach, upwards and to each side.
REACH_UP, REACH_ASIDE = 3.2, 1.6
# A calibration for kernels: the inverse homography, the lens's centre and bend, and the step.
Optics = tuple[np.ndarray, float, float, float, int]


class Ground:
    def __init__(self, mapping: CourtMap, step: int, settings: VisionSettings) -> None:
        self.mapping, self.step = mapping, step
        self.limits = court.HALF_LENGTH + settings.run_back, court.HALF_WIDTH + settings.side_run
        self.columns, self.rows = (-(-side // step) for side in mapping.lens.size)
        lens = mapping.lens
        (x, y), bend = lens.centre.tolist(), float(lens.distortion / lens.radius**2)
        self.optics: Optics = np.ascontiguousarray(mapping.inverse), x, y, bend, step

    def region(self) -> np.ndarray:
        """The cells in which any part of a player can appear."""
        length, width = self.limits
        grid = np.mgrid[-length:length:41j, -width:width:19j].reshape(2, -1).T
        feet = self.mapping.to_pixels(grid) / self.step
        scale = self.mapping.scale(grid)[:, None] / self.step
        corners = np.hstack(
            [feet - scale * (REACH_ASIDE, REACH_UP), feet + scale * (REACH_ASIDE, 1)]
        )
        region = np.zeros((self.rows, self.columns), np.uint8)
        for left, top, right, bottom in corners.clip(-1, 1e4).astype(int).tolist():
            cv2.rectangle(region, (left, top), (right, bottom), 1, cv2.FILLED)
        return region

    def lines(self) -> np.ndarray:
        """The cells on and beside the painted lines."""
        painted = np.zeros((self.rows, self.columns), np.uint8)
        for start, end in court.LINES:
            path = self.mapping.to_pixels(np.linspace(start, end, 30)) / self.step
            cv2.polylines(painted, [path.clip(-1e4, 1e4).round().astype(np.int32)], False, 1, 4)
        return painted
