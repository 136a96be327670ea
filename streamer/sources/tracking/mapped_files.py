"""CSV and JSON Lines files, read through a mapping."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatch
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.tracking import DOUBLES_UNSUPPORTED, Ball, Lineup, PointEnd
from streamer.sources.tables import Table, find_header, open_table, top_lines
from streamer.sources.tracking import timing
from streamer.sources.tracking.mapping import MAX_BYTES, lookups, parse
from streamer.sources.tracking.record import Layout
from streamer.sources.tracking.settings import FeedSettings
from streamer.sources.tracking.translate import Translator

log = logging.getLogger(__name__)

# A file that uses our own field names needs no mapping.
PLAIN = FeedSettings(name="plain")
PLAIN_COLUMNS = (("x", "y", "mark"), ("time", "x", "y", "z"))
# Bad rows that are reported one by one.
REPORTED = 100

Lookup = Callable[[str], object]


def choose(path: Path, feeds: Sequence[FeedSettings]) -> FeedSettings | None:
    """The feed whose names fit the file best, if at least half of them are there."""
    best, most = None, (0.49, 0)
    for feed in (*feeds, PLAIN):
        if fnmatch(path.name, feed.files):
            for names in _needed(feed):
                found = _count_present(path, feed, names)
                fit = (found / len(names), found if feed.fields else 0)
                if fit > most and (feed.fields or (found == len(names) and most[0] < 1)):
                    best, most = feed, fit
    return best


def read(path: Path, feed: FeedSettings) -> Iterator[Message]:
    timed = is_timed(path, feed)
    messages = _messages(path, *_records(path, feed), timed)
    start = feed.start if timed else 0.0
    for message in messages if timed else _with_times(messages):
        if isinstance(message, Lineup) and message.doubles:
            raise StreamerError(f"{path.name}: {DOUBLES_UNSUPPORTED}")
        start = message.time if start is None else start
        yield replace(message, time=round(message.time - start, 6))


def is_timed(path: Path, feed: FeedSettings) -> bool:
    return "time" in feed.fields if feed.fields else _count_present(path, feed, ["time"]) > 0


def _needed(feed: FeedSettings) -> Sequence[Sequence[str]]:
    if not feed.fields:
        return PLAIN_COLUMNS
    return [list(dict.fromkeys(name for names in feed.columns().values() for name in names))]


def _is_json(path: Path) -> bool:
    first = next((line.strip() for line in top_lines(path) if line.strip()), "")
    if first in ("[", "{") and path.suffix.lower() == ".json":
        raise StreamerError(f"{path.name} is one JSON document: save it with one record a line")
    return first.startswith(("{", "[{")) or path.suffix.lower() in (".jsonl", ".ndjson")


def _count_present(path: Path, feed: FeedSettings, names: Sequence[str]) -> int:
    if _is_json(path):
        records = [lookup for _, lookup in islice(_json_records(path, feed), 500)]
        return sum(any(_has(lookup, name) for lookup in records) for name in names)
    return len(names) - len(find_header(path, names)[1])


def _has(lookup: Lookup, name: str) -> bool:
    try:
        return lookup(name) is not None
    except ValueError:
        return False


def _json_records(path: Path, feed: FeedSettings) -> Iterator[tuple[int, Lookup]]:
    with path.open("rb") as file:
        for line, text in enumerate(iter(partial(file.readline, MAX_BYTES + 1), b""), 1):
            if len(text) > MAX_BYTES:
                raise StreamerError(f"{path.name} line {line} is longer than {MAX_BYTES} bytes")
            if text.strip():
                try:
                    yield from ((line, lookup) for lookup in lookups(parse(text), feed.records))
                except ValueError as error:
                    yield line, partial(_fail, error)


def _fail(error: ValueError, _name: str) -> object:
    raise error


def _open(path: Path, feed: FeedSettings) -> Table:
    *others, last = _needed(feed)
    for names in others:
        if _count_present(path, feed, names) == len(names):
            return open_table(path, names)
    return open_table(path, last)


def _table_records(table: Table, layout: Layout) -> Iterator[tuple[int, Lookup]]:
    names = [name for names in layout.columns.values() for name in names]
    for line, cells in table.records(*names):
        yield line, dict(zip(names, cells, strict=True)).get


def _records(path: Path, feed: FeedSettings) -> tuple[Iterator[tuple[int, Lookup]], Layout]:
    if _is_json(path):
        return _json_records(path, feed), Layout(feed)
    table = _open(path, feed)
    layout = Layout(feed, table.separator)
    layout.columns = {
        field: names
        for field, names in layout.columns.items()
        if table.column(names[0]) is not None
    }
    return _table_records(table, layout), layout


def _messages(
    path: Path, records: Iterable[tuple[int, Lookup]], layout: Layout, timed: bool
) -> Iterator[Message]:
    translator = Translator(layout.feed, path.name)
    time, bad, first_error, any_good = None, 0, "it has no rows", False
    # What comes before the first time, such as a lineup, waits for it.
    waiting: list[Message] = []
    for line, lookup in records:
        try:
            record = layout.read(lookup)
            sent = record.time() if timed else 0.0
            if sent is None and "x" in record.values:
                raise ValueError("the ball has no time")
            messages = translator.translate(record, (time or 0.0) if sent is None else sent)
        except ValueError as error:
            bad += 1
            first_error = f"line {line}: {error}" if bad == 1 else first_error
            if bad <= REPORTED:
                log.warning("%s line %d: %s", path.name, line, error)
            continue
        time = time if sent is None else sent
        if time is None:
            waiting += messages
            continue
        yield from (replace(message, time=time) for message in waiting)
        yield from messages
        any_good = any_good or bool(waiting or messages)
        waiting.clear()
    if not any_good:
        raise StreamerError(f"{path.name} gave nothing as feed {layout.feed.name}: {first_error}")
    if bad > REPORTED:
        log.warning("%s has %d more bad rows", path.name, bad - REPORTED)


def _with_times(messages: Iterable[Message]) -> Iterator[Message]:
    start = 0.0
    for point in _points(messages):
        events = [ball for ball in point if isinstance(ball, Ball) and ball.x is not None]
        places = [(ball.mark or "", (ball.x or 0.0, ball.y or 0.0, ball.z)) for ball in events]
        times = dict(zip(map(id, events), timing.reconstruct(places), strict=True))
        time = 0.0
        for message in point:
            time = times.get(id(message), time + timing.CALL * isinstance(message, PointEnd))
            yield replace(message, time=start + time)
        # Scores with no ball among them are all known from the start.
        start += time + timing.BETWEEN_POINTS * bool(events)


def _points(messages: Iterable[Message]) -> Iterator[list[Message]]:
    """Runs of messages that end with a call, or before a new id or a serve."""
    run: list[Message] = []
    last_ball = -1
    for message in messages:
        if isinstance(message, Ball):
            before = run[last_ball] if last_ball >= 0 else None
            if isinstance(before, Ball) and _opens_point(message, before):
                yield run[: last_ball + 1]
                run = run[last_ball + 1 :]
            last_ball = len(run)
        run.append(message)
        if isinstance(message, PointEnd):
            yield run
            run, last_ball = [], -1
    yield run


def _opens_point(ball: Ball, before: Ball) -> bool:
    serve = ball.mark == "hit" and ball.strike is not None and ball.strike <= 1
    return serve or (ball.match, ball.point) != (before.match, before.point)
