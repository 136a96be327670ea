"""Where messages from outside come in: checked, counted and mapped onto the timeline."""

from collections.abc import Collection, Sequence

from streamer.bus import wire
from streamer.bus.clock import SenderClock
from streamer.bus.envelope import Envelope, Via
from streamer.bus.settings import SourceSettings
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.table import STREAMS, topics
from streamer.messages.tracking import Ball
from streamer.runtime.health import Monitor

# Per topic. A source that has been silent this long gives up its place.
MAX_SOURCES = 16
ABSENT_SECONDS = 10.0
MAX_CLOCKS = 256
MAX_GAP = 1_000_000
# Another tracker may stand in for ours, and the simulated match shows its truth.
ACCEPTED = frozenset((*topics("input", "control"), "track", "truth"))
_USUAL = SourceSettings()


class Edge:
    def __init__(
        self, config: Config, monitor: Monitor, accepted: Collection[str] = ACCEPTED
    ) -> None:
        self._config = config
        self._monitor = monitor
        self._prefix = wire.prefix(config.court)
        self._by_zeromq = {
            (self._prefix + topic).encode(): topic
            for topic in ACCEPTED
            if config.carries(topic, "zeromq")
        }
        self._clocks: dict[tuple[str, str], SenderClock] = {}
        # Each source's last sequence number and arrival, by topic.
        self._sources: dict[str, dict[str, tuple[int | None, float]]] = {t: {} for t in accepted}

    def from_zeromq(self, parts: Sequence[memoryview], now: float) -> Envelope | None:
        name = bytes(parts[0][:200])
        if topic := self._by_zeromq.get(name):
            return self.admit(topic, parts[1:], now)
        cause = f"{name!r} is not an input that this service takes by ZeroMQ under {self._prefix}"
        self._monitor.malformed("unknown", cause)
        return None

    def admit(self, topic: str, pieces: Sequence[wire.Part], now: float) -> Envelope | None:
        try:
            if topic not in ACCEPTED:
                raise StreamerError(f"{topic[:60]!r} is not an input")
            return self.mapped(wire.decode(topic, pieces), now)
        except StreamerError as error:
            self._monitor.malformed(topic if topic in STREAMS else "unknown", str(error))
            return None

    def mapped(self, envelope: Envelope, now: float) -> Envelope:
        message, via = envelope.message, envelope.via
        restarted = self._count(envelope, now)
        settings = self._config.sources.get(message.source, _USUAL)
        if message.stream.role == "control":
            offset, lead = now - message.time, 0.0
        elif settings.shared_clock and not via.replay:
            offset, lead = -settings.delay, 0.0
        else:
            # Unless a sender says otherwise, only a source's topics of one subject share a clock.
            key = (via.sender, "") if via.sender else (message.source, type(message).__module__)
            if restarted or key not in self._clocks:
                self._clocks[key] = SenderClock(message.time, now)
                if len(self._clocks) > MAX_CLOCKS:
                    del self._clocks[next(iter(self._clocks))]
            offset, lead = self._clocks[key].map(message.time, now, via.replay or via.lossless)
            offset -= settings.delay
        if isinstance(message, Ball) and message.stamp is None:
            message.stamp = message.time
        via = Via(
            sender=via.sender if via.replay else "",
            cause=message.stream.topic,
            sent=message.time,
            received=now,
            lead=lead,
            replay=via.replay,
            lossless=via.lossless,
        )
        return Envelope(message.shifted(offset), via)

    def _count(self, envelope: Envelope, now: float) -> bool:
        """Count a gap in the source's sequence, and say whether it has begun again."""
        message, seq = envelope.message, envelope.seq
        sources = self._sources[message.stream.topic]
        if message.source not in sources and len(sources) >= MAX_SOURCES:
            quietest = min(sources, key=lambda source: sources[source][1])
            if now - sources[quietest][1] < ABSENT_SECONDS:
                raise StreamerError(f"a topic may have at most {MAX_SOURCES} sources at once")
            del sources[quietest]
        last, _ = sources.get(message.source, (None, now))
        if seq is None or last is None:
            sources[message.source] = seq, now
            return False
        if 1 < seq - last < MAX_GAP:
            self._monitor.dropped(envelope, seq - last - 1)
        # A step back is a late or repeated message. A return to the start, or a leap, is a restart.
        restarted = (seq < last and seq <= 1) or not -100 <= seq - last < MAX_GAP
        sources[message.source] = (seq if restarted else max(seq, last)), now
        return restarted and not envelope.via.sender
