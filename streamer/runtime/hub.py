"""The process that steers. It owns the public sockets, and puts every message in one order."""

import asyncio
import logging
import math
from collections import Counter
from collections.abc import Collection, Sequence

import msgspec
import zmq

from streamer.bus import wire
from streamer.bus.clock import Timeline
from streamer.bus.envelope import Envelope, Via
from streamer.bus.link import FOREIGN, HubLink
from streamer.bus.outlet import Outlet
from streamer.bus.zeromq import open_socket, receive
from streamer.config import Config, to_plain
from streamer.errors import StreamerError
from streamer.messages.system import Session, Status, Tick
from streamer.messages.table import STREAMS, topics
from streamer.runtime.edge import Edge
from streamer.runtime.health import Monitor
from streamer.runtime.node import FULL, Node
from streamer.runtime.placement import placement
from streamer.runtime.processors import model_ids
from streamer.runtime.router import Router
from streamer.storage import state

# How long to wait for this host's other processes before starting without them.
GATHER_SECONDS = 20.0
SILENT_SECONDS = 3.0

log = logging.getLogger(__name__)


class Hub(Node):
    def __init__(self, config: Config, names: Sequence[str], timeline: Timeline) -> None:
        super().__init__(config, names, timeline)
        self.is_open = False
        self._spokes = {name for name, workers in placement(config).items() if workers != names}
        self._monitor = Monitor(config.court)
        self._edge = Edge(config, self._monitor)
        self._router = Router(self.workers, self._observe)
        settings = config.zeromq
        self._inlet = open_socket(zmq.SUB, settings.inputs, listen=True, keys=settings.keys)
        elsewhere = {topic for topic in topics("output") if not config.carries(topic, "zeromq")}
        self._outlet = Outlet(settings, config.court, STREAMS.keys() - elsewhere)
        self._link = HubLink(settings, timeline, self.dropped)
        self._for_spokes: list[Envelope] = []
        self._sequences: Counter[str] = Counter()
        self._tick_timer: asyncio.TimerHandle | None = None
        self._tick_due = math.inf

    async def open(self, local_spokes: Collection[str]) -> None:
        """Take input only once the spokes listen, so that they miss no first message."""
        for socket in (self._link.socket, self._outlet.socket, self._inlet):
            self.watch(socket)
        deadline = self.timeline.now() + GATHER_SECONDS
        while set(local_spokes) - self._link.peers.keys() and self.timeline.now() < deadline:
            await asyncio.sleep(0.01)
        now = self.timeline.now()
        session = Session(time=now, config=to_plain(self.config), models=model_ids(self.workers))
        self.process(Envelope(session, by="hub"))
        for message in state.load(self.config.state):
            self.process(Envelope(msgspec.structs.replace(message, time=now), restored=True))
        self.is_open = True
        self._inlet.subscribe(b"")
        self.wake()

    async def run(self) -> None:
        while True:
            now = self.timeline.now()
            workers = self.statuses()
            for name in self._spokes:
                peer = self._link.peers.get(name)
                if peer and now - peer.heard < SILENT_SECONDS:
                    workers |= peer.hello.workers
                else:
                    workers[f"process {name}"] = Status("is not running, or does not answer")
            self.publish(Envelope(self._monitor.health(now, workers), by="hub"))
            await asyncio.sleep(1)

    async def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self.read_sockets()
            while self.inbox:
                self.process(self.inbox.get())
            self._router.finish(Via())
            self._flush()

    def publish(self, envelope: Envelope) -> None:
        self.inbox.put(envelope)
        self.wake()

    def forward(self, topic: str, pieces: Sequence[wire.Part]) -> bool:
        self.take(self._edge.admit(topic, pieces, self.timeline.now()))
        self.wake()
        return True

    def dropped(self, envelope: Envelope) -> None:
        self._monitor.dropped(envelope)

    def read_sockets(self) -> None:
        # The counts bound the time spent here under a flood.
        for _ in range(FULL):
            if not (parts := receive(self._inlet)):
                break
            if not self.take(self._edge.from_zeromq(parts, self.timeline.now())):
                break
        else:
            self.wake()
        for _ in range(FULL):
            if not (found := self._link.receive(self.kept.values())):
                break
            if not self.take(self._from_spoke(*found)):
                break
        else:
            self.wake()
        self._outlet.greet(self.kept.values())

    def process(self, envelope: Envelope) -> None:
        if isinstance(envelope.message, Tick):
            self._router.tick(self.timeline.now(), Via())
        else:
            self._router.dispatch(envelope)
        if envelope.message.stream.role == "input" and not envelope.restored:
            self._monitor.passed(envelope, self.timeline.now())
        self._flush()
        self._plan_tick()

    def _from_spoke(self, topic: str, pieces: list[memoryview]) -> Envelope | None:
        if topic.startswith(FOREIGN):
            return self._edge.admit(topic[1:], pieces, self.timeline.now())
        try:
            return wire.decode(topic, pieces, trusted=True)
        except StreamerError as error:
            self._monitor.malformed(topic[:60], str(error))
            return None

    def _observe(self, envelope: Envelope) -> None:
        stream = envelope.message.stream
        envelope.seq = self._sequences[stream.topic]
        self._sequences[stream.topic] += 1
        if not self._outlet.send(envelope):
            self.dropped(envelope)
        if stream.role == "output":
            self._monitor.passed(envelope, self.timeline.now())
        self.offer(envelope)
        if stream.topic in self._link.wanted:
            self._for_spokes.append(envelope)

    def _flush(self) -> None:
        """Spokes hear only when the processors are done: waking one may cost us the core."""
        waiting, self._for_spokes = self._for_spokes, []
        for envelope in waiting:
            self._link.send(envelope)

    def _plan_tick(self) -> None:
        due = self._router.next_tick()
        if due != self._tick_due:
            if self._tick_timer:
                self._tick_timer.cancel()
            self._tick_due = due
            wait = max(0.0, due - self.timeline.now())
            self._tick_timer = self._loop.call_later(wait, self.publish, Envelope(Tick(time=0.0)))
