"""Follows one player's silhouettes through time, and picks out the strokes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streamer.court import Hand
from streamer.vision.strokes.shapes import AFTER, BLANK, RATE, Model, normalise

# A peak is a stroke once this many shapes have passed with none higher.
PATIENCE = 5
# Log-odds that a player is right-handed: before any stroke, at most, and from one stroke at most.
RIGHT_HANDED, SURE, ONE_STROKE = 2.0, 4.0, 1.5


class Handedness:
    """Which hand plays: as we were told, or else as the strokes so far suggest."""

    def __init__(self, told: Hand | None = None) -> None:
        self._told = told
        self._belief = {"right": 30.0, "left": -30.0, None: RIGHT_HANDED}[told]

    def chances(self, odds: np.ndarray) -> list[float]:
        """The probability of each kind, from a model's log-odds."""
        right = 1 / (1 + math.exp(-self._belief))
        weights = np.dot((2 * right, 2 - 2 * right), _exp(odds)).tolist()
        total = 1 + sum(weights)
        return [weight / total for weight in weights]

    def learn(self, odds: np.ndarray) -> None:
        if self._told is None:
            right, left = np.logaddexp.reduce(odds, axis=1).tolist()
            evidence = min(max(right - left, -ONE_STROKE), ONE_STROKE)
            self._belief = min(max(self._belief + evidence, -SURE), SURE)


def _exp(odds: np.ndarray) -> np.ndarray:
    return np.exp(np.minimum(odds, 50, dtype=float))


@dataclass
class Peak:
    step: int
    time: float
    # An index into `KINDS`, and its probability.
    kind: int
    confidence: float
    odds: np.ndarray


class Watcher:
    def __init__(self, model: Model, hand: Handedness, threshold: float, time: float) -> None:
        self.hand = hand
        self.last_time = time
        self._model, self._threshold = model, threshold
        self._history = model.start()
        self._start, self._steps = time, 0
        self._peak: Peak | None = None

    def see(self, time: float, mask: np.ndarray, mirrored: bool) -> Iterator[Peak]:
        """Take the frame nearest to each step, twice or more where frames are scarce."""
        due = math.floor((time + min(time - self.last_time, 1 / RATE) / 2 - self._start) * RATE) + 1
        self.last_time = time
        if due > self._steps:
            shape = normalise(mask)
            if mirrored:
                shape = shape[:, ::-1].copy()
            for _ in range(due - self._steps):
                yield from self._step(shape)

    def lose(self) -> Iterator[Peak]:
        """The player has gone: judge their last moments on what was seen."""
        for _ in range(AFTER):
            yield from self._step(BLANK)
        yield from self._release()

    def _step(self, shape: np.ndarray) -> Iterator[Peak]:
        odds, self._history = self._model.step(shape, self._history)
        step = self._steps - AFTER
        self._steps += 1
        chances = self.hand.chances(odds)
        best = max(chances)
        if step >= 0 and best > (self._peak.confidence if self._peak else self._threshold):
            self._peak = Peak(step, self._start + step / RATE, chances.index(best), best, odds)
        elif self._peak and step - self._peak.step >= PATIENCE:
            yield from self._release()

    def _release(self) -> Iterator[Peak]:
        peak, self._peak = self._peak, None
        if peak:
            self.hand.learn(peak.odds)
            yield peak
