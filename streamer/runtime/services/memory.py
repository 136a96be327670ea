"""Keeps the court's memory store, off the loop and out of steering's process."""

import asyncio
import contextlib
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from streamer.bus.envelope import Envelope, Via
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.memory import Recall, Remember
from streamer.messages.system import Status
from streamer.runtime.port import NodePort
from streamer.storage.librarian import Librarian
from streamer.storage.memories import MemoryStore

log = logging.getLogger(__name__)


async def serve(config: Config, port: NodePort) -> None:
    requests = port.envelopes((Remember, Recall))
    with await _opened(config.memory_path, port) as store, ThreadPoolExecutor(1) as thread:
        desk = _Desk(Librarian(store))

        def take() -> list[Envelope]:
            return [requests.get() for _ in range(len(requests))]

        try:
            while True:
                batch = []
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        batch.append(await anext(requests))
                job = thread.submit(desk.work, batch + take())
                answers, problem = await asyncio.shield(asyncio.wrap_future(job))
                for answer in answers:
                    port.publish(answer.message, answer.via)
                port.report(Status(problem))
        finally:
            thread.submit(desk.work, take()).result()


async def _opened(path: Path, port: NodePort) -> MemoryStore:
    """Requests wait meanwhile, so a store that is locked or full at the start loses none."""
    while True:
        try:
            return MemoryStore(path)
        except (StreamerError, OSError) as error:
            log.error("%s", error)
            port.report(Status(f"{error}; new shots wait in memory"))
            await asyncio.sleep(1)


class _Desk:
    """Holds on to every request that a full or locked store could not take."""

    def __init__(self, librarian: Librarian) -> None:
        self._librarian = librarian
        self._recalls: list[Envelope] = []

    def work(self, batch: list[Envelope]) -> tuple[list[Envelope], str | None]:
        for envelope in batch:
            if isinstance(envelope.message, Recall):
                self._recalls.append(envelope)
            elif not envelope.via.replay:
                with contextlib.suppress(StreamerError):
                    self._librarian.handle(envelope.message)
        answers: list[Envelope] = []
        try:
            self._librarian.write()
            while self._recalls:
                recall = self._recalls[0]
                via = Via(replay=recall.via.replay)
                answers += (Envelope(m, via) for m in self._librarian.handle(recall.message))
                del self._recalls[0]
            answers += map(Envelope, self._librarian.news())
        except StreamerError as error:
            return answers, f"{error}; new shots wait in memory"
        return answers, None
