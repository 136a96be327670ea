"""Plays a long simulated match into the service at speed, and watches its memory and latency."""

import asyncio
import math
import statistics
import sys
import tempfile
from typing import Annotated

import typer

from streamer.bus.envelope import Via
from streamer.bus.publisher import Publisher
from streamer.config import load_config
from streamer.runtime.replay import Replay
from streamer.simulation import match
from tools.court import Court, resident_megabytes, simulated_head

SAMPLES = 30


def soak(folder, minutes, speed, size, frame_rate):
    """Rows of match minute, megabytes, and the p50 and p99 milliseconds of a ball sample."""
    head = simulated_head()
    rows = []
    with Court(folder, head + "[recording]\non = true\nvideo = 'none'", web="port = 0") as court:
        reports = court.start().listen().heard["health"]

        def watched(_offset):
            step = minutes * 60 / SAMPLES
            for message in match.messages(0, minutes * 60 + 1, size, frame_rate):
                if message.time >= step * (len(rows) + 1):
                    balls = [
                        row
                        for health in reports
                        for row in health["streams"]
                        if row["topic"] == "ball"
                    ]
                    p50, p99 = (
                        1e3 * statistics.median([ball[name] for ball in balls] or [math.nan])
                        for name in ("latency_p50", "latency_p99")
                    )
                    rows.append(
                        (message.time / 60, resident_megabytes(court.pids().values()), p50, p99)
                    )
                    print(
                        "minute {:5.1f}: {:.0f} MB, p50 {:.2f} ms, p99 {:.2f} ms".format(*rows[-1]),
                        flush=True,
                    )
                    reports.clear()
                yield message

        async def play():
            async with Publisher(load_config(court.config), Via()) as publisher:
                await Replay(watched, publisher, speed).play()

        asyncio.run(play())
        print("restarts:", court.logged("restarting"), "problems:", court.health()["problems"])
    return rows


def main(
    minutes: float = 300,
    speed: Annotated[float, typer.Option(help="Times the usual input rate.")] = 10,
    height: Annotated[int, typer.Option(help="Of the picture; 0 for no video.")] = 360,
    frame_rate: float = 25,
) -> None:
    size = (height * 16 // 9, height) if height else None
    with tempfile.TemporaryDirectory() as folder:
        rows = soak(folder, minutes, speed, size, frame_rate)
    base = next((row for row in rows if row[0] >= 10), rows[0])
    growth = max(row[1] for row in rows) / base[1] - 1
    print(f"memory grew {growth:.1%} from minute {base[0]:.0f}")
    sys.exit(growth > 0.05)


if __name__ == "__main__":
    typer.run(main)
