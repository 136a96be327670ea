"""Blobs put together into figures of a person's size, each with its feet on the court."""

import math
from typing import NamedTuple

import numpy as np

from streamer.court import HALF_LENGTH
from streamer.vision.foreground.background import Background, Box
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
from streamer.vision.tracking.ground import REACH_ASIDE, REACH_UP, Ground, Optics

MAX_FIGURES = 16
# In metres and square metres: the least that is a person, and the widest gap within one.
MIN_HEIGHT, MIN_AREA, GAP = 0.6, 0.1, 0.4
# No more than this is a ball, with its blur.
BALL_AREA = 0.012


class Figure(NamedTuple):
    # The value in `owners` of the blobs that make it up.
    number: int
    # In cells: its box, and where it stands.
    box: Box
    column: float
    row: float
    # Cells to the metre, and square metres.
    scale: float
    area: float
    # The feet, and the metres that one cell's error in them makes along the court and across it.
    x: float
    y: float
    x_error: float
    y_error: float
    # The sign of x that leads away from the camera.
    away: float
    # The share of its main blob that has not stirred of late.
    stillness: float

    @property
    def body(self) -> Box:
        """Its box, less whatever sticks far out to the side."""
        (left, top, right, bottom), reach = self.box, 0.7 * self.scale
        return (
            max(left, int(self.column - reach)),
            top,
            min(right, int(self.column + reach)),
            bottom,
        )


def gather(
    background: Background, ground: Ground, players: list[Box]
) -> tuple[list[Figure], np.ndarray]:
    """The figures, and for each blob the number of its figure, or -1.

    `players` are the last boxes of people who are known to be two, however close they come.
    """
    known = np.array(players, np.int64).reshape(-1, 4)
    boxes, measures, owners = _gather(
        background.runs,
        background.blobs,
        background.real,
        known,
        ground.optics,
        ground.limits,
        ground.rows,
    )
    rows = enumerate(zip(boxes.tolist(), measures.tolist(), strict=True))
    return [Figure(number, tuple(box), *values) for number, (box, values) in rows], owners


@kernel
def _to_court(optics: Optics, column: float, row: float) -> tuple[float, float]:
    """`CourtMap.to_court` for one cell."""
    matrix, centre_x, centre_y, bend, step = optics
    u, v = column * step - centre_x, row * step - centre_y
    squeeze = max(1 + bend * (u * u + v * v), 0.05)
    u, v = centre_x + u / squeeze, centre_y + v / squeeze
    x = matrix[0, 0] * u + matrix[0, 1] * v + matrix[0, 2]
    y = matrix[1, 0] * u + matrix[1, 1] * v + matrix[1, 2]
    w = max(matrix[2, 0] * u + matrix[2, 1] * v + matrix[2, 2], 1e-6 * (abs(x) + abs(y)) + 1e-30)
    return x / w, y / w


@kernel
def _scale(optics: Optics, column: float, row: float) -> float:
    """Cells to the metre, for something that stands here."""
    (x, y), (next_x, next_y) = _to_court(optics, column, row), _to_court(optics, column + 1, row)
    return 1 / (math.hypot(next_x - x, next_y - y) + 1e-9) if abs(x) + abs(y) < 200 else 1e-9


@allocating_kernel
def _largest_first(blobs: np.ndarray, real: np.ndarray) -> np.ndarray:
    numbers = np.flatnonzero(real)
    return numbers[np.argsort(-blobs[numbers, AREA], kind="mergesort")]


