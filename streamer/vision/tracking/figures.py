"""Blobs put together into figures of a person's size, each with its feet on the court."""

import math
from typing import NamedTuple

import numpy as np

from streamer.vision.foreground.blobs import (
    AREA,
    BLOB,
    BOTTOM,
    END,
    LEFT,
    RIGHT,
    ROW,
    START,
    STILL,
    TOP,
)
from streamer.vision.kernel import allocating_kernel, kernel
from streamer.vision.tracking.ground import REACH_ASIDE, REACH_UP, Ground

MAX_FIGURES = 16
# In metres and square metres: the least that is a person, and the widest gap within one.
MIN_HEIGHT, MIN_AREA, GAP = 0.6, 0.1, 0.4


class Figure(NamedTuple):
    # The feet, and the metres that one cell's error in them makes along the court and across it.
    x: float
    y: float
    x_error: float
    y_error: float
    # Metres and square metres.
    height: float
    area: float
    # In cells.
    box: tuple[int, int, int, int]
    # The value in `owners` of the blobs that make it up.
    number: int


def gather(
    runs: np.ndarray, blobs: np.ndarray, real: np.ndarray, ground: Ground
) -> tuple[list[Figure], np.ndarray]:
    """The figures, and for each blob the number of its figure, or -1."""
    order = np.argsort(-blobs[:, AREA], kind="stable")
    table, owners = _gather(
        runs, blobs, order[real[order]], ground.optics, *ground.limits, ground.rows
    )
    return [
        Figure(
            x,
            y,
            x_error,
            y_error,
            height,
            area,
            (int(left), int(top), int(right), int(bottom)),
            number,
        )
        for number, (x, y, x_error, y_error, height, area, left, top, right, bottom) in enumerate(
            table.tolist()
        )
    ], owners


@kernel
def _to_court(optics: np.ndarray, column: float, row: float) -> tuple[float, float]:
    """`CourtMap.to_court` for one cell."""
    u, v = column * optics[12] - optics[9], row * optics[12] - optics[10]
    squeeze = max(1 + optics[11] * (u * u + v * v), 0.05)
    u, v = optics[9] + u / squeeze, optics[10] + v / squeeze
    x, y = optics[0] * u + optics[1] * v + optics[2], optics[3] * u + optics[4] * v + optics[5]
    w = max(optics[6] * u + optics[7] * v + optics[8], 1e-6 * (abs(x) + abs(y)) + 1e-30)
    return x / w, y / w


@kernel
def _scale(optics: np.ndarray, column: float, row: float) -> float:
    """Cells to the metre, for something that stands here."""
    (x, y), (next_x, next_y) = _to_court(optics, column, row), _to_court(optics, column + 1, row)
    return 1 / (math.hypot(next_x - x, next_y - y) + 1e-9) if abs(x) + abs(y) < 200 else 0.0


@allocating_kernel
def _gather(
    runs: np.ndarray,
    blobs: np.ndarray,
    order: np.ndarray,
    optics: np.ndarray,
    length: float,
    width: float,
    rows: int,
) -> tuple[np.ndarray, np.ndarray]:
    table = np.empty((MAX_FIGURES, 10))
    owners = np.full(len(blobs), -1)
    count = 0
    for seed in order[: 4 * MAX_FIGURES]:
        if owners[seed] >= 0 or count == MAX_FIGURES:
            continue
        left, top, right, bottom, area = _join(blobs, order, optics, seed, owners, count)
        column, row = _feet(runs, owners, count, top, bottom)
        scale = _scale(optics, column, row) + 1e-9
        cut_off = bottom >= rows - 1
        # The middle of a stance is a little above its lowest point.
        row -= 0.5 + 0.02 * scale
        x, y = _to_court(optics, column, row)
        height, size = (bottom - top) / scale, area / scale**2
        if abs(x) < length and abs(y) < width and MIN_HEIGHT < height < 5 and MIN_AREA < size < 4:
            up_x, up_y = _to_court(optics, column, row - 1)
            doubt = 4 if cut_off else 1
            errors = (
                doubt * math.hypot(up_x - x, 1 / scale),
                doubt * math.hypot(up_y - y, 1 / scale),
            )
            box = float(left), float(top), float(right), float(bottom)
            for i, value in enumerate((x, y) + errors + (height, size) + box):  # noqa: RUF005
                table[count, i] = value
            count += 1
        else:
            for blob in order:
                if owners[blob] == count:
                    owners[blob] = -1
    return table[:count], owners


@kernel
def _join(
    blobs: np.ndarray,
    order: np.ndarray,
    optics: np.ndarray,
    seed: int,
    owners: np.ndarray,
    number: int,
) -> tuple[int, int, int, int, int]:
    """Give the seed each free blob that is close, while together they still fit one person."""
    left, top, right, bottom = (
        blobs[seed, LEFT],
        blobs[seed, TOP],
        blobs[seed, RIGHT],
        blobs[seed, BOTTOM],
    )
    area, owners[seed] = blobs[seed, AREA], number
    scale = max(_scale(optics, (left + right) / 2, bottom), (bottom - top) / REACH_UP)
    moving = 2 * blobs[seed, STILL] < area
    for _ in range(2):
        for blob in order:
            if owners[blob] >= 0:
                continue
            other = blobs[blob]
            aside = max(other[LEFT] - right, left - other[RIGHT])
            above, below = top - other[BOTTOM], other[TOP] - bottom
            wide = max(right, other[RIGHT]) - min(left, other[LEFT])
            tall = max(bottom, other[BOTTOM]) - min(top, other[TOP])
            # A body that is already tall enough has its feet: below is a ball or a shadow.
            whole = bottom - top > 1.5 * scale
            another = aside > 0 and other[BOTTOM] - other[TOP] > 1.1 * scale
            if (
                max(aside, above) < GAP * scale
                and below < (0.1 if whole else 1.5 * GAP) * scale
                and wide < 2 * REACH_ASIDE * scale
                and tall < (REACH_UP if whole else 2.2) * scale
                and not another
                and not (moving and 2 * other[STILL] > other[AREA])
            ):
                left, right = min(left, other[LEFT]), max(right, other[RIGHT])
                top, bottom = min(top, other[TOP]), max(bottom, other[BOTTOM])
                area, owners[blob] = area + other[AREA], number
    return left, top, right, bottom, area


@kernel
def _feet(
    runs: np.ndarray, owners: np.ndarray, number: int, top: int, bottom: int
) -> tuple[float, float]:
    """The lowest point beneath the trunk. A shadow that got through mostly lies to one side."""
    cells = moment = 0.0
    height = bottom - top
    for run in runs:
        if owners[run[BLOB]] == number and top + 0.2 * height <= run[ROW] <= top + 0.8 * height:
            cells += run[END] - run[START]
            moment += (run[END] - run[START]) * (run[END] + run[START] - 1) / 2
    column, lowest = moment / max(cells, 1.0), top
    for run in runs:
        if (
            owners[run[BLOB]] == number
            and max(run[START] - column, column - run[END]) < 0.4 * height
        ):
            lowest = run[ROW]
    return column, lowest + 0.5
