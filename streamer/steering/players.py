"""Where a player is and will be.

Velocity is modelled as noise that fades, which gives a Kalman filter for the sightings. A goal,
such as the forecast contact, is one more sighting that lies in the future. Conditioning on it bends
the path by just as much as the goal is surer than the extrapolation.
"""

from math import exp, inf, sqrt, tanh
from typing import NamedTuple

# Seconds over which a velocity fades, and its variance in play.
PERSISTENCE = 1.0
AGILITY = 4.0
# A sighting this many seconds older than the newest adds nothing.
OLDEST = 0.8
# A sighting this many metres beyond reason is someone else, until it has come this often.
JUMP, JUMPS_BELIEVED = 1.5, 4
# Seconds after a sighting for which a player counts as tracked.
TRACKED = 0.5
# Which side of the ball a player takes is less sure than their track says, by this variance.
SIDE_DOUBT = 0.3


class Goal(NamedTuple):
    """Somewhere a player will be: `reach` metres to either side of (x, y)."""

    time: float
    x: float
    y: float
    sigma_x: float
    sigma_y: float
    reach: float = 0.0


def _drift(seconds: float) -> tuple[float, float, float, float]:
    """Metres per unit of velocity, the velocity left, and the added position (co)variances."""
    left = exp(-seconds / PERSISTENCE)
    carry = PERSISTENCE * (1 - left)
    spread = AGILITY * PERSISTENCE * (2 * seconds - carry * (3 - left))
    return carry, left, spread, AGILITY * carry * (1 - left)


class Player:
    """Both axes share one covariance: `pp` of position, `vv` of velocity, `pv` between them."""

    def __init__(self, x: float) -> None:
        self.goal: Goal | None = None
        self.seen = -inf
        self.jumps = 0
        self.place(-inf, x, 0.0, 3.0)

    def place(self, time: float, x: float, y: float, sigma: float) -> None:
        self.time, self.x, self.y, self.vx, self.vy = time, x, y, 0.0, 0.0
        self.pp, self.pv, self.vv = sigma * sigma, 0.0, 1.0
        self._pull: tuple[float, float, float] | None = None

    def tracked(self, time: float) -> bool:
        return time - self.seen < TRACKED

    def see(self, time: float, x: float, y: float, sigma: float) -> None:
        """Take a sighting, which may be older than one already taken from a quicker source."""
        lag = self.time - time
        if time - self.seen > OLDEST or self.jumps >= JUMPS_BELIEVED:
            self.place(time, x, y, sigma)
            self.seen, self.jumps = time, 0
            return
        if lag > OLDEST:
            return
        if lag < 0:
            self._advance(time)
            lag = 0.0
        miss_x, miss_y = x - self.x + lag * self.vx, y - self.y + lag * self.vy
        by_position, by_velocity = self.pp - lag * self.pv, self.pv - lag * self.vv
        variance = by_position - lag * by_velocity + sigma * sigma + AGILITY * lag**3
        if max(abs(miss_x), abs(miss_y)) > JUMP + 3 * sqrt(variance):
            self.jumps += 1
            return
        gain, velocity_gain = by_position / variance, by_velocity / variance
        self.x += gain * miss_x
        self.y += gain * miss_y
        self.vx += velocity_gain * miss_x
        self.vy += velocity_gain * miss_y
        self.pp -= gain * by_position
        self.pv -= gain * by_velocity
        self.vv -= velocity_gain * by_velocity
        self.seen, self.jumps, self._pull = max(self.seen, time), 0, None

    def _advance(self, time: float) -> None:
        carry, left, spread, coupling = _drift(time - self.time)
        self.x += carry * self.vx
        self.y += carry * self.vy
        self.vx *= left
        self.vy *= left
        self.pp += carry * (2 * self.pv + carry * self.vv) + spread
        self.pv = left * (self.pv + carry * self.vv) + coupling
        self.vv = left * left * self.vv + AGILITY * (1 - left * left)
        self.time, self._pull = time, None

    def head_for(self, goal: Goal | None, time: float) -> None:
        """Change goal at `time`. Unseen, a player is taken to have followed the last one so far."""
        if not self.tracked(time) and time > self.time:
            x, y, sigma = self.at(time) if self.goal else (self.x, self.y, sqrt(self.pp))
            self.place(time, x, y, sigma)
        self.goal, self._pull = goal, None

    def at(self, time: float) -> tuple[float, float, float]:
        """The expected x and y, and the standard deviation across the court."""
        ahead = max(time - self.time, 0.0)
        carry, _, spread, coupling = _drift(ahead)
        x, y = self.x + carry * self.vx, self.y + carry * self.vy
        variance = self.pp + carry * (2 * self.pv + carry * self.vv) + spread
        if self.goal is not None:
            pull_x, pull_y, precision = self._pull or self._find_pull(self.goal)
            until = max(self.goal.time - self.time, 0.0)
            goal_carry, _, goal_spread, goal_coupling = _drift(until)
            if ahead > until:
                spread, coupling = goal_spread, goal_coupling
            between = PERSISTENCE * (1 - exp(-abs(until - ahead) / PERSISTENCE))
            shared = self.pp + (carry + goal_carry) * self.pv + carry * goal_carry * self.vv
            shared += spread + coupling * between
            x += shared * pull_x
            y += shared * pull_y
            variance -= shared * shared * precision
        return x, y, sqrt(max(variance, 0.0))

    def _find_pull(self, goal: Goal) -> tuple[float, float, float]:
        carry, _, spread, _ = _drift(max(goal.time - self.time, 0.0))
        variance = self.pp + carry * (2 * self.pv + carry * self.vv) + spread
        miss_x, miss_y = goal.x - self.x - carry * self.vx, goal.y - self.y - carry * self.vy
        # The mean of "left of the ball" and "right of it", each weighed by how well it fits.
        side = tanh(-goal.reach * miss_y / SIDE_DOUBT)
        precision = 1 / (variance + goal.sigma_y**2 + goal.reach**2 * (1 - side * side))
        self._pull = (
            miss_x / (variance + goal.sigma_x**2),
            (miss_y + side * goal.reach) * precision,
            precision,
        )
        return self._pull
