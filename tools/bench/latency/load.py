"""A full court's inputs, and the process that publishes them on time."""

import heapq
import itertools
import os
import time
from pathlib import Path

import zmq
from msgspec.structs import replace

from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.messages.video import Frame
from streamer.simulation import match
from streamer.sources.video import files
from streamer.sources.video.convert import to_av

SIZE, RATE = (1920, 1080), 50
CAMERAS = ("left", "right")
PICTURES = 100


def default_clip():
    clip = Path(os.environ.get("STREAMER_DATA", "")) / "rallies" / "tennis_match.mp4"
    return clip if clip.exists() else None


def pictures(clip):
    simulated = (
        m for m in match.messages(size=SIZE, frame_rate=RATE, marker_rate=0) if isinstance(m, Frame)
    )
    return [
        to_av(frame).reformat(*SIZE, "yuv420p").to_ndarray().copy().data.cast("B")
        for frame in itertools.islice(files.frames(clip) if clip else simulated, PICTURES)
    ]


def full_court(clip, seconds):
    """Two free-running 1080p50 cameras, 50 Hz tracking, and 75 markers at 180 Hz.

    The pictures play forwards and backwards, so that the players never jump.
    """
    loop = pictures(clip)
    loop += loop[-2:0:-1]

    def camera(number, name):
        for index in range(round(seconds * RATE)):
            yield Frame(
                time=(index + 0.25 + number / len(CAMERAS)) / RATE,
                source=name,
                width=SIZE[0],
                height=SIZE[1],
                index=index,
                parts=(loop[index % len(loop)],),
            )

    rest = match.messages(seconds=seconds, size=None, marker_rate=180, marker_count=75)
    streams = [*itertools.starmap(camera, enumerate(CAMERAS)), rest]
    return list(heapq.merge(*streams, key=lambda message: message.time))


def publish(address, clip, seconds, results):
    """Put on `results` when each message was sent, by topic and stamp, and the events' stamps."""
    messages = full_court(clip, seconds)
    with zmq.Context() as context, context.socket(zmq.XPUB) as socket:
        socket.connect(address)
        socket.recv()
        sent, events, start = {}, set(), time.monotonic() + 0.2
        for message in messages:
            stamped = replace(message, time=start + message.time)
            topic = stamped.stream.topic
            parts = [(wire.prefix("court") + topic).encode(), *wire.encode(Envelope(stamped))]
            time.sleep(max(0, stamped.time - time.monotonic()))
            sent[topic, stamped.time] = time.monotonic()
            socket.send_multipart(parts, copy=False)
            if getattr(message, "mark", None):
                events.add(stamped.time)
        time.sleep(0.5)
        socket.linger = 0
    results.put((sent, events))
