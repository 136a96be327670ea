"""Text exports: a few header rows above a block of numbers."""

import csv
import math
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from streamer.errors import StreamerError
from streamer.sources.mocap.take import check_size

MAX_HEADER_ROWS = 2000
DELIMITERS = "\t;,|"
# How exporters and spreadsheets spell a gap.
GAP = re.compile(r"null|#?n/?a\b|-?1\.#(?:qnan|ind)\d*|-?nan\(ind\)", re.IGNORECASE)
FRAME_ROW = re.compile(r'[\s"]*-?\d')


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


def number(text: str, what: str) -> float:
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not abs(value) < 1e12:
        raise StreamerError(f"{what} is {text[:40]!r}, which is not a number")
    return value


def parse_rows(
    lines: Sequence[str],
    first_line: int,
    width: int,
    delimiter: str | None = None,
    columns: Sequence[int] | None = None,
) -> np.ndarray:
    """The numbers in `columns` of rows `width` wide. Empty lines are skipped."""
    if not any(map(str.strip, lines)):
        raise StreamerError("it holds no frames")

    def parse(some: Sequence[str]) -> np.ndarray | None:
        try:
            rows = np.loadtxt(some, delimiter=delimiter, usecols=columns, comments=None, ndmin=2)
        except ValueError:
            return None
        return rows if columns or rows.shape[1] == width else None

    if (rows := parse(lines)) is not None:
        return rows
    at = next((n for n, line in enumerate(lines) if line.strip() and parse([line]) is None), 0)
    raise StreamerError(_damage(first_line + at, width))


def _damage(line_number: int, width: int) -> str:
    return (
        f"line {line_number} is not a row of {width} plain numbers, like -1234.5: "
        "the file is cut short or damaged"
    )


class Sheet:
    """Delimited text, from the first line that matches `start` to the next that matches `end`."""

    def __init__(self, path: Path, start: str, end: str = "", numeric_rows: int = 0) -> None:
        """The first `numeric_rows` rows belong to the header even if they start with a number."""
        text = read_text(path)
        found = re.search(rf"^[^\w\n]*{start}", text, re.IGNORECASE | re.MULTILINE)
        if not found:
            raise StreamerError(f"it has no line that starts with {start}")
        lines = text[found.start() :].split("\n")
        titles: list[str] = []
        for index, line in enumerate(islice(lines, MAX_HEADER_ROWS)):
            if len(titles) >= numeric_rows and FRAME_ROW.match(line):
                self.lines = lines[index:]
                self.first_line = text.count("\n", 0, found.start()) + index + 1
                break
            if re.search(r"\w", line):
                titles.append(line)
        else:
            raise StreamerError("it holds no frames")
        if end:
            ends = re.compile(end).fullmatch
            last = next((n for n, line in enumerate(self.lines) if ends(line)), None)
            self.lines = self.lines if last is None else [*self.lines[:last], ""]
        self.delimiter = max(DELIMITERS, key="".join(titles).count)
        if self.delimiter not in self.lines[0]:
            raise StreamerError("its columns are not separated by tabs, commas or semicolons")
        self.header = [self.cells(line) for line in titles]

    def row(self, *titles: str) -> list[str]:
        """The header row that starts with one of these, in any case."""
        wanted = {title.lower() for title in titles}
        for row in self.header:
            if next(filter(None, row), "").lower() in wanted:
                return row
        raise StreamerError(f"its header has no {titles[0]} row")

    def cells(self, line: str) -> list[str]:
        try:
            cells = next(csv.reader([line], delimiter=self.delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise StreamerError(f"its header is damaged: {error}") from error
        return [cell.strip() for cell in cells]

    def _frames(self, width: int, columns: Sequence[int]) -> np.ndarray:
        """These columns of the rows below the header. Empty cells are NaN."""
        lines, mark = list(self.lines), self.delimiter
        first_line = self.first_line
        if len(lines) > 1 and lines[-1].strip():
            usual = min(width - 1, lines[-2].count(mark))
            if lines[-1].count(mark) < usual:
                raise StreamerError(_damage(first_line + len(lines) - 1, width))
        for index, line in enumerate(lines):
            line = line.replace('"', "").replace(" ", "").rstrip(mark)
            short = width - 1 - line.count(mark)
            if short < 0:
                raise StreamerError(_damage(first_line + index, width))
            if mark != ",":
                line = line.replace(",", ".")
            if "N" in line or "#" in line or "n" in line:
                line = GAP.sub("", line)
            if line:
                gap = f"{mark}nan{mark}"
                line = (line + mark * (short + 1)).replace(mark * 2, gap).replace(mark * 2, gap)
            lines[index] = line
        return parse_rows(lines, first_line, width, mark, columns)

    def markers(
        self, width: int, starts: Sequence[int], frame_column: int | None = 0
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """[frame, marker, xyz] of the markers whose x is in `starts`, and the frames' numbers."""
        check_size(len(self.lines), len(starts), sum(map(len, self.lines)))
        columns = [start + axis for start in starts for axis in range(3)]
        rows = self._frames(max(width, columns[-1] + 1), [frame_column or 0, *columns])
        numbers = None if frame_column is None else rows[:, 0]
        return rows[:, 1:].reshape(len(rows), -1, 3), numbers
