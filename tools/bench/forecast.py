"""One shot through the live forecaster, against the paper's network in ONNX Runtime."""

import os
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from streamer import files
from streamer.config import Config
from streamer.errors import StreamerError, import_extra
from streamer.forecast.processor import Forecaster
from streamer.forecast.rally.processor import Rally
from streamer.inference import open_session
from streamer.messages.base import Message
from streamer.messages.tracking import Play
from streamer.runtime.offline import drive
from streamer.simulation import match
from streamer.sources.tracking.courtvision import dataset
from tools.bench.row import Row

_REPEATS = 5
_MOST_EVENTS = 5000


def run(file: Path | None) -> list[Row]:
    events, source = _events(file)
    plays = [event for event in events if isinstance(event, Play)]
    shots = len({(play.match, play.point, play.strike) for play in plays})
    if not shots:
        raise StreamerError(f"{source} holds no rallies")
    # A revised event is taken in without a forecast: this leaves each shot one, at its last event.
    last = {(play.match, play.point, play.strike): play for play in plays}
    once = [
        replace(event, revised=True)
        if isinstance(event, Play)
        and event is not last[event.match, event.point, event.strike]
        and (event.strike, event.stage) != (1, "hit")
        else event
        for event in events
    ]
    paper, per_shot = _paper_ms(), len(plays) / shots
    note = f"{source}; the baseline is the bare network, with no drawing and no memory write"
    return [
        Row(
            "forecast: one shot, memory read and write",
            "paper",
            _ours_ms(once) / shots,
            paper,
            note=note,
        ),
        Row(
            "forecast: hit, net and bounce of one shot",
            "paper at each event",
            _ours_ms(events) / shots,
            paper * per_shot,
            note=source,
        ),
    ]


def _events(file: Path | None) -> tuple[list[Message], str]:
    config = Config()
    if not file and "STREAMER_DATA" in os.environ:
        file = dataset.matches(Path(os.environ["STREAMER_DATA"]))[-1].path
    feed = (
        files.read(file, config) if file else match.messages(seconds=400, size=None, marker_rate=0)
    )
    events = islice(drive([Rally(config.rally)], feed), _MOST_EVENTS)
    return list(events), file.name if file else "a simulated match"


def _ours_ms(events: list[Message]) -> float:
    times = []
    for _ in range(_REPEATS):
        forecaster = Forecaster(Config().forecast)
        forecaster.warm_up()
        start = time.thread_time()
        for event in events:
            for _output in forecaster.handle(event):
                pass
        times.append(time.thread_time() - start)
    return min(times) * 1000


def _paper_ms() -> float:
    """The published sizes at 256 px with one draw of noise. Untrained weights cost the same."""
    import_extra("torch", "train").manual_seed(0)
    from trainers.forecast import export
    from trainers.forecast.network import Network
    from trainers.forecast.recipes import PRESETS

    network = Network(PRESETS["paper"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "paper.onnx"
        export.write(network, path, [])
        session = open_session(path)
    inputs = {name: np.asarray(blank[:1]) for name, blank in export.blank_inputs(network).items()}
    times = []
    for _ in range(2 * _REPEATS):
        start = time.thread_time()
        session.run(["heat", "summary"], inputs)
        times.append(time.thread_time() - start)
    return min(times) * 1000
