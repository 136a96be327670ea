"""Kills the whole service with SIGKILL at random moments of one match, and checks what is left."""

import itertools
import random
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import typer

from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.errors import StreamerError
from streamer.simulation import match
from streamer.storage.memories import MemoryStore
from streamer.storage.recording.reader import Recording
from tools.court import Court

SPEED = 10
# The promise: only this last stretch before a kill may be lost.
GRACE = 1.0


@dataclass
class Result:
    shots: int = 0
    # Shots, and stretches of recording, from before the last second.
    lost: int = 0
    doubled: int = 0
    unreadable: int = 0
    # The most seconds of recording that any kill cost.
    worst_gap: float = 0.0


def kill_repeatedly(folder, kills, seed=0):
    rng, result = random.Random(seed), Result()
    feed, due, resend = match.messages(seed, size=None, marker_rate=0), set(), []
    with Court(folder, "[recording]\non = true") as court:
        for life in range(kills):
            court.start()
            court.health() if life else court.listen("remember")
            court.heard["remember"].clear()
            # The feed repeats its last moments, as one does that was not sure they had arrived.
            resend = _play(court, itertools.chain(resend, feed), rng.uniform(1.5, 3.5))[-100:]
            killed, killed_at = time.monotonic(), time.time()
            court.kill_all()
            told = (m["entry"] for m in court.heard["remember"] if m["heard"] < killed - GRACE)
            due |= {(entry["match"], entry["point"], entry["strike"]) for entry in told}
            try:
                with MemoryStore(court.memory) as store:
                    entries = [
                        entry for player in store.players() for entry in store.recall(player)
                    ]
                recording = Recording(
                    max(folder.glob("recordings/*"), key=lambda p: p.stat().st_mtime)
                )
                gap = killed_at - recording.start - recording.contents()[0]
            except StreamerError:
                result.unreadable += 1
                continue
            keys = {(entry.match, entry.point, entry.strike) for entry in entries}
            result.shots, result.doubled = len(entries), len(entries) - len(keys)
            result.lost += len(due - keys) + (gap > GRACE)
            result.worst_gap = max(result.worst_gap, gap)
            due &= keys
    return result


def _play(court, messages, seconds):
    sent, began = [], time.monotonic()
    for message in messages:
        sent.append(message)
        time.sleep(max(0, began + (message.time - sent[0].time) / SPEED - time.monotonic()))
        topic = wire.prefix(court.name) + message.stream.topic
        court.send(topic.encode(), *wire.encode(Envelope(message)))
        if time.monotonic() - began > seconds:
            return sent
    return sent


def main(kills: int = 100, seed: int = 0) -> None:
    with tempfile.TemporaryDirectory() as folder:
        result = kill_repeatedly(Path(folder), kills, seed)
    print(f"{kills} kills: {result}")
    sys.exit(bool(result.lost or result.doubled or result.unreadable))


if __name__ == "__main__":
    typer.run(main)
