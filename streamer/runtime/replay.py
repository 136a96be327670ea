"""Publishes messages at their own pace, or any other, and obeys the console's pause and seek."""

import asyncio
import math
import time
from collections.abc import Callable, Iterable, Iterator

from streamer.bus.publisher import Publisher
from streamer.bus.subscriber import Subscriber
from streamer.messages.base import Message
from streamer.messages.system import ReplayCommand, ReplayState

ANNOUNCE_SECONDS = 0.5
POLL_SECONDS = 0.05


class Replay:
    def __init__(
        self,
        read_from: Callable[[float], Iterable[Message]],
        publisher: Publisher,
        speed: float = 1.0,
        console: Subscriber | None = None,
        duration: float | None = None,
    ) -> None:
        """`read_from` gives the messages from an offset. `speed` may be infinite."""
        self._read_from = read_from
        self._publisher = publisher
        self._speed = speed
        self._console = console
        self._duration = duration
        self._paused = False
        self._seek: float | None = None
        self._announced = self._polled = -math.inf
        self._set_position(0.0)

    async def play(self, offset: float = 0.0) -> int:
        """Return the number of messages sent."""
        sent = 0
        self._seek = offset
        while self._seek is not None:
            offset, self._seek = self._seek, None
            self._publisher.restart_clock()
            for number, message in enumerate(self._read_from(offset)):
                if number == 0:
                    await self._publisher.connect([message.stream.topic])
                    self._set_position(offset)
                await self._wait_until(message.time)
                if self._seek is not None:
                    break
                await self._publisher.send(message)
                sent += 1
        return sent

    def _position(self) -> float:
        if self._paused or math.isinf(self._speed):
            return self._mark
        return self._mark + (time.monotonic() - self._marked_at) * self._speed

    def _set_position(self, position: float) -> None:
        self._mark, self._marked_at = position, time.monotonic()

    async def _wait_until(self, moment: float) -> None:
        while True:
            if time.monotonic() - self._polled >= POLL_SECONDS:
                self._polled = time.monotonic()
                await self._attend_console()
                await asyncio.sleep(0)
            wait = POLL_SECONDS if self._paused else (moment - self._position()) / self._speed
            if self._seek is not None:
                return
            if wait <= 0:
                break
            await asyncio.sleep(min(wait, POLL_SECONDS))
        # After a stall, carry on from here rather than in a burst.
        if wait < -1 or math.isinf(self._speed):
            self._set_position(moment)

    async def _attend_console(self) -> None:
        if not self._console:
            return
        for envelope in self._console.poll():
            if isinstance(command := envelope.message, ReplayCommand):
                self._set_position(self._position())
                self._speed = command.speed or self._speed
                self._paused = self._paused if command.paused is None else command.paused
                self._seek = self._seek if command.seek is None else max(0.0, command.seek)
                self._announced = -math.inf
        if self._polled - self._announced >= ANNOUNCE_SECONDS:
            self._announced = self._polled
            position = self._position() if self._seek is None else self._seek
            state = ReplayState(
                time=position,
                position=position,
                duration=self._duration,
                speed=min(self._speed, 1000.0),
                paused=self._paused,
            )
            await self._publisher.send(state)


def skipped_to(messages: Iterable[Message], offset: float) -> Iterator[Message]:
    """The messages from an offset, led by the kept ones that still hold there."""
    kept: dict[tuple[str, str], Message] = {}
    for message in (remaining := iter(messages)):
        if message.time >= offset:
            yield from (old.shifted(offset - old.time) for old in kept.values())
            yield message
            yield from remaining
        elif message.stream.kept:
            kept[message.stream.topic, message.key] = message
