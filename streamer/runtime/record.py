"""Records from outside the service, through a subscription."""

import asyncio
import logging
import math
import time
from collections.abc import Callable

from streamer.bus.envelope import Envelope
from streamer.bus.subscriber import Subscriber
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.table import STREAMS
from streamer.runtime.edge import Edge
from streamer.runtime.health import Monitor
from streamer.storage.recording.writer import FLUSH_SECONDS, RecordingWriter

log = logging.getLogger(__name__)


async def record(
    subscriber: Subscriber, writer: RecordingWriter, seconds: float | None, unserved: Config | None
) -> None:
    """`unserved` is the config of a court whose publishers come straight to us."""
    write = _from_publishers(writer, unserved) if unserved else _FromService(writer).write
    end = time.monotonic() + (math.inf if seconds is None else seconds)
    try:
        while time.monotonic() < end:
            flush = min(end, time.monotonic() + FLUSH_SECONDS)
            while time.monotonic() < flush:
                for envelope in subscriber.poll(0.05, most=20):
                    write(envelope)
                await asyncio.sleep(0)
            writer.flush()
    finally:
        for envelope in subscriber.poll():
            write(envelope)


def _from_publishers(writer: RecordingWriter, config: Config) -> Callable[[Envelope], None]:
    edge = Edge(config, Monitor(config.court), accepted=STREAMS)

    def write(envelope: Envelope) -> None:
        try:
            writer.write(edge.mapped(envelope, now := time.time()), now)
        except StreamerError as error:
            log.warning("skipped a %s message: %s", envelope.message.stream.topic, error)

    return write


class _FromService:
    """Keeps the service's time, which on another host may not be ours."""

    def __init__(self, writer: RecordingWriter) -> None:
        self._writer = writer
        self._kept: list[Envelope] = []
        self._next: dict[str, int] = {}

    def write(self, envelope: Envelope) -> None:
        if envelope.restored:
            self._kept.append(envelope)
            return
        now = envelope.via.received or envelope.at_present().time
        for earlier in self._kept:
            self._writer.write(earlier, now)
        self._kept.clear()
        self._writer.write(envelope, now)
        topic, seq = envelope.message.stream.topic, envelope.seq or 0
        if (lost := seq - self._next.get(topic, seq)) > 0:
            log.warning("fell behind, and lost %d %s messages", lost, topic)
        self._next[topic] = seq + 1