@allocating_kernel
def _gather(
    runs: np.ndarray,
    blobs: np.ndarray,
    real: np.ndarray,
    known: np.ndarray,
    optics: Optics,
    limits: tuple[float, float],
    rows: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    boxes, measures = np.empty((MAX_FIGURES, 4), np.int64), np.empty((MAX_FIGURES, 10))
    owners, order = np.full(len(blobs), -1), _largest_first(blobs, real)
    count = 0
    for seed in order[: 4 * MAX_FIGURES]:
        if owners[seed] >= 0 or count == MAX_FIGURES:
            continue
        owners[seed] = count
        cells = _join(blobs, order, known, optics, seed, owners, boxes[count])
        left, top, right, bottom = boxes[count]
        column, row = _feet(runs, owners, count, top, bottom)
        scale = _scale(optics, column, row)
        # The middle of a stance is a little above its lowest point.
        row -= 0.02 * scale
        x, y = _to_court(optics, column, row)
        height, width, area = (bottom - top) / scale, (right - left) / scale, cells / scale**2
        # Officials stand by the camera with their feet out of the picture.
        cut_off = bottom >= rows - 1
        length = min(limits[0], HALF_LENGTH + 4) if cut_off else limits[0]
        graphic = width > 1.2 and area > 0.85 * width * height
        person = MIN_HEIGHT < height < 5 and MIN_AREA < area < 4 and not graphic
        up_x, up_y = _to_court(optics, column, row - 1)
        doubt = 4 if cut_off else 1
        x_error = doubt * math.hypot(up_x - x, 1 / scale)
        y_error = doubt * math.hypot(up_y - y, 1 / scale)
        if person and abs(x) < length + min(x_error, 3) and abs(y) < limits[1]:
            away, still = math.copysign(1, up_x - x), blobs[seed, STILL] / blobs[seed, AREA]
            for i, value in enumerate(
                (column, row, scale, area, x, y, x_error, y_error, away, still)
            ):
                measures[count, i] = value
            count += 1
        else:
            for blob in order:
                if owners[blob] == count:
                    owners[blob] = -1
    return boxes[:count], measures[:count], owners


@kernel
def _whose(blob: np.ndarray, known: np.ndarray) -> int:
    """The known box that this blob nearly fills, or -1."""
    for i, box in enumerate(known):
        wide = min(blob[RIGHT], box[RIGHT]) - max(blob[LEFT], box[LEFT])
        tall = min(blob[BOTTOM], box[BOTTOM]) - max(blob[TOP], box[TOP])
        own = (blob[RIGHT] - blob[LEFT]) * (blob[BOTTOM] - blob[TOP])
        larger = max(own, (box[RIGHT] - box[LEFT]) * (box[BOTTOM] - box[TOP]))
        if wide > 0 and wide * tall > 0.4 * larger:
            return i
    return -1


@kernel
def _join(
    blobs: np.ndarray,
    order: np.ndarray,
    known: np.ndarray,
    optics: Optics,
    seed: int,
    owners: np.ndarray,
    box: np.ndarray,
) -> int:
    """Give the seed each free blob nearby, while they still fit one person. Returns their area."""
    left, top, right, bottom, area = blobs[seed, : AREA + 1]
    scale = max(_scale(optics, (left + right) / 2, float(bottom)), (bottom - top) / REACH_UP)
    moving, whose = 2 * blobs[seed, STILL] < area, _whose(blobs[seed], known)
    for _ in range(2):
        for blob in order:
            other = blobs[blob]
            if owners[blob] >= 0 or other[AREA] <= BALL_AREA * scale**2:
                continue
            aside = max(other[LEFT] - right, left - other[RIGHT])
            above, below = top - other[BOTTOM], other[TOP] - bottom
            wide = max(right, other[RIGHT]) - min(left, other[LEFT])
            tall = max(bottom, other[BOTTOM]) - min(top, other[TOP])
            # A body that is already tall enough has its feet: what lies below is a shadow.
            whole = bottom - top > 1.5 * scale
            fits = (
                max(aside, above) < GAP * scale
                and below < (0.1 if whole else 1.5 * GAP) * scale
                and wide < 2 * REACH_ASIDE * scale
                and tall < (REACH_UP if whole else 2.2) * scale
            )
            separate = (
                (aside > 0 and other[BOTTOM] - other[TOP] > 1.1 * scale)
                or (moving and 2 * other[STILL] > other[AREA])
                or _whose(other, known) not in (-1, whose)
            )
            if fits and not separate:
                left, right = min(left, other[LEFT]), max(right, other[RIGHT])
                top, bottom = min(top, other[TOP]), max(bottom, other[BOTTOM])
                area, owners[blob] = area + other[AREA], owners[seed]
    box[LEFT], box[TOP], box[RIGHT], box[BOTTOM] = left, top, right, bottom
    return area


@kernel
def _feet(
    runs: np.ndarray, owners: np.ndarray, number: int, top: int, bottom: int
) -> tuple[float, float]:
    """The lowest point beneath the trunk. A shadow that got through mostly lies to one side."""
    cells = moment = 0.0
    height = bottom - top
    for run in range(len(runs)):
        row, start, end = runs[run, ROW], runs[run, START], runs[run, END]
        if owners[runs[run, BLOB]] == number and 0.25 * height <= row - top <= 0.85 * height:
            cells += end - start
            moment += (end - start) * (end + start - 1) / 2
    column, lowest = moment / max(cells, 1.0), top
    for run in range(len(runs)):
        aside = max(runs[run, START] - column, column - runs[run, END])
        if owners[runs[run, BLOB]] == number and aside < 0.4 * height:
            lowest = runs[run, ROW]
    return column, lowest + 0.5
