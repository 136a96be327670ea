"""Measures a head's speeds, delay and acceleration, by driving each step for a moment.

Speeding up loses as much ground as slowing down gains, so a pulse covers its speed times its
length. It passes half-way later than its own middle by the delay plus half the time to speed up.
"""

import asyncio
import time
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from streamer.errors import StreamerError
from streamer.messages.steering import Dynamics, HeadState
from streamer.steering.controller import limits_of
from streamer.steering.drivers.link import STOP, Link
from streamer.steering.drivers.service import connected, next_state, stop
from streamer.steering.geometry import clamp
from streamer.steering.profiles import profile_of
from streamer.steering.settings import HeadSettings

AXES = ("pan", "tilt", "zoom")
# A pulse lasts this many seconds, and one more for each `BRISK` of its speed.
SHORTEST, BRISK = 0.5, 120.0
# A pulse needs this many times the room that it should take.
HEADROOM = 1.5
# Seconds without motion that count as rest, and the longest that a head may take to get there.
REST, LONGEST = 0.25, 5.0


class Pulse(NamedTuple):
    speed: float
    lag: float


async def measure(head: HeadSettings) -> Dynamics:
    states: asyncio.Queue[HeadState] = asyncio.Queue()
    try:
        async with connected(head, states.put_nowait) as link:
            link.want(STOP)
            bench = _Bench(head, link, states)
            pan, tilt, zoom = [await bench.sweep(axis) for axis in range(len(AXES))]
    finally:
        await stop(head)
    speeds, lags = np.transpose(pan)
    slope, delay = np.polyfit(speeds, lags, 1) if len(pan) > 1 else (0.0, lags[0])
    profile = bench.profile
    return Dynamics(
        delay=round(clamp(float(delay), 0.0, 2.0), 3),
        acceleration=round(0.5 / clamp(float(slope), 0.5 / 2000, 0.5 / 10)),
        pan_speeds=_table(pan, profile.pan_speeds),
        tilt_speeds=_table(tilt, profile.tilt_speeds),
        zoom_speeds=_table(zoom, profile.zoom_speeds),
    )


def _table(pulses: Sequence[Pulse], nominal: Sequence[float]) -> tuple[float, ...]:
    """Steps that there was no room to try keep their ratio to the last that was tried."""
    speeds = [pulse.speed for pulse in pulses]
    speeds += [speed * speeds[-1] / nominal[len(pulses) - 1] for speed in nominal[len(pulses) :]]
    return tuple(round(clamp(speed, 0.001, 1000), 3) for speed in accumulate(speeds, max))


class _Bench:
    def __init__(self, head: HeadSettings, link: Link, states: asyncio.Queue[HeadState]) -> None:
        self.head, self.link, self.states = head, link, states
        self.profile = profile_of(head)

    async def sweep(self, axis: int) -> list[Pulse]:
        """Each step from the slowest up, towards the side with more room, while there is room."""
        profile = self.profile
        nominal = (profile.pan_speeds, profile.tilt_speeds, profile.zoom_speeds)[axis]
        low, high = limits_of(self.head, profile)[axis]
        position = (await self._settle(axis, time.monotonic()))[-1][1]
        pulses: list[Pulse] = []
        for step, speed in enumerate(nominal, 1):
            expected = speed * max(pulses[-1].speed / nominal[step - 2] if pulses else 1.0, 1.0)
            seconds, way = SHORTEST + expected / BRISK, 1 if position < (low + high) / 2 else -1
            if HEADROOM * expected * seconds > max(position - low, high - position):
                break
            pulse, position = await self._pulse(axis, way * step, seconds, position)
            if pulse.speed < 0:
                raise StreamerError(
                    f"head {self.head.name}: its {AXES[axis]} reads backwards; "
                    f"reverse {AXES[axis]}_sign in its profile"
                )
            pulses.append(pulse)
        if not pulses or not pulses[-1].speed:
            raise StreamerError(
                f"head {self.head.name}: its {AXES[axis]} did not move "
                f"({self.link.problem or 'are its limits too narrow?'})"
            )
        return pulses

    async def _pulse(
        self, axis: int, step: int, seconds: float, start: float
    ) -> tuple[Pulse, float]:
        pan, tilt, zoom = (step * (axis == index) for index in range(len(AXES)))
        began = time.monotonic()
        self.link.want((pan, tilt, zoom))
        await asyncio.sleep(seconds)
        ended = time.monotonic()
        self.link.want(STOP)
        times, positions = np.transpose([(began, start), *await self._settle(axis, ended)])
        covered = (positions - start) * np.sign(step)
        half_way = np.interp(covered[-1] / 2, np.maximum.accumulate(covered), times)
        pulse = Pulse(float(covered[-1] / (ended - began)), float(half_way - (began + ended) / 2))
        return pulse, float(positions[-1])

    async def _settle(self, axis: int, stopped: float) -> list[tuple[float, float]]:
        """Every report until the axis has come to rest."""
        samples: list[tuple[float, float]] = []
        # The stop may not bite until the delay has passed.
        moved = stopped + self.head.delay
        while not samples or samples[-1][0] < moved + REST:
            state = await next_state(self.head, self.link, self.states)
            position = (state.pan, state.tilt, self.profile.travel(state.zoom))[axis]
            if samples and abs(position - samples[-1][1]) > 0.005:
                moved = max(moved, state.time)
            if state.time > stopped + LONGEST:
                raise StreamerError(
                    f"head {self.head.name} keeps moving: is someone else steering?"
                )
            samples.append((state.time, position))
        return samples
