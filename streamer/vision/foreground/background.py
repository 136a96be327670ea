"""One camera's background, and what stands in front of it."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from streamer.vision.foreground import bits, blobs, cells, learning, light, vectors
from streamer.vision.foreground.picture import Picture
from streamer.vision.foreground.shake import Shake
from streamer.vision.settings import VisionSettings

Box = tuple[int, int, int, int]

# At most this many cells are modelled, and about this many are scanned each frame.
MAX_CELLS = 600_000
SCANNED_CELLS = 30_000
# The seconds over which the background forgets.
MEMORY = 2.0
# The seconds until something that has stopped is background. With a court in view the tracker
# holds the players, so nothing else needs waiting for.
PATIENCE, PATIENCE_ON_COURT = 60.0, 2.0
# Shake and light are measured once in this many frames while the picture is as calm as usual, and
# in every one of this many after either has changed.
CHECK_PERIOD, RESTLESS_FRAMES = 8, 25


class Background:
    def __init__(self, picture: Picture, settings: VisionSettings) -> None:
        self.size = picture.width, picture.height
        self.step = math.ceil(math.sqrt(picture.width * picture.height / MAX_CELLS))
        self.columns, self.rows = (-(-side // self.step) for side in self.size)
        self._scan = max(1, round(self.columns * self.rows / SCANNED_CELLS))
        self._threshold = float(settings.threshold)
        self._adaptive = settings.background == "adaptive"
        self._patience = PATIENCE
        self._frames = self._adrift = 0
        # The share of segments that are calm as a rule, and the frames left to watch closely.
        self._usual_calm, self._restless = 1.0, 0
        self._watched = bits.pack(np.ones((self.rows, self.columns), bool))
        segments, bands = len(self._watched), -(-self.rows // self._scan)
        self._verdicts = np.zeros((3, segments, self.rows), np.uint64)
        self._scratch = cells.scratch(bands, segments)

        # The latest sample of each cell, with the camera's shake taken out.
        self.now = vectors.aligned(3, self.rows, vectors.SEGMENT * segments)
        cells.sample_all((picture, self.step, 0, 0), self.now)
        self.model = vectors.aligned(6, *self.now.shape[1:])
        self.model[:3] = self.now
        # Until it is measured, noise is expected at edges.
        edges = [cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, None) for plane in self.now]
        self.model[cells.Y_NOISE] = cv2.convertScaleAbs(edges[0], alpha=0.4, beta=4)
        self.model[cells.CHROMA_NOISE] = cv2.addWeighted(edges[1], 0.4, edges[2], 0.4, 4)
        self.shake = Shake(self.model[cells.Y], self.columns, self.step)
        self._light, calm = light.unchanged(self.rows, segments), np.zeros((bands, segments), bool)
        self._cells = cells.Cells(self.now, self.model, self._light, 0, self._scan, calm)

        self.foreground = np.zeros_like(self._watched)
        self.runs = np.zeros((0, 4), np.int64)
        self.blobs = np.zeros((0, blobs.MEASURES), np.int64)
        # Which of the blobs are foreground.
        self.real = np.zeros(0, bool)
        # Whether the last picture showed another scene.
        self.lost = False

    def watch(self, region: np.ndarray | None) -> None:
        """Look only at the cells where players can be, or with None at all of them."""
        self._patience = PATIENCE if region is None else PATIENCE_ON_COURT
        self._watched = bits.pack(np.ones((self.rows, self.columns)) if region is None else region)

    def subtract(self, picture: Picture) -> None:
        self._frames += 1
        self._cells = self._cells._replace(phase=self._frames % self._scan)
        calm = cells.survey(self._cells, self._framing(picture), self._threshold)
        self._usual_calm += (calm - self._usual_calm) / min(self._frames, 20)
        steady = calm > max(self._usual_calm - 0.03, 0.6) and not self.lost and not self._restless
        if self._adaptive and (not steady or self._frames % CHECK_PERIOD == 0):
            self._adjust(picture)
        if self.lost:
            self.foreground[:], self.real[:] = 0, False
            return
        framing, rule = self._framing(picture), (self._threshold, self._adaptive)
        masks = self._visible(), self.foreground, self._verdicts
        cells.classify(self._cells, framing, rule, *masks, self._scratch)
        changed, solid, strong = self._verdicts
        mask = bits.tidy(changed, solid) if self._adaptive else bits.opened(solid, 1, 1)
        found = blobs.extract(mask, strong, self._cells, self.columns, self._adaptive)
        self.foreground, (self.runs, self.blobs, self.real) = mask, found

    def learn(self, seconds: float, players: Sequence[Box] = ()) -> None:
        """Take in the last picture, `seconds` after the one before, except behind the players."""
        if not self._adaptive or self.lost:
            return
        held = np.array(players, np.int64).reshape(-1, 4)
        seconds *= self._scan
        rate = min(max(seconds / MEMORY, 1 / (3 + self._frames / self._scan)), learning.MAX_RATE)
        lesson = learning.Lesson(rate, seconds, self._patience, self._frames // self._scan)
        learning.learn(self._cells, bits.dilate(self.foreground, 2, 2), held, lesson)

    def mask(self, step: int = 1) -> np.ndarray:
        """The foreground as 0 or 255, at every `step`th pixel of the last picture."""
        mask = np.zeros([-(-side // step) for side in reversed(self.size)], np.uint8)
        blobs.draw(self.runs, self.real, self.step, self.shake.dx, self.shake.dy, step, mask)
        return mask

    def _framing(self, picture: Picture) -> cells.Framing:
        return picture, self.step, self.shake.dx, self.shake.dy

    def _adjust(self, picture: Picture) -> None:
        """Follow the camera's shake and the light, or find that the scene is another."""
        shake, gain = self.shake, self._light.item(0, 0, 0, 2)
        moved = shake.follow(picture, gain)
        if moved:
            cells.survey(self._cells, self._framing(picture), self._threshold)
        strange = light.fit(self._cells, self.columns, self.step, self.foreground)
        # A plain court looks much the same after a knock, except that its edges stay out of place.
        self._adrift = self._adrift + 1 if shake.mismatch > 0.65 else 0
        self.lost = strange > (0.02 if self._adrift > 3 else 0.2 if self._adrift else 0.5)
        if moved or self._adrift or abs(self._light.item(0, 0, 0, 2) - 1) > 0.02:
            self._restless = RESTLESS_FRAMES
        elif self._restless:
            self._restless -= 1

    def _visible(self) -> np.ndarray:
        """The watched cells that the camera's shift has not moved out of the picture."""
        dx, dy, step = self.shake.dx, self.shake.dy, self.step
        if not dx and not dy:
            return self._watched
        inside = np.zeros_like(self._watched)
        bits.fill(
            inside, -(dx // step), -(dy // step), self.columns - dx // step, self.rows - dy // step
        )
        return inside & self._watched
