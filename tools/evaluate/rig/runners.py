"""Made-up paths for two players between their real contact points."""

from collections.abc import Sequence
from itertools import pairwise
from math import copysign
from random import Random
from typing import NamedTuple

import numpy as np

from streamer.court import HALF_LENGTH, Side

STEP = 0.01
# In metres and seconds: a professional's limits, and the pace of a recovery.
ACCELERATION, TOP_SPEED, RECOVERY_SPEED = 8.0, 7.0, 4.0
# Seconds in which the legs answer a change of mind.
RESPONSE = 0.1


class Hit(NamedTuple):
    time: float
    side: Side
    ball: tuple[float, float, float]
    left_handed: bool = False


class _Runner:
    """Places are complex numbers, x + iy."""

    def __init__(self, place: complex) -> None:
        self.places, self.velocity = [place], 0j

    @property
    def time(self) -> float:
        return (len(self.places) - 1) * STEP

    def step(self, wanted: complex) -> None:
        push = _limit((_limit(wanted, TOP_SPEED) - self.velocity) / RESPONSE, ACCELERATION)
        self.velocity += push * STEP
        self.places.append(self.places[-1] + self.velocity * STEP)

    def recover(self, home: complex, until: float) -> None:
        while self.time < until:
            self.step(_limit(3 * (home - self.places[-1]), RECOVERY_SPEED))

    def chase(self, stance: complex, until: float, random: Random) -> None:
        """Set off on a misjudgement that clears with time, and arrive early if there is time."""
        start, eagerness = self.time, random.uniform(1.2, 2.0)
        misjudged = complex(random.gauss(0, 0.6), random.gauss(0, 0.4))
        while (left := until - self.time) > 0:
            believed = stance + misjudged * max(2 * left / (until - start) - 1, 0)
            self.step(eagerness * (believed - self.places[-1]) / max(left, 0.2))


def run(hits: Sequence[Hit], side: Side, end: float, random: Random) -> np.ndarray:
    """One player's [step, xy], from time 0."""
    serve, forward = hits[0], 1 if side == "near" else -1
    runner = None
    if serve.side == side:
        runner = _Runner(complex(serve.ball[0] - 0.4 * forward, serve.ball[1]))
        runner.recover(runner.places[0], serve.time + 0.3)
    baseline = -forward * (HALF_LENGTH + 0.8)
    home = complex(baseline, 0.0 if runner else -copysign(3.0, serve.ball[1]))
    for before, hit in pairwise(hits):
        if hit.side != side:
            continue
        sets_off = before.time + random.uniform(0.15, 0.27)
        ball = complex(hit.ball[0] - forward * random.uniform(0.1, 0.5), hit.ball[1])
        # They did reach the ball, so they cannot have waited farther from it than they can run.
        seconds = max(hit.time - sets_off, 0.0)
        span = 1.0 + 0.8 * min(ACCELERATION * seconds**2 / 2, TOP_SPEED * seconds * 0.8)
        if runner is None:
            home = complex(ball.real - forward * random.uniform(0, 0.8), home.imag)
        home = ball + _limit(home - ball, span)
        runner = runner or _Runner(home)
        runner.recover(home, sets_off)
        # A ball near the body is taken on the forehand.
        forehand = forward * (-1 if hit.left_handed else 1)
        way = copysign(1, runner.places[-1].imag - ball.imag + forehand * random.uniform(0, 1))
        runner.chase(ball + 1j * way * random.uniform(0.6, 1.1), hit.time, random)
        runner.recover(runner.places[-1], hit.time + random.uniform(0.1, 0.3))
        depth = baseline if abs(ball.real) > 8 else ball.real
        home = complex(depth + random.gauss(0, 0.5), 0.2 * ball.imag + random.gauss(0, 0.4))
    runner = runner or _Runner(home)
    runner.recover(home, end + STEP)
    places = np.array(runner.places)
    return np.column_stack([places.real, places.imag])


def _limit(vector: complex, length: float) -> complex:
    return vector * length / abs(vector) if abs(vector) > length else vector
