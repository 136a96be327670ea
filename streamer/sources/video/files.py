"""Video files, and folders of images, as `Frame` messages."""

import logging
import re
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from streamer.errors import StreamerError
from streamer.messages.video import Frame

if TYPE_CHECKING:
    from streamer.sources.video.decode import Decoder

log = logging.getLogger(__name__)

VIDEO_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".mxf", ".ogv"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".h264", ".264", ".h265", ".hevc", ".y4m", ".mjpeg"),
}
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".pgm", ".ppm"}
IMAGE_RATE = 25.0
READ_AHEAD = 4


def accepts(path: Path) -> bool:
    if path.is_dir():
        return any(map(_is_image, path.iterdir()))
    return path.suffix.lower() in VIDEO_SUFFIXES | IMAGE_SUFFIXES


def read(path: Path) -> Iterator[Frame]:
    """Every frame, upright, timed from 0. A thread decodes a few ahead of the caller."""
    with closing(frames(path)) as source, ThreadPoolExecutor(1, "decode") as thread:
        ahead = deque(thread.submit(next, source, None) for _ in range(READ_AHEAD))
        while (frame := ahead.popleft().result()) is not None:
            ahead.append(thread.submit(next, source, None))
            yield frame


def frames(path: Path) -> Generator[Frame, None, None]:
    """As `read`, on the caller's thread."""
    if not path.is_dir():
        yield from _video(path)
        return
    source = path.resolve().name
    for index, image in enumerate(_images(path)):
        with closing(_video(image)) as pictures:
            frame = next(pictures)
        frame.time, frame.index, frame.source = index / IMAGE_RATE, index, source
        yield frame


def describe(path: Path) -> dict[str, Any]:
    from streamer.sources.video.decode import frame_rate

    with closing(frames(path)) as source:
        first = next(source)
    facts: dict[str, Any] = {"kind": "video", "width": first.width, "height": first.height}
    if path.is_dir():
        count, rate = len(_images(path)), IMAGE_RATE
    else:
        with _decoder(path) as decoder:
            stream = decoder.stream
            facts |= {"codec": stream.codec_context.name, "pixels": stream.codec_context.pix_fmt}
            count = stream.frames or sum(packet.size > 0 for packet in decoder.packets)
            rate = frame_rate(stream)
    return facts | {"frames": count, "rate": round(rate, 3), "duration": round(count / rate, 3)}


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def _images(folder: Path) -> list[Path]:
    """In name order, with frame9 before frame10."""
    images = sorted(
        filter(_is_image, folder.iterdir()),
        key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.name), path.name),
    )
    if not images:
        raise StreamerError(f"{folder} holds no images")
    return images


@contextmanager
def _decoder(path: Path) -> Iterator["Decoder"]:
    # Every command asks `accepts`, and most never need FFmpeg.
    import av

    from streamer.sources.video.decode import FILE_OPTIONS, Decoder

    try:
        with av.open(f"file:{path}", options=FILE_OPTIONS) as container:
            yield Decoder(container)
    except av.FFmpegError as error:
        raise StreamerError(f"cannot read {path} as video: {error.strerror}") from error
    except StreamerError as error:
        raise StreamerError(f"cannot read {path} as video: {error}") from error


def _video(path: Path) -> Generator[Frame, None, None]:
    from streamer.sources.video.convert import Straightener, from_av

    straighten = Straightener()
    with _decoder(path) as decoder:
        if not _is_image(path):
            decoder.stream.codec_context.thread_type = "AUTO"
        for index, (time, picture) in enumerate(decoder.decode(decoder.packets)):
            yield from_av(straighten(picture), time, path.name, index)
        if decoder.damaged:
            log.warning("%s: skipped %d damaged packets", path, decoder.damaged)
