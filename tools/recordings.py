"""Recordings of the simulated match, for tests and benchmarks."""

import itertools

from streamer.bus.envelope import Envelope
from streamer.simulation import match
from streamer.storage.recording.writer import RecordingWriter
from streamer.storage.settings import RecordingSettings

START = 1_800_000_000.0


def record(path, messages, flush_every=1.0, **settings):
    with RecordingWriter(path, RecordingSettings(**settings)) as writer:
        flushed = 0.0
        for message in messages:
            if message.time - flushed >= flush_every:
                flushed = message.time
                writer.flush()
            writer.write(Envelope(message.shifted(START)), START + message.time)
    return path


def whole_points(count, seed=0):
    """Ball tracking that ends between points, so that no shot is left in the air."""
    return ball_only(next(itertools.islice(match.points(seed), count - 1, None)).end, seed)


def ball_only(seconds, seed=0):
    return match.messages(seed, seconds, size=None, marker_rate=0)
