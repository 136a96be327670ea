"""What the writer and the reader of a recording agree on."""

import itertools
import time
from pathlib import Path

from streamer.messages.table import STREAMS
from streamer.storage.settings import VideoStorage

VERSION = 1
SUFFIX = ".mcap"
# The MCAP metadata record that holds `version`, the recording's `id` and this `part`'s number.
METADATA = "streamer"
# A channel's `video` metadata, where its frames are H.264 packets.
H264 = "h264"
NANOSECONDS = 1e9


def new_path(path: Path, court: str) -> Path:
    """A name that is not taken: like `path` if that is a file's, or else in that folder."""
    if path.suffix.lower() != SUFFIX:
        path /= f"{court}-{time.strftime('%Y%m%d-%H%M%S')}{SUFFIX}"
    others = (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))
    return next(name for name in itertools.chain([path], others) if not name.exists())


def part_path(first: Path, number: int) -> Path:
    """match.mcap, match.002.mcap, match.003.mcap and so on."""
    return first if number == 1 else first.with_suffix(f".{number:03}{SUFFIX}")


def recorded_topics(video: VideoStorage) -> list[str]:
    """All but the pictures that can be drawn again. A JPEG is recorded once it is a frame."""
    left_out = {"jpeg", "preview", "skeleton", "truth"}
    left_out |= {"raw": set(), "h264": {"silhouette"}, "none": {"silhouette", "frame"}}[video]
    return [topic for topic in STREAMS if topic not in left_out]
