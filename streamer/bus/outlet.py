"""The socket that users subscribe to."""

from collections.abc import Iterable

import zmq

from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.bus.settings import ZeroMqSettings
from streamer.bus.zeromq import Sender, open_socket, receive


class Outlet:
    """Encodes only the topics that someone has subscribed to."""

    def __init__(self, settings: ZeroMqSettings, court: str, topics: Iterable[str]) -> None:
        self.socket = open_socket(
            zmq.XPUB, settings.outputs, listen=True, keys=settings.keys, xpub_verbose=1, linger=500
        )
        self._sender = Sender(self.socket)
        self._names = {topic: (wire.prefix(court) + topic).encode() for topic in topics}
        self._prefixes: set[bytes] = set()
        self._wanted: set[str] = set()

    def send(self, envelope: Envelope) -> bool:
        topic = envelope.message.stream.topic
        if topic not in self._wanted:
            return True
        return self._sender.send([self._names[topic], *wire.encode(envelope)])

    def greet(self, kept: Iterable[Envelope]) -> None:
        """Note who has come and gone, and give newcomers the current state."""
        joined = []
        while parts := receive(self.socket):
            event, prefix = bytes(parts[0][:1]), bytes(parts[0][1:])
            if event == b"\x01":
                self._prefixes.add(prefix)
                joined.append(prefix)
            elif event == b"\x00":
                self._prefixes.discard(prefix)
            self._wanted = self._matching(self._prefixes)
        if joined:
            topics = self._matching(joined)
            for envelope in kept:
                if envelope.message.stream.topic in topics:
                    self.send(envelope.again())
            self.greet(kept)

    def _matching(self, prefixes: Iterable[bytes]) -> set[str]:
        starts = tuple(prefixes)
        return {topic for topic, name in self._names.items() if name.startswith(starts)}
