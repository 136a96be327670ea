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
        # Nobody reaches up from the back fence, where the picture's next rows hold the crowd.
        up = np.where(np.abs(grid[:, :1]) < court.HALF_LENGTH + 3, REACH_UP, 2.1)
        aside = REACH_ASIDE * scale
        corners = np.hstack([feet, feet]) + np.hstack([-aside, -up * scale, aside, 0.7 * scale])
        region = self._blank()
        for left, top, right, bottom in corners.clip(-1, 1e4).astype(int).tolist():
            cv2.rectangle(region, (left, top), (right, bottom), 1, cv2.FILLED)
        return region

    def inside(self) -> np.ndarray:
        """The cells within the doubles lines."""
        corners = np.array(court.CORNERS)
        outline = np.linspace(corners, np.roll(corners, -1, axis=0), 30, axis=1).reshape(-1, 2)
        return cv2.fillPoly(self._blank(), [self._cells(outline)], 1)

    def lines(self) -> np.ndarray:
        """The cells on and beside the painted lines."""
        paths = [self._cells(np.linspace(start, end, 30)) for start, end in court.LINES]
        return cv2.polylines(self._blank(), paths, False, 1, 4)

    def _blank(self) -> np.ndarray:
        return np.zeros((self.rows, self.columns), np.uint8)

    def _cells(self, metres: np.ndarray) -> np.ndarray:
        return (self.mapping.to_pixels(metres) / self.step).clip(-1e4, 1e4).round().astype(np.int32)
