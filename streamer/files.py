"""Any readable file, as messages."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.base import Message


class Reader(NamedTuple):
    kind: str
    accepts: Callable[..., bool]
    read: Callable[..., Iterator[Message]]
    describe: Callable[..., dict[str, Any]]
    settings: tuple[object, ...]


def read(path: Path, config: Config) -> Iterator[Message]:
    """The file's inputs in time order, from time 0."""
    reader = find_reader(path, config)
    return reader.read(path, *reader.settings)


def describe(path: Path, config: Config) -> dict[str, Any]:
    reader = find_reader(path, config)
    return {"kind": reader.kind, **reader.describe(path, *reader.settings)}


def find_reader(path: Path, config: Config) -> Reader:
    if not path.exists():
        raise StreamerError(f"{path} does not exist")
    for reader in _readers(config):
        if reader.accepts(path):
            return reader
    raise StreamerError(
        f"{path} is no recording, video, mocap take or ball track that streamer knows. "
        "A table in another layout needs a [[feeds]] mapping in the config: see docs/feeds.md"
    )


def _readers(config: Config) -> Iterator[Reader]:
    """Imported one by one, so that a take does not wait for the video decoder to load."""
    from streamer.storage.recording import reader as recording

    yield Reader("recording", recording.accepts, recording.read, recording.describe, ())
    from streamer.sources.mocap import files as mocap

    yield Reader("mocap", mocap.accepts, mocap.read, mocap.describe, (config.mocap,))
    from streamer.sources.tracking import files as tracking

    def is_tracking(path: Path) -> bool:
        return tracking.accepts(path, config.feeds)

    yield Reader("tracking", is_tracking, tracking.read, tracking.describe, (config.feeds,))
    from streamer.sources.video import files as video

    yield Reader("video", video.accepts, video.read, video.describe, ())
