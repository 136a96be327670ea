"""The worker loop: one process's processors and services, on one asyncio loop."""

import asyncio
import logging
from collections.abc import Sequence

import zmq

from streamer.bus import wire
from streamer.bus.clock import Timeline
from streamer.bus.envelope import Envelope
from streamer.bus.inbox import Inbox, Subscription
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.system import Session, Status
from streamer.messages.video import Frame, Jpeg
from streamer.runtime.guard import GuardedWorker
from streamer.runtime.placement import ServiceRecipe
from streamer.runtime.port import NodePort
from streamer.runtime.processors import PROCESSORS

# With this many waiting, sockets are left unread, and their senders slow down.
FULL = 512
RETRY_SECONDS = 1.0

log = logging.getLogger(__name__)


class Node:
    """What the hub and the spokes share. Processors are called directly, between socket reads."""

    def __init__(self, config: Config, names: Sequence[str], timeline: Timeline) -> None:
        self.config = config
        self.timeline = timeline
        self.workers = [GuardedWorker(name, config) for name in PROCESSORS if name in names]
        self.inbox = Inbox(self.dropped)
        self.kept: dict[tuple[str, str], Envelope] = {}
        self.ports: dict[str, NodePort] = {}
        self.subscriptions: dict[type[Message], list[Subscription]] = {}
        self.is_open = True
        self._loop = asyncio.get_running_loop()
        self._woken = False

    def publish(self, envelope: Envelope) -> None:
        raise NotImplementedError

    def forward(self, topic: str, pieces: Sequence[wire.Part]) -> bool:
        raise NotImplementedError

    def read_sockets(self) -> None:
        raise NotImplementedError

    def process(self, envelope: Envelope) -> None:
        raise NotImplementedError

    def dropped(self, envelope: Envelope) -> None:
        raise NotImplementedError

    def warm_up(self) -> None:
        for worker in self.workers:
            worker.start().warm_up()

    def subscribe(self, subscription: Subscription, types: set[type[Message]]) -> None:
        for kind in types:
            self.subscriptions.setdefault(kind, []).append(subscription)
        for envelope in self.kept.values():
            if type(envelope.message) in types:
                subscription.put(envelope.again())

    def unsubscribe(self, subscription: Subscription) -> None:
        for kind, readers in list(self.subscriptions.items()):
            readers[:] = [reader for reader in readers if reader is not subscription]
            if not readers:
                del self.subscriptions[kind]

    def offer(self, envelope: Envelope) -> None:
        """Give a message to this process's services."""
        message = envelope.message
        if (message.stream.kept and not envelope.via.replay) or isinstance(message, Session):
            self.kept[message.stream.topic, message.key] = envelope
        for subscription in self.subscriptions.get(type(message), ()):
            subscription.put(envelope)

    def take(self, envelope: Envelope | None) -> bool:
        """Queue a message for the processors, and say whether there is room for more."""
        if envelope:
            self.inbox.put(envelope)
            if envelope.via.lossless and isinstance(envelope.message, Frame | Jpeg):
                return False
        return len(self.inbox) < FULL

    def statuses(self) -> dict[str, Status]:
        now = self.timeline.now()
        processors = {worker.name: worker.status(now) for worker in self.workers}
        return processors | {name: port.status() for name, port in self.ports.items()}

    def watch(self, socket: zmq.Socket) -> None:
        self._loop.add_reader(socket.FD, self.pump)
        self.wake()

    def wake(self) -> None:
        if not self._woken:
            self._woken = True
            self._loop.call_soon(self.pump)

    def pump(self) -> None:
        """Read all that has come, and work through it as far as the next picture."""
        self._woken = False
        self.read_sockets()
        if not (self.inbox and self.is_open):
            return
        self.wake()
        while self.inbox:
            envelope = self.inbox.get()
            self.process(envelope)
            if not envelope.via.lossless and isinstance(envelope.message, Frame | Jpeg):
                # It took long enough for a newer one to have come.
                break

    async def serve(self, name: str, service: ServiceRecipe) -> None:
        """Run a service until it returns or is cancelled, and again whenever it fails."""
        port = self.ports[name] = NodePort(self, name)
        while True:
            try:
                return await service(port)
            except Exception as error:
                while isinstance(error, ExceptionGroup):
                    error = error.exceptions[0]
                expected = isinstance(error, StreamerError | OSError)
                log.error("%s: %s", name, error, exc_info=None if expected else error)
                port.trouble.note(str(error) if expected else f"failed: {error!r}")
            finally:
                port.unsubscribe()
            await asyncio.sleep(RETRY_SECONDS)
