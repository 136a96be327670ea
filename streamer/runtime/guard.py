"""A processor in live running, where neither bad input nor a bug may stop the stream."""

import logging
from collections import deque
from collections.abc import Iterable, Iterator

from streamer.bus.envelope import Envelope
from streamer.config import Config
from streamer.contracts import Processor
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.system import Status
from streamer.runtime.processors import PROCESSORS
from streamer.runtime.router import Worker

# Seconds between rebuilds of a processor that keeps failing.
REBUILD_PAUSE = 2.0
TROUBLE_SECONDS = 10.0

log = logging.getLogger(__name__)


class Trouble:
    """Counts something that goes wrong, and names it in `health` for a while."""

    def __init__(self) -> None:
        self.count = 0
        self._cause = ""
        self._seen = 0
        self._since = 0.0

    def note(self, cause: str, count: int = 1) -> None:
        self.count += count
        self._cause = cause

    def recent(self, now: float) -> str | None:
        if self.count > self._seen:
            self._seen, self._since = self.count, now
        return self._cause if self.count and now - self._since < TROUBLE_SECONDS else None


class GuardedWorker(Worker):
    """A replay is given to a second processor, so that it leaves no trace in the live one."""

    def __init__(self, name: str, config: Config) -> None:
        super().__init__(name, PROCESSORS[name].builder(config))
        self._steers = name == "steering"
        self._real_heads = any(head.is_real for head in config.heads)
        self._instances: dict[bool, Processor] = {}
        self._kept: dict[tuple[bool, str, str], Envelope] = {}
        self._replays: deque[str] = deque(maxlen=16)
        # The operator's orders reach a rehearsal with its next message, so its answers stay in it.
        self._orders: dict[tuple[str, str], Envelope] = {}
        self._rebuilt = float("-inf")
        self._refused, self._failed = Trouble(), Trouble()

    def start(self) -> Processor:
        self._instances[False] = processor = super().start()
        return processor

    def handle(self, envelope: Envelope) -> Iterator[Message]:
        rehearsal = envelope.via.replay
        if rehearsal and self._steers:
            if self._real_heads:
                return
            rehearsal = False
        if rehearsal and (sender := envelope.via.sender) and sender not in self._replays:
            # A replay that starts or seeks would otherwise seem to repeat what is known.
            self._replays.append(sender)
            self._instances.pop(True, None)
            self._kept = {key: kept for key, kept in self._kept.items() if not key[0]}
        for earlier in self._news_for(rehearsal):
            yield from self._guarded(earlier, rehearsal)
        if (stream := envelope.message.stream).kept:
            self._keep(envelope, rehearsal)
            if stream.role == "control" and not rehearsal:
                self._orders[stream.topic, envelope.message.key] = envelope
        yield from self._guarded(envelope, rehearsal)

    def finish(self) -> Iterable[Message]:
        return self._instances[False].finish() if False in self._instances else ()

    def status(self, now: float) -> Status:
        assert self.processor
        own = self.processor.status()
        problem = self._failed.recent(now) or self._refused.recent(now) or own.problem
        counts = {"refused": self._refused.count, "failures": self._failed.count}
        return Status(problem, own.facts | {name: n for name, n in counts.items() if n})

    def _news_for(self, rehearsal: bool) -> list[Envelope]:
        """Build the processor if need be, and say which kept messages it has yet to hear."""
        news = []
        if rehearsal not in self._instances:
            self._instances[rehearsal] = self.build()
            for origin in sorted({False, rehearsal}):
                news += [kept for key, kept in self._kept.items() if key[0] == origin]
        elif rehearsal:
            news = list(self._orders.values())
        if rehearsal:
            self._orders.clear()
        return news

    def _guarded(self, envelope: Envelope, rehearsal: bool) -> Iterator[Message]:
        message = envelope.message
        if rehearsal not in self._instances:
            return
        self.processor = self._instances[rehearsal]
        try:
            for output in super().handle(envelope):
                if output.stream.kept and type(output) in self.inputs:
                    self._keep(Envelope(output, envelope.via), rehearsal)
                yield output
        except StreamerError as error:
            self._refused.note(f"refused {message.stream.topic}: {error}")
            log.warning("%s refused %s: %s", self.name, message.stream.topic, error)
        except Exception as error:
            self._failed.note(f"failed on {message.stream.topic}: {error!r}")
            log.exception("%s failed on %s", self.name, message.stream.topic)
            # Its state may be half changed.
            if abs(message.time - self._rebuilt) > REBUILD_PAUSE:
                self._rebuilt = message.time
                self._instances.pop(rehearsal, None)

    def _keep(self, envelope: Envelope, rehearsal: bool) -> None:
        self._kept[rehearsal, envelope.message.stream.topic, envelope.message.key] = envelope
