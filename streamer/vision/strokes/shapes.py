"""What both stroke models see: a silhouette on a small grid, at a steady rate."""

from typing import Any, Literal, Protocol

import numpy as np

from streamer.vision.kernel import allocating_kernel

KINDS: tuple[Literal["forehand", "backhand", "serve"], ...] = ("forehand", "backhand", "serve")
# Shapes a second, and how many of them a model sees before and after the moment that it judges.
RATE = 15
BEFORE, AFTER = 9, 6
WINDOW = BEFORE + 1 + AFTER
GRID = 24
# Half the grid, in radii of gyration: room for an outstretched arm and part of a racket.
REACH = 2.5
# A larger mask is read at about this many rows.
ROWS_READ = 80
# Stands for "nobody in view".
BLANK = np.zeros((GRID, GRID), np.float32)


class Model(Protocol):
    def start(self) -> Any:
        """The history of a player who has not been seen yet."""

    def step(self, shape: np.ndarray, history: Any) -> tuple[np.ndarray, Any]:
        """Log-odds of a stroke `AFTER` shapes ago, [right or left hand, kind], and the history."""


@allocating_kernel
def normalise(mask: np.ndarray) -> np.ndarray:
    """The share of each grid cell that the mask covers, with its place and size taken out.

    Size is the radius of gyration, which a lost shirt or a stray speck changes less than the box.
    """
    height, width = mask.shape
    skip = max(1, max(height, width) // ROWS_READ)
    read = np.empty((-(-height // skip), -(-width // skip)), np.uint8)
    count = sum_x = sum_y = sum_squares = 0
    for y in range(len(read)):
        source, line = mask[y * skip], read[y]
        for x in range(len(line)):
            line[x] = source[np.uint64(x * skip)] != 0
        cells = moment = squares = 0
        for x in range(len(line)):
            cells += line[x]
            moment += line[x] * x
            squares += line[x] * x * x
        count, sum_x, sum_y = count + cells, sum_x + moment, sum_y + cells * y
        sum_squares += squares + cells * y * y
    shape = np.zeros((GRID, GRID), np.float32)
    if count < 8:
        return shape
    centre_x, centre_y = sum_x / count, sum_y / count
    scale = GRID / (2 * REACH * np.sqrt(sum_squares / count - centre_x**2 - centre_y**2))
    # Each pixel is shared between two rows and then two columns, so that no grid pattern shows.
    rows = np.zeros((GRID, read.shape[1]), np.float32)
    for y in range(len(read)):
        v = (y - centre_y) * scale + (GRID - 1) / 2
        if 0 <= v < GRID - 1:
            line, upper, lower = read[y], rows[int(v)], rows[int(v) + 1]
            above, below = np.float32(1 - v % 1), np.float32(v % 1)
            for x in range(len(line)):
                upper[x] += np.float32(line[x]) * above
                lower[x] += np.float32(line[x]) * below
    for x in range(read.shape[1]):
        u = (x - centre_x) * scale + (GRID - 1) / 2
        if 0 <= u < GRID - 1:
            column, left, right = np.uint64(u), (1 - u % 1) * scale**2, u % 1 * scale**2
            for row in range(GRID):
                shape[row, column] += rows[row, x] * left
                shape[row, column + np.uint64(1)] += rows[row, x] * right
    return shape
