"""Ball-tracking files: CourtVision matches, and CSV or JSON Lines in any mapped layout."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.tracking import Ball, Lineup
from streamer.sources.tracking import mapped_files
from streamer.sources.tracking.courtvision import feed as courtvision
from streamer.sources.tracking.courtvision.tables import SUFFIX, has_layout, is_blank
from streamer.sources.tracking.settings import FeedSettings

TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".json")


def accepts(path: Path, feeds: Sequence[FeedSettings] = ()) -> bool:
    if not path.is_file():
        return False
    try:
        if is_blank(path) and not path.stem.endswith(SUFFIX):
            raise StreamerError(f"{path.name} is empty")
        return _is_courtvision(path) or mapped_files.choose(path, feeds) is not None
    except StreamerError:
        # A table that cannot be read has a cause worth telling; other files are for other readers.
        if path.suffix.lower() in TEXT_SUFFIXES:
            raise
        return False


def read(path: Path, feeds: Sequence[FeedSettings] = ()) -> Iterator[Message]:
    feed = _mapping(path, feeds)
    return mapped_files.read(path, feed) if feed else courtvision.read(path)


def describe(path: Path, feeds: Sequence[FeedSettings] = ()) -> dict[str, object]:
    feed = _mapping(path, feeds)
    marks: Counter[str] = Counter()
    points: set[tuple[str, str]] = set()
    players: set[str] = set()
    seconds = 0.0
    for message in read(path, feeds):
        seconds = max(seconds, message.time)
        if isinstance(message, Ball):
            marks[message.mark or "sample"] += 1
            points.add((message.match, message.point))
        elif isinstance(message, Lineup):
            players.update(player.name for player in (message.near, message.far) if player)
    return {
        "layout": feed.name if feed else "courtvision",
        "players": sorted(players),
        "points": sum(bool(point) for _, point in points),
        "hits": marks["hit"],
        "net_crossings": marks["net"],
        "bounces": marks["bounce"],
        "samples": marks["sample"],
        "duration": round(seconds, 3),
        "times": "measured" if feed and mapped_files.is_timed(path, feed) else "reconstructed",
    }


def _is_courtvision(path: Path) -> bool:
    return path.stem.endswith(SUFFIX) or has_layout(path)


def _mapping(path: Path, feeds: Sequence[FeedSettings]) -> FeedSettings | None:
    """None for CourtVision."""
    if _is_courtvision(path):
        return None
    if feed := mapped_files.choose(path, feeds):
        return feed
    raise StreamerError(f"no [[feeds]] mapping fits {path.name}: see docs/feeds.md")
