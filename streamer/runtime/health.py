"""Counts what flows through the hub, and says what is wrong."""

import logging
from collections import deque

from streamer.bus.envelope import Envelope
from streamer.messages.system import Health, Status, StreamHealth
from streamer.runtime.guard import Trouble

# Seconds of silence after which a stream counts as dead. A feed may rest through a set break.
DEAD_AFTER = {"frame": 2.0, "jpeg": 2.0, "markers": 2.0, "ball": 180.0}
LATENCY_SAMPLES = 200
MAX_ROWS = 256

log = logging.getLogger(__name__)


class Meter:
    def __init__(self, now: float) -> None:
        self.count = self.dropped = self._counted = 0
        self.last = self._since = now
        self.replay = False
        self.lost, self.malformed = Trouble(), Trouble()
        self.latencies: deque[float] = deque(maxlen=LATENCY_SAMPLES)

    def row(self, topic: str, source: str, now: float) -> StreamHealth:
        rate = (self.count - self._counted) / max(now - self._since, 0.5)
        self._counted, self._since = self.count, now
        latencies = sorted(self.latencies) or [0.0]
        return StreamHealth(
            topic=topic,
            source=source,
            rate=rate,
            age=now - self.last,
            count=self.count,
            dropped=self.dropped + self.lost.count,
            malformed=self.malformed.count,
            latency_p50=latencies[len(latencies) // 2],
            latency_p99=latencies[int(len(latencies) * 0.99)],
            dead=bool(self.count) and now - self.last > DEAD_AFTER.get(topic, float("inf")),
        )


class Monitor:
    def __init__(self, court: str) -> None:
        self._court = court
        self._meters: dict[tuple[str, str], Meter] = {}
        self._now = 0.0

    def passed(self, envelope: Envelope, now: float) -> None:
        self._now = now
        meter = self._meter(envelope.message.stream.topic, envelope.message.key)
        meter.count += 1
        meter.last, meter.replay = now, envelope.via.replay
        if envelope.via.received:
            meter.latencies.append(now - envelope.via.received)

    def dropped(self, envelope: Envelope, count: int = 1) -> None:
        stream = envelope.message.stream
        if stream.latest and stream.role == "internal":
            return
        meter = self._meter(stream.topic, envelope.message.key)
        if stream.latest:
            meter.dropped += count
        else:
            meter.lost.note("events were lost", count)
            log.warning("lost %d %s events", count, stream.topic)

    def malformed(self, topic: str, cause: str) -> None:
        self._meter(topic, "").malformed.note(f"skipped a malformed message: {cause}")
        log.warning("skipped a malformed %s message: %s", topic, cause)

    def health(self, now: float, workers: dict[str, Status]) -> Health:
        self._now = now
        problems = [f"{name}: {s.problem}" for name, s in workers.items() if s.problem]
        rows = []
        for (topic, source), meter in sorted(self._meters.items()):
            row = meter.row(topic, source, now)
            if row.dead and meter.replay:
                del self._meters[topic, source]
                continue
            rows.append(row)
            silence = f"silent for {row.age:.0f} s" if row.dead else None
            label = f"{topic} from {source}" if source else topic
            for problem in (silence, meter.lost.recent(now), meter.malformed.recent(now)):
                if problem:
                    problems.append(f"{label}: {problem}")
        return Health(
            time=now,
            court=self._court,
            ready=True,
            problems=problems,
            streams=rows,
            workers=workers,
        )

    def _meter(self, topic: str, source: str) -> Meter:
        if meter := self._meters.get((topic, source)):
            return meter
        if len(self._meters) >= MAX_ROWS:
            del self._meters[min(self._meters, key=lambda key: self._meters[key].last)]
        return self._meters.setdefault((topic, source), Meter(self._now))
