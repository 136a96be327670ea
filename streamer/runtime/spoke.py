"""Any process but the hub. All that it hears and says goes through the hub."""

import asyncio
from collections.abc import Collection, Sequence

from streamer.bus import wire
from streamer.bus.clock import Timeline
from streamer.bus.envelope import Envelope
from streamer.bus.inbox import Subscription
from streamer.bus.link import FOREIGN, SpokeLink
from streamer.config import Config
from streamer.messages.base import Message
from streamer.messages.system import Status
from streamer.runtime.guard import Trouble
from streamer.runtime.node import FULL, Node

HELLO_SECONDS = 0.5


class Spoke(Node):
    def __init__(self, config: Config, names: Sequence[str], timeline: Timeline, name: str) -> None:
        super().__init__(config, names, timeline)
        self._name = name
        self._link = SpokeLink(config.zeromq, name, timeline)
        self._behind = Trouble()
        self._greeting = False

    async def open(self, local_spokes: Collection[str]) -> None:
        self.watch(self._link.socket)
        self._greeting = True

    async def run(self) -> None:
        while True:
            self._say_hello()
            await asyncio.sleep(HELLO_SECONDS)

    async def close(self) -> None:
        """Let the hub's last words reach the services."""
        await asyncio.sleep(0.05)

    def subscribe(self, subscription: Subscription, types: set[type[Message]]) -> None:
        super().subscribe(subscription, types)
        if self._greeting:
            self._say_hello()

    def publish(self, envelope: Envelope) -> None:
        if not self._link.send(envelope.message.stream.topic, wire.encode(envelope)):
            self.dropped(envelope)
        self.wake()

    def forward(self, topic: str, pieces: Sequence[wire.Part]) -> bool:
        self.wake()
        return self._link.send(FOREIGN + topic, pieces)

    def dropped(self, envelope: Envelope) -> None:
        stream = envelope.message.stream
        if not stream.latest or stream.role == "input":
            self._behind.note(f"fell behind, and dropped {stream.topic}")

    def read_sockets(self) -> None:
        for _ in range(FULL):
            if not (envelope := self._link.receive()):
                return
            self.offer(envelope)
            taken = any(type(envelope.message) in worker.inputs for worker in self.workers)
            if taken and not self.take(envelope):
                break
        self.wake()

    def process(self, envelope: Envelope) -> None:
        for worker in self.workers:
            if type(envelope.message) in worker.inputs and worker.name != envelope.by:
                for output in worker.handle(envelope):
                    self.publish(Envelope(output, envelope.via, worker.name))

    def _say_hello(self) -> None:
        types = set(self.subscriptions).union(*(worker.inputs for worker in self.workers))
        workers = self.statuses()
        if count := self._behind.count:
            problem = self._behind.recent(self.timeline.now())
            workers[f"process {self._name}"] = Status(problem, {"dropped": count})
        self._link.say_hello({kind.stream.topic for kind in types}, workers)
        self.wake()
