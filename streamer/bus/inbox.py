"""The queue in front of a reader: every event, but only the latest frames and poses."""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import Self

from streamer.bus.envelope import Envelope

# A reader this far behind has stopped, and the oldest events give way.
MAX_EVENTS = 50_000


def stream_depth(envelope: Envelope) -> int | None:
    return None if envelope.via.lossless else envelope.message.stream.latest


class Inbox:
    def __init__(
        self,
        on_drop: Callable[[Envelope], None],
        depth: Callable[[Envelope], int | None] = stream_depth,
    ) -> None:
        self._on_drop = on_drop
        self._depth = depth
        self._lanes: dict[tuple[str, str] | None, deque[Envelope]] = {}
        # A newer message takes over the turn of the one it replaces, so no source starves.
        self._turns: deque[tuple[str, str] | None] = deque()

    def __len__(self) -> int:
        return len(self._turns)

    def put(self, envelope: Envelope) -> None:
        message = envelope.message
        depth = self._depth(envelope)
        key = (message.stream.topic, message.key) if depth else None
        lane = self._lanes.setdefault(key, deque())
        lane.append(envelope)
        if len(lane) > (depth or MAX_EVENTS):
            self._on_drop(lane.popleft())
        else:
            self._turns.append(key)

    def get(self) -> Envelope:
        key = self._turns.popleft()
        lane = self._lanes[key]
        if len(lane) == 1:
            del self._lanes[key]
        return lane.popleft()


class Subscription(Inbox):
    """An inbox that a service reads with `async for`."""

    def __init__(
        self,
        on_drop: Callable[[Envelope], None],
        depth: Callable[[Envelope], int | None] = stream_depth,
    ) -> None:
        super().__init__(on_drop, depth)
        self._arrived = asyncio.Event()

    def put(self, envelope: Envelope) -> None:
        super().put(envelope)
        self._arrived.set()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Envelope:
        if self:
            # A reader with a backlog must still let newer messages in.
            await asyncio.sleep(0)
        while not self:
            self._arrived.clear()
            await self._arrived.wait()
        return self.get()
