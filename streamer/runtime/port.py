"""A service's connection to the process that it runs in."""

from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from streamer.bus import wire
from streamer.bus.envelope import Envelope, Via
from streamer.bus.inbox import Subscription, stream_depth
from streamer.messages.base import Message
from streamer.messages.system import Status
from streamer.runtime.guard import Trouble

if TYPE_CHECKING:
    from streamer.runtime.node import Node


class NodePort:
    """`contracts.Port`, and a few calls more for services that handle whole envelopes."""

    def __init__(self, node: "Node", name: str) -> None:
        self._node = node
        self._name = name
        self._status = Status()
        self._subscriptions: list[Subscription] = []
        self.trouble = Trouble()

    def now(self) -> float:
        return self._node.timeline.now()

    def publish(self, message: Message, via: Via = Via()) -> None:  # noqa: B008
        self._node.publish(Envelope(message, via, self._name))

    def ingest(self, message: Message) -> None:
        self.forward(message.stream.topic, wire.encode(Envelope(message)))

    def forward(self, topic: str, pieces: Sequence[wire.Part]) -> None:
        """Pass on a message from outside as it came."""
        if not self._node.forward(topic, pieces):
            self.trouble.note(f"dropped {topic}, which the service was not taking")

    def subscribe(self, *types: type[Message], replays: bool = True) -> AsyncIterator[Message]:
        envelopes = self.envelopes(types)
        return (each.at_present() async for each in envelopes if replays or not each.via.replay)

    def envelopes(
        self, types: Iterable[type[Message]], depth: Callable[[Envelope], int | None] = stream_depth
    ) -> Subscription:
        subscription = Subscription(self._dropped, depth)
        self._subscriptions.append(subscription)
        self._node.subscribe(subscription, set(types))
        return subscription

    def unsubscribe(self) -> None:
        for subscription in self._subscriptions:
            self._node.unsubscribe(subscription)
        self._subscriptions.clear()

    def report(self, status: Status) -> None:
        self._status = status

    def status(self) -> Status:
        return Status(self._status.problem or self.trouble.recent(self.now()), self._status.facts)

    def _dropped(self, envelope: Envelope) -> None:
        stream = envelope.message.stream
        if not stream.latest or stream.role == "input":
            self.trouble.note(f"fell behind, and dropped {stream.topic}")
