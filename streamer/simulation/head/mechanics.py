"""The motors of a simulated head: delay, limited acceleration, inertia and end stops."""

from collections import deque
from math import copysign, exp, inf

from streamer.steering.geometry import clamp
from streamer.steering.profiles import ZOOM_ACCELERATION, Profile

# Seconds over which a motor closes the last of a difference in speed.
INERTIA = 0.04


def glide(
    position: float, speed: float, wanted: float, seconds: float, acceleration: float
) -> tuple[float, float]:
    """The position and speed after some seconds: flat out at first, then easing in."""
    ramp = min(max(abs(wanted - speed) / acceleration - INERTIA, 0.0), seconds)
    change = copysign(ramp * acceleration, wanted - speed)
    position += (speed + change / 2) * ramp
    gap, left = speed + change - wanted, exp((ramp - seconds) / INERTIA)
    return position + wanted * (seconds - ramp) + gap * INERTIA * (1 - left), wanted + gap * left


class Motor:
    def __init__(self, span: tuple[float, float], delay: float, acceleration: float) -> None:
        self.span, self.delay, self.acceleration = span, delay, acceleration
        self.position = clamp(0.0, *span)
        self.speed = self.wanted = 0.0
        self._time: float | None = None
        self._pending: deque[tuple[float, float]] = deque()

    def run(self, speed: float, now: float, lasting: float = inf) -> None:
        self.at(now)
        begins = now + self.delay
        while self._pending and self._pending[-1][0] > begins:
            self._pending.pop()
        self._pending.append((begins, speed))
        if lasting < inf:
            self._pending.append((begins + lasting, 0.0))

    def at(self, now: float) -> float:
        while self._pending and self._pending[0][0] <= now:
            begins, speed = self._pending.popleft()
            self._advance(begins)
            self.wanted = speed
        self._advance(now)
        return self.position

    def _advance(self, time: float) -> None:
        seconds, self._time = (0.0 if self._time is None else time - self._time), time
        free, speed = glide(self.position, self.speed, self.wanted, seconds, self.acceleration)
        self.position = clamp(free, *self.span)
        self.speed = speed if free == self.position else 0.0

    def put(self, position: float, now: float) -> None:
        """Be there at once, and at rest."""
        self._pending.clear()
        self.position, self.speed, self.wanted = clamp(position, *self.span), 0.0, 0.0
        self._time = now


class Mechanics:
    """Pan and tilt are in degrees, and zoom is in percent of its travel."""

    def __init__(self, profile: Profile, delay: float, acceleration: float) -> None:
        self.profile = profile
        self.pan = Motor(profile.pan_range, delay, acceleration)
        self.tilt = Motor(profile.tilt_range, delay, acceleration)
        self.zoom = Motor((0.0, 100.0), delay, ZOOM_ACCELERATION)
        self.motors = self.pan, self.tilt, self.zoom

    def pose(self, now: float) -> tuple[float, float, float]:
        """Pan, tilt and magnification."""
        return self.pan.at(now), self.tilt.at(now), self.profile.magnification(self.zoom.at(now))

    def moving(self, now: float) -> bool:
        self.pose(now)
        return any(motor.wanted or abs(motor.speed) > 0.01 for motor in self.motors)
