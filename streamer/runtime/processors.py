"""The processors that a config asks for. Each is imported only where it runs."""

import hashlib
import importlib
from collections.abc import Callable, Iterable
from typing import NamedTuple

from streamer.config import Config
from streamer.contracts import Processor
from streamer.messages.base import Message
from streamer.messages.forecast import Forecast
from streamer.messages.motion import Markers, Swing
from streamer.messages.tracking import Ball
from streamer.messages.video import Frame, Jpeg
from streamer.messages.vision import Silhouette, Track
from streamer.runtime.router import Worker

CORE = "core"


class Recipe(NamedTuple):
    # The module under `streamer`, and the class or function that makes it.
    place: str
    # The config's tables that it is built from.
    tables: tuple[str, ...]
    # Offline, it is built when the first of these arrives.
    needed_for: tuple[type[Message], ...]
    process: str = CORE

    def builder(self, config: Config) -> Callable[[], Processor]:
        module, _, name = self.place.rpartition(".")
        settings = [getattr(config, table) for table in self.tables]
        return lambda: getattr(importlib.import_module(f"streamer.{module}"), name)(*settings)


# Upstream first.
PROCESSORS = {
    "jpeg": Recipe("sources.video.jpeg.JpegDecoder", (), (Jpeg,), process="jpeg"),
    "vision": Recipe("vision.processor.Vision", ("vision",), (Frame,)),
    "postures": Recipe("vision.strokes.processor.PostureSpotter", ("postures",), (Silhouette,)),
    "rally": Recipe("forecast.rally.processor.Rally", ("rally",), (Ball,)),
    "forecast": Recipe("forecast.processor.Forecaster", ("forecast",), (Ball,)),
    "motion": Recipe("motion.skill.arm.spotter_for", ("motion", "skill"), (Markers,)),
    "skill": Recipe("motion.skill.processor.SkillRater", ("skill",), (Swing,)),
    "steering": Recipe(
        "steering.processor.Steering", ("steering", "heads"), (Track, Ball, Forecast)
    ),
}


def model_ids(workers: Iterable[Worker]) -> dict[str, str]:
    """A digest of each model file in use, by task."""
    ids = {}
    for worker in workers:
        for task, path in (worker.processor.models if worker.processor else {}).items():
            ids[task] = hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    return ids
