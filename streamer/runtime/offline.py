"""Runs processors over messages from files: in order, with ticks, dropping nothing."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from streamer.bus.envelope import Envelope, Via
from streamer.config import Config
from streamer.contracts import Processor
from streamer.messages.base import Message
from streamer.messages.memory import Recall, Remember
from streamer.runtime.processors import PROCESSORS
from streamer.runtime.router import Router, Worker
from streamer.storage.librarian import Librarian

if TYPE_CHECKING:
    from streamer.storage.memories import MemoryStore

# Everything has come to rest by then, so the rest of a longer silence gets no ticks.
LONGEST_SILENCE = 60.0


def offline_workers(
    config: Config, store: "MemoryStore | None" = None, without: Collection[str] = ()
) -> list[Worker]:
    workers = [
        Worker(name, recipe.builder(config), recipe.needed_for)
        for name, recipe in PROCESSORS.items()
        if name not in without and (name != "steering" or config.heads)
    ]
    return [*workers, Worker("memory", lambda: Librarian(store), (Remember, Recall))]


def route(workers: Sequence[Worker], inputs: Iterable[Envelope]) -> Iterator[Envelope]:
    """Each input and tick, followed by all that it caused."""
    seen: list[Envelope] = []
    router = Router(workers, seen.append)
    last: Envelope | None = None
    for envelope in inputs:
        if last:
            since = last.message.time
            until = min(envelope.message.time, since + LONGEST_SILENCE)
            while (due := max(router.next_tick(), since)) < until:
                router.tick(due, last.via)
        router.dispatch(last := envelope)
        yield from seen
        seen.clear()
    router.finish(last.via if last else Via())
    yield from seen


def run_offline(
    config: Config, messages: Iterable[Message], store: "MemoryStore | None" = None
) -> Iterator[Message]:
    """Every output of the production processors."""
    return _outputs(offline_workers(config, store), messages)


def drive(processors: Iterable[Processor], messages: Iterable[Message]) -> Iterator[Message]:
    """Every output of these processors, which come upstream first."""
    workers = [_started(f"processor {n}", processor) for n, processor in enumerate(processors)]
    return _outputs(workers, messages)


def _started(name: str, processor: Processor) -> Worker:
    worker = Worker(name, lambda: processor)
    worker.start()
    return worker


def _outputs(workers: Sequence[Worker], messages: Iterable[Message]) -> Iterator[Message]:
    for envelope in route(workers, map(Envelope, messages)):
        if envelope.by:
            yield envelope.message
