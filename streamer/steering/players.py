"""Where a player is and will be."""

from math import inf
from typing import NamedTuple

import numpy as np

from streamer.steering import kalman
from streamer.steering.kalman import STEP

MODEL = kalman.build_model(frequency=2.0, damping=0.6, speed_variance=6.0)
# A sighting this many seconds older than the newest adds nothing.
OLDEST = 0.8
# A sighting this many metres beyond reason is someone else, until it has come this often.
JUMP, JUMPS_BELIEVED = 1.5, 4
# Seconds after a sighting for which a player counts as tracked.
TRACKED = 0.5
_NO_GOAL = np.empty(0)


class Goal(NamedTuple):
    """Somewhere a player will be: `reach` metres to either side of a point on a line."""

    time: float
    x: float
    y: float
    # Along the court, and across it at a given x.
    sigma_x: float
    sigma_y: float
    # Metres of y, and seconds, per metre of x.
    slope: float = 0.0
    slowness: float = 0.0
    reach: float = 0.0


class Player:
    def __init__(self, x: float) -> None:
        self.goal: Goal | None = None
        self.seen = -inf
        self._goal, self._jumps = _NO_GOAL, 0
        self.place(-1e12, x, 0.0, 3.0)

    def place(self, time: float, x: float, y: float, sigma: float) -> None:
        self.time = time
        self._belief = np.zeros((2, 4, 3))
        self._belief[:, 0, 0] = x, y
        self._belief[:, 1:] = np.diag((sigma * sigma, 1.0, 9.0))

    @property
    def speed_across(self) -> float:
        return abs(self._belief.item(1, 0, 1))

    def tracked(self, time: float) -> bool:
        return time - self.seen < TRACKED

    def see(self, time: float, x: float, y: float, sigmas: tuple[float, float]) -> None:
        """Take a sighting, which may be older than one already taken from a quicker source."""
        if time - self.seen > OLDEST or self._jumps >= JUMPS_BELIEVED:
            self.place(time, x, y, sigmas[0])
            self.seen, self._jumps = time, 0
        elif self.time - time < OLDEST:
            steps = self._steps(time)
            if steps > 0:
                kalman.advance(self._belief, MODEL, steps)
                self.time += steps * STEP
            sighting = np.array((x, sigmas[0], y, sigmas[1]), dtype=float).reshape(2, 2)
            if kalman.correct(self._belief, MODEL, max(-steps, 0), sighting, JUMP):
                self.seen, self._jumps = max(self.seen, time), 0
            else:
                self._jumps += 1

    def head_for(self, goal: Goal | None, time: float) -> None:
        """Change goal at `time`. Unseen, a player is taken to have followed the last one so far."""
        if goal and not self.tracked(time) and time > self.time:
            self.place(time, *self.at(time if self.goal else self.time))
        self.goal, self._goal = goal, np.array(goal, dtype=float) if goal else _NO_GOAL

    def at(self, time: float) -> tuple[float, float, float]:
        """The expected x and y, and the standard deviation across the court."""
        until = self._steps(self.goal.time) if self.goal else 0
        return kalman.foresee(self._belief, MODEL, self._steps(time), until, self._goal)

    def _steps(self, time: float) -> int:
        return round((time - self.time) / STEP)
