"""Ball-tracking files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from streamer.messages.base import Message
from streamer.sources.tracking.courtvision import feed, tables
from streamer.sources.tracking.settings import FeedSettings


def accepts(path: Path, feeds: Sequence[FeedSettings] = ()) -> bool:
    return path.is_file() and (path.stem.endswith(tables.SUFFIX) or tables.has_layout(path))


def read(path: Path, feeds: Sequence[FeedSettings] = ()) -> Iterator[Message]:
    return feed.read(path)


def describe(path: Path, feeds: Sequence[FeedSettings] = ()) -> dict[str, object]:
    return {"kind": "tracking", "points": sum(1 for _ in tables.read_points(path))}
