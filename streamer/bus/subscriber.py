"""Hears a running service, as an outside subscriber would."""

import logging
from collections.abc import Collection, Iterator
from typing import Self

import zmq

from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.bus.zeromq import open_socket, receive
from streamer.config import Config
from streamer.errors import StreamerError

log = logging.getLogger(__name__)


class Subscriber:
    def __init__(self, config: Config, topics: Collection[str], listen: str | None = None) -> None:
        """With `listen`, there is no service: publishers connect to that address."""
        address = listen or config.zeromq.outputs
        self._socket = open_socket(zmq.SUB, address, listen=bool(listen), keys=config.zeromq.keys)
        self._topics = {(wire.prefix(config.court) + topic).encode(): topic for topic in topics}
        # A publisher starts at our first subscription, so there it must cover every topic.
        for name in [wire.prefix(config.court).encode()] if listen else self._topics:
            self._socket.subscribe(name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._socket.close()

    def poll(self, seconds: float = 0.0, most: int = 1000) -> Iterator[Envelope]:
        """What has come, having waited up to `seconds` for the first."""
        if seconds:
            self._socket.poll(round(seconds * 1000))
        for _ in range(most):
            if not (parts := receive(self._socket)):
                return
            if topic := self._topics.get(bytes(parts[0])):
                try:
                    yield wire.decode(topic, parts[1:], trusted=topic == "memories")
                except StreamerError as error:
                    log.warning("skipped a malformed %s message: %s", topic, error)
