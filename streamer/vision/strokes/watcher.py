"""Follows one player's silhouettes through time, and picks out the strokes."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamer.court import Hand
from streamer.messages.motion import StrokeKind
from streamer.messages.vision import Person
from streamer.vision.strokes.shapes import AFTER, BLANK, KINDS, RATE, Model, normalise

# A peak is a stroke once this many shapes have passed with none higher. A doubtful one waits
# longer, since it may be the run-up to the real stroke.
PATIENCE, LONG_PATIENCE, CLEAR = 3, 13, 0.9
# The contact is the middle of the evidence within this many shapes of the peak.
SPREAD = 4
REMEMBERED = LONG_PATIENCE + SPREAD + 2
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
        weights = np.dot((2 * right, 2 - 2 * right), np.exp(np.minimum(odds, 50))).tolist()
        total = 1 + sum(weights)
        return [weight / total for weight in weights]

    def learn(self, odds: np.ndarray) -> None:
        if self._told is None:
            right, left = np.logaddexp.reduce(odds, axis=1).tolist()
            evidence = min(max(right - left, -ONE_STROKE), ONE_STROKE)
            self._belief = min(max(self._belief + evidence, -SURE), SURE)


@dataclass
class Peak:
    step: int
    # An index into `KINDS`, and its probability.
    kind: int
    confidence: float
    odds: np.ndarray


class Spotted(NamedTuple):
    kind: StrokeKind
    time: float
    confidence: float
    # Where the player stood as the swing began.
    person: Person


class Watcher:
    def __init__(self, model: Model, hand: Handedness, threshold: float, time: float) -> None:
        """Steps are counted from `time`, at most half a step before its first frame."""
        self.hand = hand
        self.last_time = time
        self._model, self._threshold = model, threshold
        self._history = model.start()
        self._start, self._steps = time, 0
        self._peak: Peak | None = None
        # By step, back to before any peak that is waiting.
        self._chances = deque([[0.0] * len(KINDS)] * REMEMBERED, REMEMBERED)
        self._people: deque[Person] = deque(maxlen=REMEMBERED + AFTER)

    def see(self, time: float, person: Person, mask: np.ndarray, mirror: bool) -> Iterator[Spotted]:
        """Take the frame nearest to each step, twice or more where frames are scarce."""
        due = math.floor((time + min(time - self.last_time, 1 / RATE) / 2 - self._start) * RATE) + 1
        self.last_time = time
        if due > self._steps:
            shape = normalise(mask)
            if mirror:
                shape = shape[:, ::-1].copy()
            for _ in range(due - self._steps):
                yield from self._step(shape, person)

    def lose(self) -> Iterator[Spotted]:
        """The player has gone: judge their last moments on what was seen."""
        for _ in range(AFTER + 1):
            yield from self._step(BLANK, self._people[-1])
        yield from self._release()

    def _step(self, shape: np.ndarray, person: Person) -> Iterator[Spotted]:
        odds, self._history = self._model.step(shape, self._history)
        recent = self._chances
        recent.append(self.hand.chances(odds))
        self._people.append(person)
        self._steps += 1
        # A stroke shows in three judgements running, and noise seldom does.
        chances = [sum(three) / 3 for three in zip(recent[-3], recent[-2], recent[-1], strict=True)]
        step, best, peak = self._steps - AFTER - 2, max(chances), self._peak
        if step >= 0 and best > (peak.confidence if peak else self._threshold):
            self._peak = Peak(step, chances.index(best), best, odds)
        elif peak and step - peak.step >= (PATIENCE if peak.confidence > CLEAR else LONG_PATIENCE):
            yield from self._release()

    def _release(self) -> Iterator[Spotted]:
        peak, self._peak = self._peak, None
        if peak is None:
            return
        self.hand.learn(peak.odds)
        first = self._steps - AFTER - REMEMBERED
        weights = {
            step: chances[peak.kind]
            for step, chances in enumerate(self._chances, first)
            if abs(step - peak.step) <= SPREAD
        }
        centre = sum(step * weight for step, weight in weights.items()) / sum(weights.values())
        person = self._people[max(peak.step - SPREAD - self._steps, -len(self._people))]
        yield Spotted(
            KINDS[peak.kind], self._start + max(centre, 0) / RATE, peak.confidence, person
        )
