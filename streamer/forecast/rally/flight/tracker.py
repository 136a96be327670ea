"""Follows the ball from sample to sample, and finds hits, net crossings, peaks and bounces.

Bounces and crossings are on the fitted arc, so the first sample after one reports it. A hit breaks
the arc, and is reported once three samples agree on a new one; a single stray sample is ignored.
"""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamer.court import GRAVITY
from streamer.forecast.rally.flight import physics
from streamer.forecast.rally.flight.physics import DRAG, VY, VZ, X, Y, Z
from streamer.forecast.rally.rules import BALL_RADIUS
from streamer.messages.tracking import Mark

Vector = tuple[float, float, float]

# A sample further than this from the arc, in squared standard deviations, is not on it.
GATE = 25.0
# Seconds without a sample after which an arc is given up.
LONGEST_GAP = 0.6
FASTEST = 80.0
# Metres of measurement noise: the first guess, and the limits of the running estimate.
NOISE, LEAST_NOISE, MOST_NOISE = 0.02, 0.004, 0.15


class Sample(NamedTuple):
    time: float
    place: Vector


class Found(NamedTuple):
    mark: Mark
    time: float
    place: Vector
    speed: float | None = None


class Usual:
    """Drag, lift and swerve before a shot's own samples tell: as this court's shots have had."""

    def __init__(self) -> None:
        self.mean = np.array([0.0205, 0.02, 0.0])
        self.variance = np.square([0.0025, 0.03, 0.02])

    def learn(self, state: np.ndarray, cov: np.ndarray) -> None:
        offset = state[DRAG:] - self.mean
        self.mean += 0.03 * offset
        self.variance += 0.05 * (offset**2 + cov.diagonal()[DRAG:] - self.variance)
        self.variance = self.variance.clip(*np.square([[0.001, 0.012, 0.003], [0.005, 0.05, 0.05]]))


