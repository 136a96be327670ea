"""What is measured on a figure's cells: its mask, its Hu moments and its colours."""

import math

import numpy as np

from streamer.vision.foreground import blobs
from streamer.vision.foreground.background import Box
from streamer.vision.foreground.blobs import BLOB, END, ROW, START
from streamer.vision.kernel import allocating_kernel, kernel

# Bands of a figure's height, from the top: shirt and shorts.
CLOTHES = ((0.18, 0.42), (0.48, 0.64))


def draw(runs: np.ndarray, chosen: np.ndarray, box: Box, step: int) -> np.ndarray:
    """The chosen blobs within a box, as 0 or 255, with `step` pixels to a cell."""
    left, top, right, bottom = box
    mask = np.zeros(((bottom - top) * step, (right - left) * step), np.uint8)
    blobs.draw(runs, chosen, step, -left * step, -top * step, 1, mask)
    return mask


@kernel
def hu_moments(runs: np.ndarray, chosen: np.ndarray) -> tuple[float, ...]:
    """Hu's seven invariants of the chosen blobs. Each run's sums have a closed form."""
    area = sum_x = sum_y = 0.0
    for run in range(len(runs)):
        if chosen[runs[run, BLOB]]:
            length = runs[run, END] - runs[run, START]
            area += length
            sum_x += length * (runs[run, START] + runs[run, END] - 1) / 2
            sum_y += length * runs[run, ROW]
    xx = xy = yy = xxx = xxy = xyy = yyy = 0.0
    for run in range(len(runs)):
        if chosen[runs[run, BLOB]]:
            length = runs[run, END] - runs[run, START]
            x = (runs[run, START] + runs[run, END] - 1) / 2 - sum_x / area
            y, spread = runs[run, ROW] - sum_y / area, (length * length - 1) / 12
            # Normalised for size as they are summed.
            second, third = length / area**2, length / (area**2 * math.sqrt(area))
            xx, xy, yy = xx + second * (x * x + spread), xy + second * x * y, yy + second * y * y
            xxx, xxy = xxx + third * x * (x * x + 3 * spread), xxy + third * y * (x * x + spread)
            xyy, yyy = xyy + third * x * y * y, yyy + third * y * y * y
    # As complex moments, which a turn of the shape only turns.
    c20, c21 = complex(xx - yy, 2 * xy), complex(xxx + xyy, xxy + yyy)
    c30 = complex(xxx - 3 * xyy, 3 * xxy - yyy)
    c12 = c21.conjugate()
    skew = c30 * c12 * c12 * c12
    return (
        xx + yy,
        abs(c20) ** 2,
        abs(c30) ** 2,
        abs(c21) ** 2,
        skew.real,
        (c20 * c12 * c12).real,
        skew.imag,
    )


@allocating_kernel
def colours(runs: np.ndarray, chosen: np.ndarray, box: Box, now: np.ndarray) -> np.ndarray:
    """The mean luma and chroma of each band of clothes."""
    _, top, _, bottom = box
    means = np.zeros((len(CLOTHES), 3))
    for band, (upper, lower) in enumerate(CLOTHES):
        cells = 0
        for run in range(len(runs)):
            row, start, end = runs[run, ROW], runs[run, START], runs[run, END]
            if chosen[runs[run, BLOB]] and upper <= (row - top) / (bottom - top) < lower:
                cells += end - start
                for plane in range(3):
                    for x in range(start, end):
                        means[band, plane] += now[plane, row, x]
        for plane in range(3):
            means[band, plane] /= max(cells, 1)
    return means
