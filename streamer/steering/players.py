"""Where a player is and will be."""

from math import hypot, inf, tanh
from typing import NamedTuple

import numpy as np

from streamer.steering import kalman
from streamer.steering.geometry import clamp
from streamer.steering.kalman import Chase

# A sighting this many seconds older than the newest adds nothing.
OLDEST = 0.8
# A sighting this many metres beyond reason is someone else, until it has come this often.
JUMP, JUMPS_BELIEVED = 1.5, 4
# Seconds after a sighting for which a player counts as tracked.
TRACKED = 0.5
# Metres of doubt about where a player who is not tracked sets off from, and the share of their
# reach that they are taken to have at the contact.
UNSEEN, ARRIVED = 2.0, 0.85
# News of a chase comes after it began: sightings are kept, and gone over from a little before.
LOGGED, RUN_UP = 256, 0.55
# Seconds and metres by which a chase must change for that to be worth doing again.
RETIMED, MOVED = 0.03, 0.3
# With more metres of doubt across the court than this, a goal is no help in following a track.
CLEAR = 0.9
# A goal with this many metres of doubt, along and across, is half believed in following the track.
VAGUE = 0.5, 1.0
NO_CHASE: Chase = (-inf, -inf, 0.0, 0.0)


class Goal(NamedTuple):
    """Where a player is going: `reach` metres to either side of a point on a line."""

    x: float
    y: float
    # Along the court, and across it at a given x.
    sigma_x: float
    sigma_y: float
    # Metres of y per metre of x.
    slope: float = 0.0
    reach: float = 0.0
    # Added to the y that they set off from, in judging which side they will take.
    leaning: float = 0.0


class Errand(NamedTuple):
    """A smooth move between two places, each with its doubt."""

    start: float
    end: float
    origin: tuple[float, float, float]
    target: tuple[float, float, float]

    def at(self, time: float) -> tuple[float, float, float]:
        done = clamp((time - self.start) / (self.end - self.start), 0.0, 1.0)
        done *= done * (3 - 2 * done)
        x, y, doubt = (a + done * (b - a) for a, b in zip(self.origin, self.target, strict=True))
        return x, y, doubt


class Player:
    def __init__(self, x: float) -> None:
        self.errand: Errand | None = None
        self.seen = -inf
        self._goal, self._chase, self._jumps = np.zeros(len(Goal._fields)), NO_CHASE, 0
        self._belief, self._log = np.empty((2, 4, 3)), np.empty((LOGGED, 5))
        self.place(-1e12, x, 0.0, 3.0)

    def place(self, time: float, x: float, y: float, sigma: float) -> None:
        self.time, self._logged, self.errand = float(time), 0, None
        kalman.place(self._belief, self.time, float(x), float(y), sigma, self._chase)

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
            sighting = self._log[self._logged % LOGGED]
            sighting[:] = time, x, y, *sigmas
            if kalman.see(self._belief, self.time, sighting, self._chase, JUMP):
                self.seen, self._jumps = max(self.seen, time), 0
                self._logged, self.errand = self._logged + 1, None
            else:
                self._jumps += 1
            self.time = max(self.time, float(time))

    def place_at(self, time: float) -> tuple[float, float]:
        """Where they were seen nearest to a time, or else are taken to be."""
        if self.errand:
            return self.errand.at(time)[:2]
        if not self._logged:
            return self._belief.item(0, 0, 0), self._belief.item(1, 0, 0)
        log = self._log[: self._logged]
        _, x, y, _, _ = log[abs(log[:, 0] - time).argmin()].tolist()
        return x, y

    def chase(self, goal: Goal, start: float, end: float, now: float) -> None:
        """They set off at `start`, which may be past, to be at the goal by `end`."""
        x, y = self.place_at(start)
        self._goal[:] = *goal[:-1], y + goal.leaning
        before = self._chase
        chase = (
            float(start),
            float(end),
            x + (goal.x - x) / (1 + (goal.sigma_x / VAGUE[0]) ** 2),
            y + (goal.y - y) / (1 + (goal.sigma_y / VAGUE[1]) ** 2),
        )
        if goal.sigma_y > CLEAR:
            self._chase = NO_CHASE
        elif (
            start != before[0]
            or abs(end - before[1]) > RETIMED
            or abs(chase[3] - before[3]) > MOVED
        ):
            self._chase = chase
            if self._logged and start < self.time:
                since = start - RUN_UP
                self.time = kalman.review(self._belief, self._log, self._logged, since, chase)
        if not self.tracked(now):
            self.assume(goal, start, end)

    def assume(self, goal: Goal, start: float, end: float) -> None:
        """Unseen, they are taken to go smoothly from where they were to the goal."""
        x, y = self.place_at(start)
        side = ARRIVED * tanh((y + goal.leaning - goal.y) / hypot(UNSEEN, goal.sigma_y))
        stance = goal.x, goal.y + side * goal.reach, hypot(goal.sigma_y, goal.reach / 2)
        self.errand = Errand(start, max(end, start + 0.1), (x, y, UNSEEN / 2), stance)

    def relax(self) -> None:
        """The chase is over."""
        self._chase = NO_CHASE

    def at(self, time: float) -> tuple[float, float, float]:
        """The expected x and y, and the standard deviation across the court."""
        if self.errand:
            return self.errand.at(time)
        return kalman.foresee(self._belief, self.time, float(time), self._chase, self._goal)