class Tracker:
    def __init__(self) -> None:
        self.state = np.zeros(physics.SIZE)
        self.cov = np.zeros((physics.SIZE, physics.SIZE))
        # Of the last sample on the arc.
        self.time = -math.inf
        self._noise = NOISE
        self._overheads, self._groundstrokes = Usual(), Usual()
        self._usual = self._groundstrokes
        self._latest: deque[Sample] = deque(maxlen=4)
        self._strays: deque[Sample] = deque(maxlen=3)
        self._landing = np.zeros(physics.TIME + 1)

    def take(self, sample: Sample, is_hit: bool) -> Iterator[Found]:
        """`is_hit` says that the feed marks this sample as one."""
        if self._latest and sample.time < self._latest[-1].time + 1e-3:
            if sample.time > self._latest[-1].time - 2.0:
                return
            self.time = -math.inf
            self._latest.clear()
            self._strays.clear()
        self._latest.append(sample)
        self._gauge_noise()
        if is_hit:
            self._begin(sample, (0.0, 0.0, 0.0), 40.0)
            return
        if sample.time - self.time <= LONGEST_GAP:
            state, cov = self.state.copy(), self.cov.copy()
            bounce = physics.advance(state, cov, sample.time - self.time, self._landing)
            if physics.observe(state, cov, sample.place, self._noise) < GATE:
                yield from self._passed(state, sample.time, bounce)
                self.state, self.cov, self.time = state, cov, sample.time
                self._strays.clear()
                return
        self._strays.append(sample)
        if len(self._strays) == 3 and (velocity := self._common_velocity()):
            yield from self._break(velocity)

    def _gauge_noise(self) -> None:
        """Track the median of the third differences, which a smooth flight hardly touches."""
        if len(self._latest) < 4:
            return
        a, b, c, d = self._latest
        if abs(b.time - a.time - d.time + c.time) + abs(2 * c.time - b.time - d.time) < 2e-3:
            jerk = math.hypot(
                *(d.place[k] - 3 * (c.place[k] - b.place[k]) - a.place[k] for k in range(3))
            )
            # The median length of three such differences of unit noise.
            factor = 1.02 if jerk > 6.88 * self._noise else 1 / 1.02
            self._noise = min(max(self._noise * factor, LEAST_NOISE), MOST_NOISE)

    def _passed(self, after: np.ndarray, time: float, bounce: float) -> Iterator[Found]:
        """The events between the last sample and a new one on the same arc."""
        old, new = self.state[:6].tolist(), after[:6].tolist()
        events = []
        for mark, column in (("peak", VZ), ("net", X)):
            crossed = old[column] * new[column] < 0 and (mark == "net" or old[VZ] > 0)
            if crossed:
                share = old[column] / (old[column] - new[column])
                x, y, z = (old[k] + share * (new[k] - old[k]) for k in range(3))
                moment = self.time + share * (time - self.time)
                events.append(Found("net" if column == X else "peak", moment, (x, y, z)))
        if old[X] * new[X] < 0:
            self._usual.learn(self.state, self.cov)
        if bounce >= 0:
            events.append(self._bounce(bounce))
        yield from sorted(events, key=lambda event: event.time)

    def _bounce(self, seconds: float) -> Found:
        x, y, z = self._landing[:3].tolist()
        return Found("bounce", self.time + seconds, (x, y, z))

    def _common_velocity(self) -> Vector | None:
        """Of the stray samples, if they lie on one flight."""
        first, middle, last = self._strays
        span = last.time - first.time
        vx, vy, vz = ((b - a) / span for a, b in zip(first.place, last.place, strict=True))
        expected = _along(first.place, (vx, vy, vz), middle.time - first.time)
        slack = 5 * self._noise + 0.01 + 8 * span**2
        straight = span < LONGEST_GAP and math.dist(expected, middle.place) < slack
        return (vx, vy, vz) if straight and math.hypot(vx, vy, vz) < FASTEST else None

    def _break(self, velocity: Vector) -> Iterator[Found]:
        first, *others = self._strays
        if first.time - self.time <= LONGEST_GAP:
            yield from self._explain(first, velocity)
        elif first.place[Z] > 2 and abs(first.place[X]) > 10 and _is_shot(first.place, velocity):
            # Many feeds pick the ball up only as the serve is struck.
            yield Found("hit", first.time, first.place, math.hypot(*velocity))
        self._begin(first, velocity, 10.0)
        for sample in others:
            physics.advance(self.state, self.cov, sample.time - self.time, self._landing)
            physics.observe(self.state, self.cov, sample.place, self._noise)
            self.time = sample.time

    def _explain(self, first: Sample, new: Vector) -> Iterator[Found]:
        """What turned the ball, at the moment when the old arc and the new were closest."""
        state, gap = self.state.copy(), first.time - self.time
        bounce = physics.advance(state, self.cov.copy(), gap, self._landing)
        place, old = state[:3].tolist(), state[3:6].tolist()
        turn = [after - before for before, after in zip(old, new, strict=True)]
        apart = sum((first.place[k] - place[k]) * turn[k] for k in range(3))
        ago = min(max(apart / (math.hypot(*turn) ** 2 + 1e-6), 0.0), gap + 0.02)
        time, (x, y, z) = first.time - ago, _along(first.place, new, -ago)
        if math.dist((x, y, z), _along(place, old, -ago)) > 0.7 + 8 * self._noise + 4 * gap:
            return
        level = math.hypot(old[X], old[Y])
        struck = old[X] * new[X] < 0 or math.hypot(new[X], new[Y]) > level + 4
        off_the_fence = abs(x) > 17 and math.hypot(*new) < 0.7 * level
        if abs(x) < 0.35 and z < 1.2:
            yield Found("net", time, (0.0, y, z))
        elif struck and not off_the_fence and _is_shot((x, y, z), new):
            if 0 <= bounce < gap - ago:
                yield self._bounce(bounce)
            yield Found("hit", time, (x, y, max(z, 0.0)), math.hypot(*new))
            if new[Z] <= 0:
                yield Found("peak", time, (x, y, z))
        elif bounce >= 0 and new[Z] > 0:
            yield self._bounce(bounce)
        elif z < 0.25 and old[Z] < -physics.SLOWEST_BOUNCE and new[Z] > 0:
            yield Found("bounce", time, (x, y, BALL_RADIUS))

    def _begin(self, sample: Sample, velocity: Vector, spread: float) -> None:
        self._usual = self._overheads if sample.place[Z] > 2.2 else self._groundstrokes
        self.state = np.array([*sample.place, *velocity, *self._usual.mean])
        self.cov = np.diag([*[self._noise**2] * 3, *[spread**2] * 3, *self._usual.variance])
        self.time = sample.time
        self._strays.clear()

    def is_settled(self) -> bool:
        """Whether the latest sample is on an arc whose direction is known."""
        return not self._strays and self.cov[VY, VY] < 4


def _along(place: Vector | list[float], velocity: Vector | list[float], seconds: float) -> Vector:
    x, y, z = (p + v * seconds for p, v in zip(place, velocity, strict=True))
    return x, y, z


def _is_shot(place: Vector, velocity: Vector) -> bool:
    """Towards the net, and fast enough to get most of the way."""
    speed = math.hypot(*velocity)
    towards = -velocity[X] if place[X] > 0 else velocity[X]
    return towards > max(2.0, 0.25 * speed) and speed**2 > 0.5 * GRAVITY * abs(place[X])
