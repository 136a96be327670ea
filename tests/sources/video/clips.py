"""Small videos and a stand-in port, for the tests of video sources."""

import asyncio
import time
from fractions import Fraction

import av
import numpy as np

from streamer.messages.system import Status

PASSWORD = "top@secret#1"


def scene(number, width=160, height=96):
    """Dark, with a bright top-left corner and a bar whose brightness counts the frames."""
    pixels = np.full((height, width, 3), 40, np.uint8)
    pixels[: height // 4, : width // 4] = 240
    pixels[-height // 4 :] = number * 4 % 256
    return pixels


def write_video(path, pictures, *, codec="libx264", pixels="yuv420p", stamps=None, **settings):
    """`stamps` are in milliseconds; other settings are `rotation`, `title` and the encoder's."""
    with av.open(f"file:{path}", "w") as container:
        rotation = settings.pop("rotation", 0)
        container.metadata["title"] = settings.pop("title", "")
        stream = container.add_stream(codec, 25, options={"preset": "ultrafast"} | settings)
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.pix_fmt, encoder.time_base = pixels, Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, rgb in enumerate(pictures):
            picture = av.VideoFrame.from_ndarray(rgb, "rgb24")
            picture.pts = stamps[number] if stamps else number * 40
            picture.time_base = Fraction(1, 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


class Collector:
    """The part of a port that a camera uses."""

    def __init__(self):
        self.frames = []
        self.status = Status("no report yet")

    def ingest(self, frame):
        self.frames.append(frame)

    def report(self, status):
        self.status = status


async def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(0.02)
