"""Users' CSV tables, as spreadsheets and people really save them.

The separator is a comma, semicolon, tab or bar. Titles above the header, blank rows, repeated
headers, the case and spacing of column names, and decimal commas make no difference.
"""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from streamer.errors import StreamerError

SEPARATORS = ",;\t|"
# The header must be within this many lines and characters of the top.
HEADER_LINES = 100
HEADER_CHARACTERS = 1 << 18
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})

Row = tuple[int, list[str]]


def fold(name: str) -> str:
    """A column's name without its case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-]+", "", name).casefold()


def number(text: str, separator: str = ";") -> float:
    """A cell's finite value, or NaN for an empty one. Anything else is a ValueError."""
    try:
        value = float(text)
    except ValueError:
        return _spelled_number(text.strip(), separator)
    if math.isinf(value):
        raise ValueError(f"{text!r} is not a finite number")
    return value


def _spelled_number(text: str, separator: str) -> float:
    if text.casefold() in MISSING:
        return math.nan
    plain = re.sub(r"[\s']", "", text).replace("\N{MINUS SIGN}", "-")
    if separator == "," and re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", plain):
        raise ValueError(f"the comma in {text!r} may mark decimals or thousands: use a point")
    if re.fullmatch(r"[-+]?\d{1,3}((,\d{3})+\.\d*|(,\d{3}){2,})", plain):
        plain = plain.replace(",", "")
    elif re.fullmatch(r"[-+]?\d{1,3}(\.\d{3})+,\d*", plain):
        plain = plain.replace(".", "")
    try:
        value = float(plain.replace(",", "."))
    except ValueError:
        raise ValueError(f"{text[:40]!r} is not a number") from None
    if math.isinf(value):
        raise ValueError(f"{text!r} is not a finite number")
    return value


def rows(path: Path, separator: str) -> Iterator[Row]:
    """Each row that holds anything, with its line number. Cells keep their spaces."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                if cells and (cells[0].strip() or "".join(cells).strip()):
                    yield reader.line_num, cells
        except UnicodeDecodeError:
            raise _not_text(path) from None
        except csv.Error as error:
            raise StreamerError(f"{path.name} line {reader.line_num}: {error}") from None


def top_lines(path: Path) -> list[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(HEADER_CHARACTERS).split("\n")[:HEADER_LINES]
    except UnicodeDecodeError:
        raise _not_text(path) from None


def _not_text(path: Path) -> StreamerError:
    return StreamerError(f"{path.name} is not UTF-8 text: save it as 'CSV UTF-8'")


@dataclass(frozen=True)
class Table:
    """Iterating gives (line number, cells), with at least as many cells as the header has."""

    path: Path
    separator: str
    header: list[str]
    header_line: int

    def column(self, name: str) -> int | None:
        folded = fold(name)
        found = [index for index, title in enumerate(self.header) if fold(title) == folded]
        if len(found) > 1:
            found = [index for index in found if self.header[index] == name]
            if len(found) != 1:
                raise self.error(self.header_line, f"more than one column is named {name!r}")
        return found[0] if found else None

    def number(self, text: str) -> float:
        return number(text, self.separator)

    def error(self, line: int, cause: object) -> StreamerError:
        return StreamerError(f"{self.path.name} line {line}: {cause}")

    def __iter__(self) -> Iterator[Row]:
        width, first = len(self.header), self.header[0]
        for line, cells in rows(self.path, self.separator):
            if line <= self.header_line:
                continue
            if cells[0].strip() == first and [cell.strip() for cell in cells] == self.header:
                continue
            if len(cells) < width:
                cells += [""] * (width - len(cells))
            yield line, cells

    def records(self, *names: str) -> Iterator[Row]:
        """The named cells of each row, stripped. A column that the table lacks reads as empty."""
        columns = [self.column(name) for name in names]
        for line, cells in self:
            yield line, ["" if index is None else cells[index].strip() for index in columns]


def _candidates(path: Path) -> Iterator[Table]:
    for line, text in enumerate(top_lines(path), 1):
        for separator in SEPARATORS:
            try:
                cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True), [])
            except csv.Error:
                continue
            if any(header := [cell.strip() for cell in cells]):
                yield Table(path, separator, header, line)


def find_header(path: Path, names: Iterable[str]) -> tuple[Table | None, list[str]]:
    """The table whose header has most of these columns, and those that it lacks."""
    wanted = {fold(name): name for name in names}
    best, lacking = None, list(wanted.values())
    for table in _candidates(path):
        present = set(map(fold, table.header))
        absent = [name for folded, name in wanted.items() if folded not in present]
        if not absent:
            return table, absent
        if best is None or (len(absent), len(best.header)) < (len(lacking), len(table.header)):
            best, lacking = table, absent
    return best, lacking


def open_table(path: Path, required: Sequence[str] = ()) -> Table:
    """The table whose header has all these columns; given none, the first of the widest rows."""
    if required:
        best, lacking = find_header(path, required)
    else:
        # An unnamed index column leaves a header one name short of its rows.
        top = islice(_candidates(path), 20 * len(SEPARATORS))
        best, lacking = max(top, key=lambda it: sum(map(bool, it.header[1:])), default=None), []
    if best is None:
        raise StreamerError(f"{path.name} is empty")
    if lacking:
        found = ", ".join(best.header)[:300]
        raise best.error(best.header_line, f"no column {', '.join(lacking)} among: {found}")
    return best
