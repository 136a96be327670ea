"""One motor: what it was told, where it is, and where it will be when a new command bites."""

from collections import deque
from collections.abc import Sequence
from math import copysign, inf

import numpy as np

from streamer.steering.geometry import clamp
from streamer.steering.planner import best_step

# Seconds by which a command may bite late, through retries and the driver's watchdog.
SLACK = 1.0
# A head may run this many times faster than its table says before that looks like someone else.
SPEED_DOUBT = 2.0
# Seconds that a head may run on past where it should stop, allowed for at the limits.
COAST = 0.06
# Seconds of its speed by which a head in play may pass the end of its course, which is a guess.
GIVE = 0.05


class Axis:
    def __init__(
        self, speeds: Sequence[float], delay: float, acceleration: float, limits: Sequence[float]
    ) -> None:
        self._speeds = np.array([*(-speed for speed in reversed(speeds)), 0.0, *speeds])
        self._rest = len(speeds)
        self.delay, self.acceleration = delay, float(acceleration)
        self.low, self.high = limits
        self.step = 0
        # As of the last report.
        self.time, self.position, self._speed, self._interval = -inf, 0.0, 0.0, 0.0
        # How far it has lately moved in ways that no command explains.
        self.strayed = 0.0
        # When each speed began or will begin, oldest first.
        self._commands = deque([(-inf, 0.0)])

    def command(self, step: int, now: float) -> None:
        if step != self.step:
            self.step = step
            self._commands.append((now + self.delay, float(self._speeds[self._rest + step])))

    def report(self, time: float, position: float, age: float = 0.0) -> None:
        """The head may have read its position up to `age` seconds after `time`."""
        while len(self._commands) > 1 and self._commands[1][0] < min(self.time, time) - SLACK:
            self._commands.popleft()
        seconds, moved = time - self.time, position - self.position
        if 0 < seconds < inf:
            told = [0.0, self._speed, *(speed for _, speed in self._commands)]
            # A report that is stamped late makes one interval too long, and the next too short.
            doubt, self._interval = SPEED_DOUBT * (seconds + age) + self._interval, seconds
            self.strayed *= max(1 - seconds / 2, 0.0)
            self.strayed += moved - clamp(moved, min(told) * doubt, max(told) * doubt)
            self._speed = self.predict(time)[1]
        self.time, self.position = time, position

    def predict(self, time: float) -> tuple[float, float]:
        """The position and speed, from the last report and the commands still on their way."""
        position, speed, reached, wanted = self.position, self._speed, self.time, 0.0
        for begins, following in (*self._commands, (inf, 0.0)):
            if begins > reached and (seconds := min(begins, time) - reached) > 0:
                ramp = min(abs(wanted - speed) / self.acceleration, seconds)
                change = copysign(ramp * self.acceleration, wanted - speed)
                position += speed * seconds + change * (seconds - ramp / 2)
                speed += change
                reached += seconds
            wanted = following
        return position, speed

    def steer(
        self,
        now: float,
        slot: float,
        course: Sequence[Sequence[float]],
        prices: tuple[float, float],
        top_speed: float,
        dead_band: float,
    ) -> None:
        """Command the best step. `course` holds seconds after the delay, weights and positions."""
        position, speed = self.predict(now + self.delay)
        if not self.step and abs(clamp(course[2][0], self.low, self.high) - position) < dead_band:
            return
        distances = [clamp(target, self.low, self.high) - position for target in course[2]]
        # It does not pass the farthest point of its course, so it cannot overshoot.
        coast, give = abs(speed) * COAST, 0.0 if dead_band else abs(speed) * GIVE
        room = (
            max(min(distances) - give, self.low + coast - position),
            min(max(distances) + give, self.high - coast - position),
        )
        index = best_step(
            self._speeds,
            self._rest + self.step,
            speed,
            self.acceleration,
            np.array((course[0], course[1], distances)),
            room,
            max(top_speed, self._speeds[self._rest + 1]),
            prices,
            slot,
        )
        self.command(index - self._rest, now)
