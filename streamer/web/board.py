"""The latest message on each stream, and a bounded queue for each client."""

import asyncio
from collections.abc import AsyncIterator, Callable, Hashable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TypeVar, cast

from streamer.bus.wire import to_json
from streamer.messages.base import Message
from streamer.messages.table import STREAMS, topics

# The streams that the overlay draws, and all that a client may ask for.
ON_AIR = (
    *("ball", "lineup", "score", "rally_end", "track", "view", "graphics"),
    *("forecast", "flight", "tendencies", "stroke", "serve"),
)
_FOR_THE_CONSOLE = (
    *("preview", "calibration", "skeleton"),
    *("head_view", "aiming", "replay_state", "truth"),
)
WATCHED = tuple(dict.fromkeys((*ON_AIR, *topics("output"), *_FOR_THE_CONSOLE)))
# Cameras, heads or players remembered for each stream.
MAX_KEYS = 32
MAX_WAITING = 2000

M = TypeVar("M", bound=Message)


class Client:
    """What waits for one subscriber. A newer pose replaces an older one, and events queue up."""

    def __init__(self, wanted: frozenset[str]) -> None:
        self.wanted = wanted
        self.overflowed = asyncio.Event()
        self._waiting: dict[Hashable, bytes] = {}
        self._ready = asyncio.Event()

    def offer(self, slot: Hashable, text: bytes) -> None:
        self._waiting.pop(slot, None)
        if len(self._waiting) >= MAX_WAITING:
            self.overflowed.set()
            return
        self._waiting[slot] = text
        self._ready.set()

    async def take(self) -> list[bytes]:
        await self._ready.wait()
        self._ready.clear()
        waiting, self._waiting = self._waiting, {}
        return list(waiting.values())


class Board:
    def __init__(self, now: Callable[[], float]) -> None:
        self.now = now
        self.clients: set[Client] = set()
        self._latest: dict[str, dict[str, Message]] = {topic: {} for topic in STREAMS}
        self._serial = count()

    async def follow(self, messages: AsyncIterator[Message]) -> None:
        async for message in messages:
            self.add(message)

    def add(self, message: Message) -> None:
        topic = message.stream.topic
        latest = self._latest[topic]
        latest.pop(message.key, None)
        latest[message.key] = message
        if len(latest) > MAX_KEYS:
            del latest[next(iter(latest))]
        if listeners := [client for client in self.clients if topic in client.wanted]:
            slot = (topic, message.key) if _is_pose(message) else next(self._serial)
            text = to_json(message)
            for client in listeners:
                client.offer(slot, text)

    def all(self, kind: type[M]) -> dict[str, M]:
        """By key, oldest first."""
        return cast(dict[str, M], self._latest[kind.stream.topic])

    def newest(self, kind: type[M], within: float = float("inf")) -> M | None:
        message = next(reversed(self.all(kind).values()), None)
        return message if message and self.age(message) <= within else None

    def age(self, message: Message) -> float:
        return max(0.0, self.now() - message.time)

    def state(self, wanted: frozenset[str]) -> list[bytes]:
        """Oldest first, each with its `age` in seconds."""
        held = [message for topic in sorted(wanted) for message in self._latest[topic].values()]
        held.sort(key=lambda message: message.time)
        return [to_json(message, age=round(self.age(message), 3)) for message in held]

    @contextmanager
    def client(self, wanted: frozenset[str]) -> Iterator[Client]:
        """A subscriber that starts with the present state."""
        client = Client(wanted)
        for text in self.state(wanted):
            client.offer(next(self._serial), text)
        self.clients.add(client)
        try:
            yield client
        finally:
            self.clients.discard(client)


def _is_pose(message: Message) -> bool:
    if message.stream.topic == "ball":
        return getattr(message, "mark", None) is None
    return message.stream.latest is not None
