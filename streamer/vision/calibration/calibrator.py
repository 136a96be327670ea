"""Keeps one camera's calibration true: takes a person's, finds its own, and notices a move."""

from itertools import repeat

import numpy as np

from streamer.court import Side
from streamer.messages.vision import View
from streamer.vision.calibration import finder
from streamer.vision.calibration.geometry import CourtMap, Landmarks
from streamer.vision.calibration.paint import Probes
from streamer.vision.foreground.background import Background

CHECK_PERIOD, RETRY_PERIOD = 0.2, 3.0
# Steps of a search per frame: more for the first try after the camera has moved.
HURRIED_STEPS = 3
# Below this share of the lines on paint, the paint can neither confirm nor refute a calibration.
FAINT = 0.25

NOT_FOUND = "no court found: give its corners (--corners), or calibrate the camera"
MOVED = "the camera has moved or its view is blocked, and the court was not found again"
UNCONFIRMED = "no painted lines lie where the calibration puts them: check it"


class Calibrator:
    def __init__(self, end: Side, landmarks: Landmarks, saved: View | None) -> None:
        # In the background's pixels, and None while there is no trustworthy one.
        self.mapping: CourtMap | None = None
        self.problem: str | None = None
        # The share of the lines in view that lie on paint.
        self.support = 0.0
        self._end = end
        self._usual_support = 0.0
        self._former: CourtMap | None = None
        self._probes: Probes | None = None
        self._search: finder.Search | None = None
        self._tries = 0
        self._doubts = 0
        self._until_check = self._until_search = 0.0
        self._order: tuple[Landmarks, View | None] | None = landmarks, saved

    def recalibrate(self, landmarks: Landmarks, saved: View | None = None) -> None:
        self._order = landmarks, saved

    def scene_changed(self, old: Background) -> None:
        """The background starts afresh, so the calibration must prove itself again."""
        if self._former:
            self.mapping = self._former = self._former.moved(old.shake.dx, old.shake.dy)
            self._probes = Probes(self._former, old.step)
        self._search, self._tries, self._until_check, self._until_search = None, 0, 0.0, 0.0
        if self._usual_support >= FAINT:
            self.mapping, self.problem = None, MOVED

    def update(self, background: Background, seconds: float) -> None:
        if self._order:
            order, self._order = self._order, None
            self._start(background, *order)
        self._until_check -= seconds
        self._until_search -= seconds
        if self._until_check <= 0:
            self._until_check = CHECK_PERIOD
            self._check(background)
        if self.problem in (NOT_FOUND, MOVED) and self._until_search <= 0:
            self._seek(background, 1 if self._tries else HURRIED_STEPS)

    def _start(self, background: Background, landmarks: Landmarks, saved: View | None) -> None:
        luma, size, step = background.now[0], background.size, background.step
        self.mapping = self._former = self._probes = self._search = None
        self.problem, self._usual_support, self.support = NOT_FOUND, 0.0, 0.0
        if landmarks:
            dx, dy = background.shake.dx, background.shake.dy
            steadied = {name: (x - dx, y - dy) for name, (x, y) in landmarks.items()}
            self._adopt(finder.fit_lens(steadied, luma, size, step), background)
        # The saved view is the later word if the camera was moved after it was calibrated.
        if saved and (saved.width, saved.height) == size and self.support < finder.MIN_SUPPORT:
            mapping = CourtMap.of(saved)
            if Probes(mapping, step).support(luma) >= finder.MIN_SUPPORT:
                self._adopt(mapping, background)
        if self.mapping is None:
            self._seek(background, None)

    def _adopt(self, mapping: CourtMap, background: Background) -> None:
        self.mapping = self._former = mapping
        self._probes = Probes(mapping, background.step)
        self.support = self._usual_support = self._probes.support(background.now[0])
        self.problem = UNCONFIRMED if self.support < FAINT else None
        self._search, self._tries, self._doubts = None, 0, 0

    def _check(self, background: Background) -> None:
        if self._probes is None:
            return
        self.support = self._probes.support(background.now[0])
        if self.support >= max(0.7 * self._usual_support, FAINT):
            # Clay lines fade under dust, and dusk falls.
            self._usual_support += 0.02 * (self.support - self._usual_support)
            self.mapping, self.problem = self._former, None
            self._search, self._tries, self._doubts = None, 0, 0
        elif self._usual_support >= FAINT:
            self._doubts += 1
            if self._doubts > 1:
                self.problem = MOVED

    def _seek(self, background: Background, steps: int | None) -> None:
        if self._search is None:
            luma = background.now[0].copy()
            self._search = finder.search(luma, background.size, background.step, self._former)
        try:
            for _ in range(steps) if steps else repeat(0):
                next(self._search)
        except StopIteration as end:
            self._search, self._tries = None, self._tries + 1
            if end.value is None:
                self._until_search = RETRY_PERIOD
            else:
                self._adopt(self._oriented(end.value), background)

    def _oriented(self, found: CourtMap) -> CourtMap:
        """The court looks the same from both ends: keep the one that this camera is known at."""

        def end(mapping: CourtMap) -> Side:
            near, far = mapping.to_pixels(np.array([[-3.0, 0.0], [3.0, 0.0]]))
            return "near" if near[1] > far[1] else "far"

        wanted = end(self._former) if self._former else self._end
        return found if end(found) == wanted else found.from_other_end()
