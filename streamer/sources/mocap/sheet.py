"""Text exports: a few header lines above a block of numbers."""

import csv
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from streamer.errors import StreamerError

MAX_HEADER_LINES = 60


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
    lines: Sequence[str], width: int, delimiter: str | None, first_line: int
) -> np.ndarray:
    """Rows of `width` numbers. Empty lines are skipped; errors name the line."""
    if not any(map(str.strip, lines)):
        raise StreamerError("it holds no frames")
    try:
        rows = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
        if rows.shape[1] == width:
            return rows
    except ValueError:
        pass
    for line_number, line in enumerate(lines, first_line):
        cells = line.split(delimiter) if line.strip() else []
        if cells and len(cells) != width:
            raise StreamerError(
                f"line {line_number} has {len(cells)} values where {width} belong: "
                "the file is cut short or damaged"
            )
        for cell in cells:
            if cell.strip().lower() != "nan":
                number(cell.replace(",", "‚"), f"a value on line {line_number}")
    raise StreamerError("its numbers cannot be read")
