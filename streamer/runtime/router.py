"""Hands each message to the processors that take it, and their outputs on in turn."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from streamer.bus.envelope import Envelope, Via
from streamer.contracts import Processor
from streamer.messages.base import Message
from streamer.messages.system import Tick

Kept = dict[tuple[str, str], Envelope]


class Worker:
    """A named processor. It is built when it is first needed, unless it is started sooner."""

    def __init__(
        self, name: str, build: Callable[[], Processor], needed_for: tuple[type[Message], ...] = ()
    ) -> None:
        self.name = name
        self.build = build
        self.needed_for = needed_for
        self.processor: Processor | None = None
        self.inputs: frozenset[type[Message]] = frozenset()

    def start(self) -> Processor:
        self.processor = self.build()
        self.inputs = frozenset(self.processor.inputs)
        return self.processor

    def handle(self, envelope: Envelope) -> Iterable[Message]:
        assert self.processor
        # Only a processor that takes ticks knows the present. Others need true intervals.
        message = envelope.at_present() if Tick in self.inputs else envelope.message
        return self.processor.handle(message)

    def finish(self) -> Iterable[Message]:
        return self.processor.finish() if self.processor else ()


class Router:
    """`workers` come upstream first. `observe` sees each message before any processor does."""

    def __init__(self, workers: Sequence[Worker], observe: Callable[[Envelope], None]) -> None:
        self.workers = workers
        self.kept: Kept = {}
        self._observe = observe
        self._takers: dict[type[Message], list[Worker]] = {}
        self._busy: set[Worker] = set()
        self._deferred: deque[tuple[Worker, Envelope]] = deque()
        self._last_tick = -math.inf

    def dispatch(self, envelope: Envelope) -> None:
        self._spread(envelope)
        while self._deferred:
            self._catch_up()

    def finish(self, via: Via) -> None:
        for worker in self.workers:
            self._emit(worker, worker.finish(), via)
            self._catch_up()

    def tick(self, time: float, via: Via) -> None:
        self._last_tick = time
        self.dispatch(Envelope(Tick(time=time), via))

    def next_tick(self) -> float:
        period = math.inf
        for worker in self._takers_of(Tick):
            assert worker.processor
            period = min(period, worker.processor.tick_period())
        return self._last_tick + period if period < math.inf else period

    def kept_for(self, worker: Worker) -> Iterator[Envelope]:
        """What a processor that has just been built needs to know."""
        for kept in list(self.kept.values()):
            if type(kept.message) in worker.inputs:
                yield kept.again()

    def _takers_of(self, kind: type[Message]) -> list[Worker]:
        if kind not in self._takers:
            for worker in reversed(self.workers):
                if not worker.processor and kind in worker.needed_for:
                    worker.start()
                    self._takers.clear()
                    for envelope in self.kept_for(worker):
                        self._deliver(worker, envelope)
                    self._catch_up()
            # Downstream first, so that each worker sees messages in the order they are observed.
            self._takers[kind] = [w for w in reversed(self.workers) if kind in w.inputs]
        return self._takers[kind]

    def _spread(self, envelope: Envelope) -> None:
        message = envelope.message
        takers = self._takers_of(type(message))
        if message.stream.kept:
            self.kept[message.stream.topic, message.key] = envelope
        self._observe(envelope)
        for worker in takers:
            if worker.name != envelope.by:
                self._deliver(worker, envelope)

    def _deliver(self, worker: Worker, envelope: Envelope) -> None:
        if worker in self._busy:
            self._deferred.append((worker, envelope))
        elif outputs := worker.handle(envelope):
            self._emit(worker, outputs, envelope.via)

    def _emit(self, worker: Worker, outputs: Iterable[Message], via: Via) -> None:
        self._busy.add(worker)
        try:
            for output in outputs:
                self._spread(Envelope(output, via, worker.name))
        finally:
            self._busy.remove(worker)

    def _catch_up(self) -> None:
        """Answers to a processor wait until it has finished asking."""
        for _ in range(len(self._deferred)):
            self._deliver(*self._deferred.popleft())
