"""A full court through the real service, beside a bare relay and a plain pipeline."""

import contextlib
import os
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from streamer.bus.ports import free_port
from tools.bench.latency import peers
from tools.bench.latency.costs import stage_costs
from tools.bench.latency.load import CAMERAS, default_clip
from tools.bench.latency.trial import SPAWN, trial
from tools.bench.pages import open_pages
from tools.bench.row import Row
from tools.court import Court, cpu_seconds, resident_megabytes, simulated_head

SECONDS = float(os.environ.get("BENCH_SECONDS", 17))
# The contenders take turns, so that a noisy minute falls on all of them.
ROUNDS = int(os.environ.get("BENCH_ROUNDS", 2))
IDLE_SECONDS = 8
OURS = ("camera", "stroke", "drive")


def run(file: Path | None) -> list[Row]:
    clip, port = file or default_clip(), free_port()
    heads = simulated_head("near", "near") + simulated_head("far", "far")
    times = defaultdict(lambda: defaultdict(list))
    unanswered, megabytes = defaultdict(int), []

    def measure(name, answers, **options):
        print(f"timing {name}", file=sys.stderr)
        latencies, missing = trial(court, clip, SECONDS, answers, **options)
        unanswered[name] += missing
        for kind, values in latencies.items():
            times[name][kind].extend(values)

    with (
        tempfile.TemporaryDirectory() as folder,
        Court(folder, heads, web=f"port = {port}") as court,
    ):
        for _ in range(ROUNDS):
            with _running(peers.relay, court):
                measure("relay", ("frame", "ball", "markers"))
            pids = [court.start().supervisors[0].pid, *court.pids().values()]
            measure("ours", OURS, meanwhile=lambda: megabytes.append(resident_megabytes(pids)))  # noqa: B023
            court.stop()
            court.start()
            with open_pages(f"http://127.0.0.1:{port}/"):
                measure("pages", OURS)
            court.stop()
            with _running(peers.plain, court):
                measure("plain", OURS)
        idle = _idle_share(court)
        costs, decoding = stage_costs(court.config, clip)

    def row(name, baseline, kind, percentile, ours="ours", theirs="relay"):
        mine, other = (times[who][kind] or [np.nan] for who in (ours, theirs))
        note = f"{len(mine)} timed" + (
            f", {unanswered[ours]} unanswered" if kind == "frame" else ""
        )
        figures = (float(np.percentile(values, percentile)) for values in (mine, other))
        return Row(f"{name} p{percentile}", baseline, *figures, note=note)

    frames, events, markers = "frames to steering", "ball events to steering", "markers to stroke"
    camera = (costs["vision"] + costs["postures"]) / len(CAMERAS)
    return [
        row(frames, "relay", "frame", 50),
        row(frames, "relay-p99", "frame", 99),
        row(frames, "plain", "frame", 99, theirs="plain"),
        row(events, "ball-relay", "ball", 50),
        row(events, "ball-relay-p99", "ball", 99),
        row(markers, "marker-relay", "markers", 50),
        row(markers, "marker-relay-p99", "markers", 99),
        row(f"with five pages open, {frames}", "no-pages", "frame", 99, "pages", "ours"),
        Row("wait for the head's slot p50", "slot", float(np.median(times["ours"]["slot"])), 50),
        Row("memory of all processes", "limit", max(megabytes), 1000, "MB"),
        Row("idle service", "limit", idle, 3, "% of a core"),
        Row("a raw camera", "one-core", camera, 1000, "ms/s", "the ratio is cameras a core"),
        Row("an H.264 camera", "one-core", camera + decoding, 1000, "ms/s", "the same"),
        *(Row(f"stage: {name}", "one-core", cost, 1000, "ms/s") for name, cost in costs.items()),
    ]


@contextlib.contextmanager
def _running(peer, court):
    process = SPAWN.Process(target=peer, args=(court.inputs, court.outputs, court.config))
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def _idle_share(court):
    """The simulated heads stand in for hardware, so their process is left out."""
    pids = [court.start().supervisors[0].pid]
    pids += [pid for name, pid in court.pids().items() if name != "simulation"]
    time.sleep(2)
    before = cpu_seconds(pids)
    time.sleep(IDLE_SECONDS)
    share = 100 * (cpu_seconds(pids) - before) / IDLE_SECONDS
    court.stop()
    return max(share, 0.1)
