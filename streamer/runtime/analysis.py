"""What `streamer analyze` does with its files."""

import heapq
import logging
import os
import sys
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from streamer import files
from streamer.bus.envelope import Envelope, Via
from streamer.config import Config
from streamer.messages.base import Message
from streamer.messages.table import STREAMS
from streamer.messages.video import Frame
from streamer.runtime.offline import offline_workers, route
from streamer.runtime.router import Worker
from streamer.sources.corners import Landmarks, calibrated

if TYPE_CHECKING:
    from streamer.storage.memories import MemoryStore

PROGRESS_SECONDS = 2.0

log = logging.getLogger(__name__)


class Analysis:
    def __init__(
        self, config: Config, paths: Sequence[Path], corners: Landmarks, masks: Path | None
    ) -> None:
        self.store: MemoryStore | None = None
        # Each is given every input and output.
        self.sinks: list[Callable[[Message], None]] = []
        self._config = config
        self._corners = corners
        self._masks = masks
        self._masks_written = 0
        # A wrong name in the list is better found now than in an hour.
        self._readers = {path: files.find_reader(path, config) for path in paths}

    def results(
        self, paths: Sequence[Path], wanted: Collection[str]
    ) -> Iterator[tuple[str, Message]]:
        """The files merged in time through fresh processors: each result, and its file's name."""
        steered = any(STREAMS[topic].__module__.endswith("steering") for topic in wanted)
        workers = offline_workers(self._config, self.store, without=() if steered else ["steering"])
        inputs: Iterator[Envelope]
        inputs = heapq.merge(*map(self._envelopes, paths), key=lambda e: e.message.time)
        if self._masks:
            inputs = self._with_masks(inputs, workers, self._masks)
        label = ", ".join(path.name for path in paths)
        began = shown = time.monotonic()
        count, reached = 0, 0.0
        for envelope in route(workers, inputs):
            message = envelope.message
            for sink in self.sinks:
                sink(message)
            if message.stream.topic in wanted:
                count += 1
                yield envelope.via.sender, message
            reached = message.time
            if time.monotonic() - shown > PROGRESS_SECONDS:
                shown = time.monotonic()
                print(f"{label}: at {reached:.0f} s", file=sys.stderr)
        for worker in workers:
            if (
                worker.processor
                and worker.name != "steering"
                and (problem := worker.processor.status().problem)
            ):
                log.warning("%s: %s: %s", label, worker.name, problem)
        took = time.monotonic() - began
        print(f"{label}: {count} results from {reached:.0f} s, in {took:.1f} s", file=sys.stderr)

    def _envelopes(self, path: Path) -> Iterator[Envelope]:
        name = os.fsencode(path.absolute().name).decode(errors="replace")
        reader, via = self._readers[path], Via(sender=name)
        for message in calibrated(reader.read(path, *reader.settings), self._corners):
            yield Envelope(message, via)

    def _with_masks(
        self, inputs: Iterator[Envelope], workers: Sequence[Worker], folder: Path
    ) -> Iterator[Envelope]:
        import cv2

        from streamer.vision.processor import Vision

        folder.mkdir(parents=True, exist_ok=True)
        vision = next(worker for worker in workers if worker.name == "vision")
        for envelope in inputs:
            yield envelope
            # The next input is asked for only when this one has been handled.
            if isinstance(envelope.message, Frame) and isinstance(vision.processor, Vision):
                _, png = cv2.imencode(".png", vision.processor.mask(envelope.message.source))
                (folder / f"{self._masks_written:07}.png").write_bytes(png)
                self._masks_written += 1
