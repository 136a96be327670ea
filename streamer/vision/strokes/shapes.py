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
    count = sum_x = sum_y = sum_squares = 0
    for y in range(0, height, skip):
        for x in range(0, width, skip):
            on = mask[y, x] != 0
            count += on
            sum_x += on * x
            sum_y += on * y
            sum_squares += on * (x * x + y * y)
    shape = np.zeros((GRID, GRID), np.float32)
    if count < 8:
        return shape
    centre_x, centre_y = sum_x / count, sum_y / count
    scale = GRID / (2 * REACH * np.sqrt(sum_squares / count - centre_x**2 - centre_y**2))
    # Each pixel is shared among four cells, so that no grid pattern shows at any size.
    columns = np.zeros(GRID, np.float32)
    for y in range(0, height, skip):
        v = (y - centre_y) * scale + (GRID - 1) / 2
        if not 0 <= v < GRID - 1:
            continue
        for x in range(0, width, skip):
            if mask[y, x]:
                u = (x - centre_x) * scale + (GRID - 1) / 2
                if 0 <= u < GRID - 1:
                    columns[int(u)] += 1 - (u - int(u))
                    columns[int(u) + 1] += u - int(u)
        row, below = int(v), v - int(v)
        for column in range(GRID):
            covered = columns[column] * (skip * scale) ** 2
            shape[row, column] += covered * (1 - below)
            shape[row + 1, column] += covered * below
            columns[column] = 0
    return shape
