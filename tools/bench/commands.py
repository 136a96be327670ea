"""Each command as users meet it: beside its floor, and on an input ten times the size."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av

from streamer.messages.memory import Entry
from streamer.messages.motion import Markers
from streamer.simulation import match
from streamer.sources.video import files as videos
from streamer.sources.video.convert import to_av
from streamer.storage.memories import MemoryStore
from tools.bench.latency.load import default_clip
from tools.bench.row import Row
from tools.court import STREAMER
from tools.recordings import record

BARE_TYPER = "import typer\ndef main(name: str = ''): pass\ntyper.run(main)"
BARE_START = """
import numba, onnxruntime
@numba.njit(cache=True)
def kernel(x): return x + 1
kernel(1)
"""
DECODE = """
import av, sys
file = av.open(sys.argv[1])
file.streams.video[0].cctx.thread_type = sys.argv[2]
for _ in file.decode(video=0): pass
"""
# A child's peak memory starts from its parent's, so the parent must be small.
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def run(file: Path | None) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        return [*_starts(folder), *_video(folder, file or default_clip()), *_growth(folder)]


def _cost(command):
    """Seconds and peak megabytes."""
    printed = subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, command)])
    return tuple(map(float, printed.split()))


def _seconds(command, first_line):
    began = time.perf_counter()
    output = subprocess.PIPE if first_line else subprocess.DEVNULL
    with subprocess.Popen(
        list(map(str, command)), stdout=output, stderr=subprocess.DEVNULL
    ) as child:
        if first_line:
            assert child.stdout.readline(), command
            child.kill()
    assert first_line or not child.returncode, command
    return time.perf_counter() - began


def _best(*commands, repeats=5, first_line=False):
    """Taking turns, after one untimed run each."""
    rounds = [
        [_seconds(command, first_line and not number) for number, command in enumerate(commands)]
        for _ in range(repeats + 1)
    ]
    return [min(column) for column in zip(*rounds[1:], strict=True)]


def _script(folder, name, text):
    (folder / name).write_text(text)
    return [sys.executable, folder / name]


def _starts(folder):
    bare = [*_script(folder, "bare_typer.py", BARE_TYPER), "--help"]
    yield Row("--help", "bare-typer", *_best([*STREAMER, "--help"], bare), "s")
    bare = _script(folder, "bare_start.py", BARE_START)
    for topic, options in (("forecast", {"marker_rate": 0}), ("stroke", {})):
        recording = record(
            folder / f"{topic}.mcap", match.messages(seconds=3, size=None, **options)
        )
        ours = [*STREAMER, "analyze", recording, "--topic", topic]
        yield Row(f"start to first {topic}", "bare-start", *_best(ours, bare, first_line=True), "s")


def _video(folder, clip):
    """The clip's packets over and over, or else the simulated match, for about two minutes."""
    path = folder / "long.mp4"
    with av.open(path, "w") as long:
        if clip is None:
            stream = long.add_stream("libx264", 25, {"preset": "veryfast"})
            stream.cctx.width, stream.cctx.height = 1920, 1080
            frames = match.messages(seconds=60, size=(1920, 1080), marker_rate=0)
            for picture in (*(to_av(m) for m in frames if m.stream.topic == "frame"), None):
                long.mux(stream.encode(picture))
        else:
            _repeat(clip, long, max(1, round(120 / videos.describe(clip)["duration"])))
    ours = [*STREAMER, "analyze", path]
    decode = [*_script(folder, "decode.py", DECODE), path]
    seconds, threaded, single = _best(ours, [*decode, "AUTO"], [*decode, "NONE"], repeats=2)
    yield Row("analyze two minutes of video", "decoding", seconds, threaded, "s", "on every core")
    yield Row("analyze two minutes of video", "decoding-one-core", seconds, single, "s")


def _repeat(clip, output, times):
    stream, offset = None, 0
    for _ in range(times):
        with av.open(clip) as source:
            video = source.streams.video[0]
            stream = stream or output.add_stream_from_template(video)
            for packet in source.demux(video):
                if packet.dts is not None:
                    packet.pts, packet.dts = packet.pts + offset, packet.dts + offset
                    packet.stream = stream
                    output.mux(packet)
            offset += video.duration


def _growth(folder):
    small, large = (dict(_workloads(folder, scale)) for scale in (1, 10))
    for name in small:
        (seconds, megabytes), (more_seconds, more_megabytes) = (
            _cost([*STREAMER, *workloads[name]]) for workloads in (small, large)
        )
        note = f"{seconds:.2f} s and {megabytes:.0f} MB, then {more_megabytes:.0f} MB"
        yield Row(f"{name}, ten times the size", "linear", more_seconds, 10 * seconds, "s", note)


def _workloads(folder, scale):
    folder /= str(scale)
    folder.mkdir()
    samples = record(folder / "samples.mcap", match.messages(1, 120 * scale, None, marker_rate=0))
    markers = (m for m in match.messages(1, 60 * scale, None) if isinstance(m, Markers))
    take = record(folder / "take.mcap", markers)
    memory = "--memory", folder / "memory.db"
    yield "analyze 2 minutes of ball samples", ["analyze", samples, *memory]
    yield "analyze a minute of markers", ["analyze", take]
    yield "report on a minute of markers", ["report", take, "--out", folder / "report"]
    yield "inspect a recording", ["inspect", samples]
    last = "--start", 120 * scale - 1, "--speed", "max", "--no-wait"
    yield "seek a replay to its end", ["replay", samples, *last, "--listen", "tcp://127.0.0.1:*"]
    yield (
        "rebuild a memory, and draw tactics",
        ["tactics", "Player A", *memory, "--out", folder / "tactics.svg"],
    )
    with MemoryStore(folder / "players.db") as store:
        for player in range(50 * scale):
            shots = itertools.product(range(100), range(5))
            store.remember(
                Entry(
                    player=f"P{player}",
                    match="m",
                    point=str(point),
                    strike=strike,
                    data={"x": "0" * 300},
                )
                for point, strike in shots
            )
    yield "list a store of 50 players", ["memory", "list", "--memory", folder / "players.db"]
    if data := os.environ.get("STREAMER_DATA"):
        matches = sorted(Path(data).glob("courtvision/ball_trajectory/wta*2021WS2*"))[: 2 * scale]
        yield "analyze 2 matches", ["analyze", *matches]
        yield "forecast 2 matches", ["analyze", *matches, "--topic", "forecast"]
        takes = sorted(Path(data).glob("tennis-mocap/data/*.bvh"))[: 5 * scale]
        yield "analyze 5 takes", ["analyze", *takes]
        yield "analyze a 3-minute take", ["analyze", _lengthened(takes[0], folder, 180 * scale)]


def _lengthened(take, folder, seconds):
    """A BVH take, over and over."""
    skeleton, _, motion = take.read_text().partition("Frames:")
    _, period, *rows = motion.strip().splitlines()
    count = round(seconds / float(period.split()[-1]))
    rows = itertools.islice(itertools.cycle(rows), count)
    (folder / "long.bvh").write_text("\n".join([f"{skeleton}Frames: {count}", period, *rows]))
    return folder / "long.bvh"
