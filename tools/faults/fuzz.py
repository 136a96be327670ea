"""Feeds each parser mutations of good input. It may accept or refuse, but not crash or dawdle."""

import contextlib
import itertools
import logging
import os
import random
import sys
import tempfile
import time
import traceback
from collections import deque
from pathlib import Path

import typer

from streamer import files
from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.config import Config, load_config
from streamer.errors import StreamerError
from streamer.simulation import match
from streamer.sources.tracking.mapping import FeedAdapter
from streamer.sources.tracking.settings import FeedSettings
from streamer.storage import state
from streamer.storage.exchange import read_export
from streamer.storage.recording.writer import RecordingWriter
from streamer.storage.settings import RecordingSettings

ROOT = Path(__file__).parents[2]
TOKENS = [b"nan", b"-1", b"1e999", b"9" * 30, b"\x00", b"\xff", b"\n", b",", b'"', b"[" * 3000, b""]
SLOW_SECONDS = 10
# Text files are cut to this, so that more mutations fit in the time.
TEXT_BYTES = 30_000
REAL_FILES = (
    "tennis-mocap/data/lvargas_Derecha_4seg.bvh",
    "thetis-skeletons/**/ONI_EXPERTS/smash/*.txt",
    "courtvision/ball_trajectory/*2020SD084*",
    "silhouettes/thetis_samples/p3*",
    "marker-files/*/pc_real.c3d",
    *(f"marker-files/*/*.{suffix}" for suffix in ("trc", "tsv", "mat")),
    *(f"marker-files/{folder}*/*.csv" for folder in ("pyomeca", "optitrack")),
)


def mutated(content, rng):
    content = bytearray(content)
    for _ in range(rng.randint(1, 4)):
        # Headers hold most of the structure, so early places are likelier.
        place = int(len(content) * rng.random() ** 3)
        end = place + rng.choice([0, 1, 1, 4, 40, len(content)])
        content[place:end] = rng.choice([rng.choice(TOKENS), rng.randbytes(rng.choice([1, 4]))])
    return bytes(content)


def parsers(folder):
    """Each parser's name, a good input, and a call that parses bytes."""

    def from_file(name, read):
        def parse(content):
            (folder / name).write_bytes(content)
            read(folder / name)

        return parse

    def any_file(path):
        deque(itertools.islice(files.read(path, Config()), 2000), maxlen=0)

    messages = list(match.messages(seconds=2, size=(64, 36), frame_rate=5, marker_rate=5))
    for topic, message in {message.stream.topic: message for message in messages}.items():
        good = wire.encode_whole(Envelope(message))
        yield f"wire {topic}", good, lambda content, topic=topic: wire.decode(topic, [content])
    yield "feed", wire.to_json(messages[-1]), FeedAdapter(FeedSettings(name="feed")).decode
    yield "config", (ROOT / "configs/broadcast.toml").read_bytes(), from_file("a.toml", load_config)
    yield "state", state.save(folder, messages[0]).read_bytes(), from_file("a.json", state.read)
    export = b'{"format":"streamer-memories","version":1}\n{"player":"A","match":"m","point":"1",'
    yield "export", export + b'"strike":1,"data":{}}\n', from_file("a.jsonl", read_export)
    with RecordingWriter(folder / "good.mcap", RecordingSettings()) as writer:
        for message in messages:
            writer.write(Envelope(message), message.time)
    yield "recording", writer.path.read_bytes(), from_file("a.mcap", any_file)
    for pattern in REAL_FILES if "STREAMER_DATA" in os.environ else ():
        path = min(Path(os.environ["STREAMER_DATA"]).glob(pattern))
        good = path.read_bytes()
        if b"\x00" not in good:
            good = good[:TEXT_BYTES].rpartition(b"\n")[0]
        yield path.name, good, from_file(path.name, any_file)


def fuzz(folder, seconds, most, seed=0):
    """Each parser's number of tries, and every failure."""
    tries, failures = {}, []
    for name, good, parse in parsers(folder):
        rng, end = random.Random(seed), time.monotonic() + seconds
        for tries[name] in range(1, most + 1):
            began = time.process_time()
            try:
                with contextlib.suppress(StreamerError):
                    parse(mutated(good, rng))
            except Exception:
                failures.append(f"{name}, try {tries[name]}: {traceback.format_exc(limit=-2)}")
            if time.process_time() - began > SLOW_SECONDS:
                failures.append(f"{name}, try {tries[name]}: too slow")
            if time.monotonic() > end:
                break
    return tries, failures


def main(seconds: float = 10, seed: int = 0) -> None:
    """`seconds` is for each parser."""
    logging.disable()
    with tempfile.TemporaryDirectory() as folder:
        tries, failures = fuzz(Path(folder), seconds, 10**6, seed)
    kinds = {failure.partition(": ")[2][:200]: failure for failure in failures}
    print(
        *kinds.values(), tries, f"{sum(tries.values())} tries, {len(failures)} failures", sep="\n"
    )
    sys.exit(bool(failures))


if __name__ == "__main__":
    typer.run(main)
