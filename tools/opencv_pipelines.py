"""What vision is measured against: OpenCV's own background subtractors, used in the usual way."""

import cv2
import numpy as np

from streamer.messages.video import Frame
from streamer.sources.video.convert import to_av

SMALL, LARGE = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)


def to_bgr(frame: Frame) -> np.ndarray:
    return to_av(frame).to_ndarray(format="bgr24")


class Subtractor:
    """MOG2 or KNN with OpenCV's defaults, and shadows as background."""

    def __init__(self, name: str) -> None:
        make = (
            cv2.createBackgroundSubtractorMOG2
            if name == "mog2"
            else cv2.createBackgroundSubtractorKNN
        )
        self._subtractor = make()

    def mask(self, bgr: np.ndarray) -> np.ndarray:
        mask = cv2.threshold(self._subtractor.apply(bgr), 200, 255, cv2.THRESH_BINARY)[1]
        return cv2.morphologyEx(mask, cv2.MORPH_OPEN, SMALL)

    def closed_mask(self, bgr: np.ndarray) -> np.ndarray:
        return cv2.morphologyEx(self.mask(bgr), cv2.MORPH_CLOSE, LARGE)


class RunningAverage:
    def __init__(self, first: np.ndarray) -> None:
        self._mean = first.astype(np.float32)

    def mask(self, grey: np.ndarray) -> np.ndarray:
        change = cv2.absdiff(grey, cv2.convertScaleAbs(self._mean))
        cv2.accumulateWeighted(grey, self._mean, 0.02)
        mask = cv2.threshold(change, 25, 255, cv2.THRESH_BINARY)[1]
        return cv2.morphologyEx(mask, cv2.MORPH_OPEN, SMALL)


def outlines(mask: np.ndarray) -> list[np.ndarray]:
    """Largest first."""
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return sorted(contours, key=cv2.contourArea, reverse=True)


def hu_of_two_largest(mask: np.ndarray) -> list[np.ndarray]:
    return [cv2.HuMoments(cv2.moments(outline)) for outline in outlines(mask)[:2]]
