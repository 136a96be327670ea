"""One row or message of a user's feed, read in our terms and units."""

import math
import re
from collections.abc import Callable, Collection
from datetime import UTC, datetime

from streamer.sources.tables import MISSING, number
from streamer.sources.tracking.limits import check_place
from streamer.sources.tracking.settings import METRES, METRES_A_SECOND, SECONDS, FeedSettings
from streamer.sources.tracking.timing import Place

FLAGS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def find(data: object, path: str) -> object:
    """The value at a dotted path such as `ball.position.0`, or None."""
    if isinstance(data, dict) and path in data:
        return data[path]
    for step in path.split("."):
        if isinstance(data, dict):
            data = data.get(step)
        elif isinstance(data, list) and step.isdecimal() and int(step) < len(data):
            data = data[int(step)]
        else:
            return None
    return data


def _word(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, str | int | float):
        word = str(value).strip()
        # As pandas writes whole numbers in a column with gaps.
        return word[:-2] if word.endswith(".0") and word[:-2].isdecimal() else word
    raise ValueError(f"expected a number or text, not a {type(value).__name__}")


class Layout:
    """A feed's mapping, made ready for reading many records."""

    def __init__(self, feed: FeedSettings, separator: str = ";") -> None:
        self.feed = feed
        self.separator = separator
        self.columns = feed.columns()
        self._values = {
            field: {word.strip().casefold(): ours for word, ours in words.items()}
            for field, words in feed.values.items()
        }
        origin, scale = (*feed.origin, 0.0), METRES[feed.units]
        # For each court axis: the feed's axis, its reading at our origin, and metres per unit.
        self.axes = [
            (axis[-1], origin["xyz".index(axis[-1])], -scale if "-" in axis else scale)
            for axis in feed.axes
        ]

    def read(self, lookup: Callable[[str], object]) -> "Record":
        values: dict[str, object] = dict(self.feed.constants)
        for field, names in self.columns.items():
            value = lookup(names[0]) if len(names) == 1 else self._joined(lookup, names)
            if words := self._values.get(field):
                word = "" if value is None else _word(value).casefold()
                value = words.get(word, words.get("*", value) if word else None)
            if isinstance(value, str):
                # Na and Nan are names too.
                is_name = field in ("near", "far", "hitter", "player1", "player2")
                if (word := value.strip()).lower() in MISSING and not (is_name and word.istitle()):
                    continue
            if value is not None and value == value:
                values[field] = value
        return Record(values, self)

    @staticmethod
    def _joined(lookup: Callable[[str], object], names: tuple[str, ...]) -> str:
        return "_".join(_word(part) for name in names if (part := lookup(name)) not in (None, ""))


class Record:
    """Each reader gives None for an absent field, and a ValueError that names a bad one."""

    def __init__(self, values: dict[str, object], layout: Layout) -> None:
        self.values = values
        self._layout = layout

    def text(self, field: str) -> str:
        if field not in self.values:
            return ""
        try:
            return _word(self.values[field])
        except ValueError as error:
            raise self._bad(field, error) from None

    def number(self, field: str) -> float | None:
        value = self.values.get(field)
        if value is None or (isinstance(value, float) and math.isfinite(value)):
            return value
        if type(value) is int and abs(value) < 2**63:
            return float(value)
        word = self.text(field)
        try:
            parsed = number(word, self._layout.separator)
        except ValueError as error:
            raise self._bad(field, error) from None
        return None if math.isnan(parsed) else parsed

    def count(self, field: str) -> int | None:
        value = self.number(field)
        if value is not None and not (0 <= value < 10_000 and value.is_integer()):
            raise self._bad(field, f"{value:g} is not a count")
        return None if value is None else int(value)

    def choice(self, field: str, allowed: Collection[str]) -> str | None:
        word = self.text(field).lower()
        if word and word not in allowed:
            advice = f"translate it under [feeds.values.{field}]"
            raise self._bad(field, f"{word[:40]!r} is not one of {', '.join(allowed)}: {advice}")
        return word or None

    def flag(self, field: str) -> bool | None:
        return FLAGS.get(self.choice(field, FLAGS) or "")

    def speed(self) -> float | None:
        speed = self.number("speed")
        return speed * METRES_A_SECOND[self._layout.feed.speed_units] if speed else None

    def time(self, field: str = "time") -> float | None:
        feed, value = self._layout.feed, self.values.get(field)
        if isinstance(value, str) and ":" in value:
            try:
                return _clock_time(value.strip())
            except ValueError:
                raise self._bad(field, f"{value[:40]!r} is not ISO 8601 or h:mm:ss") from None
        if isinstance(value, datetime):
            return value.timestamp()
        ticks = self.number(field)
        if ticks is None:
            return None
        return ticks / feed.rate if feed.rate else ticks * SECONDS[feed.time_units]

    def place(self, prefix: str = "") -> Place | None:
        """The fields `prefix` + x, y and z, in the court frame."""
        x, y, z = (
            None if (value := self.number(prefix + axis)) is None else (value - zero) * scale
            for axis, zero, scale in self._layout.axes
        )
        if x is None and y is None:
            return None
        if x is None or y is None:
            raise ValueError(f"{prefix.rstrip('_') or 'the ball'} has one coordinate of two")
        check_place(x, y, z)
        return round(x, 4) + 0.0, round(y, 4) + 0.0, None if z is None else round(z, 4)

    def _bad(self, field: str, cause: object) -> ValueError:
        return ValueError(f"{', '.join(self._layout.columns.get(field, (field,)))}: {cause}")


def _clock_time(text: str) -> float:
    if parts := re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,3}):(\d\d(?:[.,]\d+)?)", text):
        return int(parts[1] or 0) * 3600 + int(parts[2]) * 60 + number(parts[3])
    moment = datetime.fromisoformat(text)
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
