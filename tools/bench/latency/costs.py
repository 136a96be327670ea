"""What each stage costs in CPU time, and how many cameras that leaves room for."""

import tempfile
import time
from collections import Counter
from pathlib import Path

import av

from streamer.bus.envelope import Envelope
from streamer.config import load_config
from streamer.runtime.offline import offline_workers, route
from streamer.sources.video.convert import to_av
from tools.bench.latency.load import CAMERAS, RATE, full_court

SECONDS = 8


def stage_costs(config, clip):
    """CPU milliseconds a second: each processor's on a full court, and one H.264 decoder's."""
    messages = full_court(clip, SECONDS)
    workers = offline_workers(load_config(config), without=["jpeg"])
    costs = Counter()
    for worker in workers:
        worker.start().warm_up()
        worker.handle = _timed(worker.handle, worker.name, costs)
    for _ in route(workers, map(Envelope, messages)):
        pass
    costs = {name: 1e3 * seconds / SECONDS for name, seconds in costs.items() if name != "memory"}
    frames = [message for message in messages if message.source == CAMERAS[0]][: 2 * RATE]
    return costs, 1e3 * _decoding(frames) * RATE


def _timed(handle, name, costs):
    def timed(envelope):
        began = time.thread_time()
        outputs = list(handle(envelope))
        costs[name] += time.thread_time() - began
        return outputs

    return timed


def _decoding(frames):
    """Seconds a frame, for a stream like a camera's: 8 Mbit/s with no reordering."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "camera.mp4"
        with av.open(path, "w") as file:
            stream = file.add_stream("libx264", RATE, {"preset": "veryfast", "bf": "0"})
            stream.cctx.width, stream.cctx.height = frames[0].width, frames[0].height
            stream.cctx.bit_rate = 8_000_000
            for picture in (*map(to_av, frames), None):
                file.mux(stream.encode(picture))
        with av.open(path) as file:
            file.streams.video[0].cctx.thread_count = 1
            began = time.process_time()
            count = sum(1 for _ in file.decode(video=0))
            return (time.process_time() - began) / count
