"""A CourtVision match as the live feed would have sent it.

Only `time` is computed from the future. What a point's record says of its end is sent after it.
"""

import logging
import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from msgspec.structs import replace

from streamer.court import opposite, side_of
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.tracking import DOUBLES_UNSUPPORTED, Ball, Lineup, Mark, PointEnd
from streamer.sources.tracking import timing
from streamer.sources.tracking.courtvision.tables import (
    Event,
    Record,
    match_code,
    read_points,
    read_records,
)

log = logging.getLogger(__name__)


def is_doubles(match: str, records: dict[str, Record]) -> bool:
    coded = re.search(r"\d{4}(DM|DD|MD|WD|XD|MX)\d{3}$", match)
    return bool(coded) or any(record.doubles for record in records.values())


def _flown(events: list[Event]) -> list[Event]:
    """A point's rows without those that give the future away: `last`, and peaks after a bounce."""
    kept, rising = [], False
    for event in events:
        if event.position != "last" and (event.position != "peak" or rising):
            kept.append(event)
        if event.position != "net":
            rising = event.position == "hit"
    return kept


def points(path: Path, level: int) -> Iterator[tuple[list[Event], Record | None, Lineup | None]]:
    """Each point's events, its record, and who is at which end. Bad rows are logged at `level`."""
    records = read_records(path, level)
    if is_doubles(match_code(path), records):
        raise StreamerError(f"{path.name}: {DOUBLES_UNSUPPORTED}")
    lineup, game = None, None
    for rows in read_points(path, level):
        if events := _flown(rows):
            if record := records.get(events[0].point):
                lineup, game = _lineup(events[0], record, lineup, game), _game(events[0])
            yield events, record, lineup


def read(path: Path, level: int = logging.WARNING) -> Iterator[Message]:
    match, source = match_code(path), path.name
    start, announced = 0.0, None
    for events, record, lineup in points(path, level):
        first = events[0]
        if lineup and (lineup, _game(first)) != announced:
            announced = lineup, _game(first)
            yield replace(lineup, time=round(start, 3), source=source, match=match)
        if record and record.score:
            yield replace(record.score, time=round(start, 3), source=source)
        times = timing.reconstruct([(event.position, event[3:]) for event in events])
        for (point, strike, mark, x, y, z), time in zip(events, times, strict=True):
            yield Ball(
                time=round(start + time, 3),
                source=source,
                x=x,
                y=y,
                z=z,
                mark=cast(Mark, mark),
                match=match,
                point=point,
                strike=strike,
                speed=record.serve_speed if record and (strike, mark) == (1, "hit") else None,
                in_play=True,
            )
        start += times[-1] + timing.CALL
        ending = record.ending if record else "unknown"
        yield PointEnd(
            time=round(start, 3),
            source=source,
            match=match,
            point=first.point,
            ending=ending,
            strikes=record.strikes if record else None,
        )
        start += timing.AFTER_FAULT if ending == "fault" else timing.BETWEEN_POINTS
    if not start:
        log.log(level, "%s holds no tracked points", source)


def _game(event: Event) -> tuple[int, int] | None:
    """The set and game in a point's id."""
    found = re.match(r"(\d+)_(\d+)_", event.point)
    return (int(found[1]), int(found[2])) if found else None


def _lineup(
    first: Event, record: Record, last: Lineup | None, then: tuple[int, int] | None
) -> Lineup:
    """Who is at which end, by the point's serve, or by the rules if that was not tracked."""
    struck, now = first.position == "hit", _game(first)
    end = side_of(first.x) if struck else opposite(side_of(first.x))
    served = struck and abs(first.x) > 9 and (first.z is None or first.z > 1.8)
    tiebreak = record.score and record.score.tiebreak
    if not served and not tiebreak and last and then and now and then[0] == now[0]:
        changed = (now[1] // 2 - then[1] // 2) % 2 == 1
        end = "near" if (last.near == record.server) != changed else "far"
    near, far = (record.server, record.receiver)[:: 1 if end == "near" else -1]
    return Lineup(time=0.0, near=near, far=far)
