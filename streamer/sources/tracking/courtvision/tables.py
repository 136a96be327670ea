"""The three CourtVision tables: a match's trajectories, its point records, and players' names."""

import logging
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from streamer.court import Hand
from streamer.messages.tracking import Ending, Player, Score
from streamer.sources.tables import Table, find_header, number, open_table, top_lines
from streamer.sources.tracking.limits import check_place

log = logging.getLogger(__name__)

SUFFIX = "_ball_trajectory"
COLUMNS = ("point_ID", "strike_index", "position", "x", "y", "z")
POSITIONS = frozenset({"hit", "peak", "net", "bounce", "last"})
ENDINGS: dict[str, Ending] = {
    "ace": "winner",
    "winner": "winner",
    "forced error": "error",
    "unforced error": "error",
    "faulty serve": "fault",
    "doublefault": "fault",
}
HANDS: dict[str, Hand] = {"right-handed": "right", "left-handed": "left"}


class Event(NamedTuple):
    point: str
    strike: int | None
    position: str
    x: float
    y: float
    z: float | None


class Record(NamedTuple):
    """A row of the point record. The last three fields are known only once the point is over."""

    server: Player | None
    receiver: Player | None
    doubles: bool
    score: Score | None
    serve_speed: float | None
    ending: Ending
    strikes: int | None
    server_won: bool | None


def match_code(path: Path) -> str:
    return path.stem.removesuffix(SUFFIX)


def is_blank(path: Path) -> bool:
    """Matches that were not tracked are published as empty files."""
    return not "".join(top_lines(path)).strip('" \t')


def read_points(path: Path, level: int = logging.WARNING) -> Iterator[list[Event]]:
    """Each point's rows. Bad rows are left out, and logged at `level`."""
    if not is_blank(path):
        for _, events in groupby(_events(open_table(path, COLUMNS), level), lambda row: row[0]):
            yield list(events)


def _events(table: Table, level: int) -> Iterator[Event]:
    previous = None
    for line, (point, strike, position, *place) in table.records(*COLUMNS):
        try:
            position = position.lower()
            if position not in POSITIONS:
                raise ValueError(f"position {position!r} is not hit, peak, net, bounce or last")
            if not 0 < len(point) <= 200 or "\0" in point:
                raise ValueError("point_ID must have 1 to 200 characters")
            x, y, z = map(table.number, place)
            height = None if math.isnan(z) else z
            check_place(x, y, height)
            event = Event(point, _count(table, strike), position, x, y, height)
        except ValueError as error:
            log.log(level, "%s", table.error(line, error))
            continue
        if event != previous:
            yield event
        previous = event


def _count(table: Table, text: str) -> int | None:
    value = table.number(text)
    if math.isnan(value):
        return None
    if not (0 <= value < 10_000 and value.is_integer()):
        raise ValueError(f"{text!r} is not a count")
    return int(value)


def _beside(path: Path, folder: str, name: str) -> Path | None:
    """In the published layout, or in the trajectory's own folder."""
    homes = (path.parent, path.absolute().parent.parent, path.resolve().parent.parent)
    places = (place for home in homes for place in (home / name, home / folder / name))
    return next((place for place in places if place.is_file()), None)


@lru_cache(maxsize=4)
def _players(path: Path, _modified: int) -> dict[str, Player]:
    table = open_table(path, ("name", "id"))
    return {
        key: Player(name=name[:200], hand=HANDS.get(hand.lower()))
        for _, (name, key, hand) in table.records("name", "id", "player_handedness")
        if name
    }


def read_records(path: Path, level: int = logging.WARNING) -> dict[str, Record]:
    """The records of the match in a trajectory file, by point; none if they are not beside it."""
    match = match_code(path)
    found = _beside(path, "play_by_play", f"{match}_pbp.csv")
    names = _beside(path, "misc", "player_ids.csv")
    if not (found and names):
        lacking = "player_ids.csv" if found else f"{match}_pbp.csv"
        log.log(level, "%s has no %s near it, so its players have no names", path.name, lacking)
    if found is None or is_blank(found):
        return {}
    players = _players(names, names.stat().st_mtime_ns) if names else {}
    table = open_table(found, ("point_ID", "server_id", "returner_id"))
    records: dict[str, Record] = {}
    for line, (point, server, receiver, winner, first, end, radar, *cells) in table.records(
        *("point_ID", "server_id", "returner_id", "point_winner_id", "player1", "point_end_type"),
        *(
            "serve_speed_kph",
            "rally_length",
            "serve_num",
            "is_tiebreak",
            "server_score",
            "returner_score",
        ),
        *("p1_cum_games", "p2_cum_games", "p1_cum_sets", "p2_cum_sets"),
    ):
        try:
            length, *counts = (_count(table, cell) for cell in cells)
        except ValueError as error:
            log.log(level, "%s", table.error(line, error))
            length, counts = None, []
        ending = ENDINGS.get(end.lower(), "unknown")
        # `rally_length` leaves out a final error.
        strikes = None if length is None else length + (ending == "error")
        record = Record(
            players.get(server),
            players.get(receiver),
            "-" in server and "-" in receiver,
            _score(match, point, counts, server == first) if counts else None,
            _speed(radar),
            ending,
            {"fault": 1, "unknown": None}.get(ending, strikes),
            winner == server if winner in (server, receiver) else None,
        )
        records.setdefault(point, record)
    return records


def _speed(radar: str) -> float | None:
    """Metres a second, from the likes of "177 KPH"; a radar that missed the serve says "0 KPH"."""
    found = re.match(r"\d{2,3}([.,]\d+)?(?!\d)", radar)
    kph = number(found[0]) if found else 0
    return round(kph / 3.6, 2) if 60 <= kph <= 270 else None


def _score(match: str, point: str, counts: list[int | None], first_serves: bool) -> Score | None:
    serve, tiebreak, server_points, receiver_points, *totals = counts
    if server_points is None or receiver_points is None:
        return None
    order = (0, 1, 2, 3) if first_serves else (1, 0, 3, 2)
    server_games, receiver_games, server_sets, receiver_sets = (totals[i] or 0 for i in order)
    return Score(
        time=0.0,
        match=match,
        point=point,
        serve=2 if serve == 2 else 1,
        server_points=server_points,
        receiver_points=receiver_points,
        server_games=server_games,
        receiver_games=receiver_games,
        server_sets=server_sets,
        receiver_sets=receiver_sets,
        tiebreak=bool(tiebreak),
    )


def has_layout(path: Path) -> bool:
    """True even with a column missing, so that reading can say which."""
    return len(find_header(path, COLUMNS)[1]) <= 1
