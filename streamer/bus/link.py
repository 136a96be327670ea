"""How a service's processes talk: each spoke has one connection, to the hub."""

import logging
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Sequence

import msgspec
import zmq

from streamer.bus import wire
from streamer.bus.clock import Timeline
from streamer.bus.envelope import Envelope
from streamer.bus.inbox import MAX_EVENTS
from streamer.bus.settings import ZeroMqSettings
from streamer.bus.zeromq import Sender, open_socket, receive
from streamer.errors import StreamerError
from streamer.messages.system import Status

HELLO = "?"
# Marks the topic of a message from outside, which the hub must check and map onto the timeline.
FOREIGN = "!"

log = logging.getLogger(__name__)


class Hello(msgspec.Struct):
    """A spoke repeats this, so a hub that has restarted soon knows it again."""

    life: str
    time: float
    topics: set[str]
    workers: dict[str, Status]


class Peer:
    def __init__(self, socket: zmq.Socket) -> None:
        self.sender = Sender(socket)
        self.hello = Hello("", 0.0, set(), {})
        self.heard = 0.0
        # Events wait here while the spoke restarts.
        self.backlog: deque[Envelope] = deque()


class HubLink:
    def __init__(
        self, settings: ZeroMqSettings, timeline: Timeline, on_drop: Callable[[Envelope], None]
    ) -> None:
        self.socket = open_socket(
            zmq.ROUTER,
            settings.link or "",
            listen=True,
            keys=settings.keys,
            router_mandatory=1,
            router_handover=1,
            linger=1000,
        )
        self.peers: dict[str, Peer] = {}
        self.wanted: set[str] = set()
        self._timeline = timeline
        self._on_drop = on_drop

    def send(self, envelope: Envelope) -> None:
        stream = envelope.message.stream
        parts = wire.encode(envelope)
        for name, peer in self.peers.items():
            if stream.topic not in peer.hello.topics:
                continue
            if peer.backlog or not peer.sender.send([name.encode(), stream.topic.encode(), *parts]):
                if stream.latest or len(peer.backlog) >= MAX_EVENTS:
                    self._on_drop(envelope)
                else:
                    peer.backlog.append(envelope)

    def receive(self, kept: Iterable[Envelope]) -> tuple[str, list[memoryview]] | None:
        """The next topic and its pieces, having answered any hellos before it."""
        while parts := receive(self.socket):
            try:
                name, topic, *pieces = parts
                if (text := str(topic, "utf-8")) != HELLO:
                    return text, pieces
                hello = msgspec.msgpack.decode(b"".join(pieces), type=Hello)
                self._greet(str(name, "utf-8"), hello, kept)
            except (ValueError, msgspec.DecodeError) as error:
                log.warning("skipped a message on the link between processes: %s", error)
        return None

    def _greet(self, name: str, hello: Hello, kept: Iterable[Envelope]) -> None:
        peer = self.peers.setdefault(name, Peer(self.socket))
        known = peer.hello.topics if hello.life == peer.hello.life else set()
        peer.hello, peer.heard = hello, self._timeline.now()
        self.wanted = set().union(*(other.hello.topics for other in self.peers.values()))
        news = hello.topics - known
        state = [envelope.again() for envelope in kept if envelope.message.stream.topic in news]
        peer.backlog.extendleft(reversed(state))
        times = msgspec.msgpack.encode((hello.time, peer.heard))
        peer.sender.send([name.encode(), HELLO.encode(), times])
        while peer.backlog:
            envelope = peer.backlog[0]
            topic = envelope.message.stream.topic.encode()
            if not peer.sender.send([name.encode(), topic, *wire.encode(envelope)]):
                break
            peer.backlog.popleft()


class SpokeLink:
    def __init__(self, settings: ZeroMqSettings, name: str, timeline: Timeline) -> None:
        self.socket = open_socket(
            zmq.DEALER,
            settings.link or "",
            listen=False,
            keys=settings.keys,
            routing_id=name.encode(),
            reconnect_ivl=25,
        )
        self._sender = Sender(self.socket)
        self._timeline = timeline
        self._life = uuid.uuid4().hex

    def send(self, topic: str, pieces: Sequence[wire.Part]) -> bool:
        return self._sender.send([topic.encode(), *pieces])

    def say_hello(self, topics: set[str], workers: dict[str, Status]) -> None:
        hello = Hello(self._life, self._timeline.now(), topics, workers)
        self.send(HELLO, [msgspec.msgpack.encode(hello)])

    def receive(self) -> Envelope | None:
        while parts := receive(self.socket):
            topic = str(parts[0], "utf-8")
            if topic == HELLO:
                self._set_clock(*msgspec.msgpack.decode(parts[1]))
                continue
            try:
                return wire.decode(topic, parts[1:], trusted=True)
            except StreamerError as error:
                log.error("skipped a %s message from the hub: %s", topic, error)
        return None

    def _set_clock(self, asked: float, hub_time: float) -> None:
        """On another host, the timeline follows the hub's."""
        now = self._timeline.now()
        if not asked <= hub_time <= now and 0 <= now - asked < 0.05:
            self._timeline.epoch += hub_time - (asked + now) / 2
