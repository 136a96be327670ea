"""The heat map's grid: rows of metres from the net, by columns of floor(y) + 6."""

import numpy as np
from numpy.typing import NDArray

from streamer.forecast.shots import BOUNCE, REPLY, Floats

ROWS, COLUMNS = 14, 12
CELLS = ROWS * COLUMNS
# A reply that bounces nearer the net fell off it, and one further away is a tracking fault.
NEAREST, FURTHEST = 0.5, 20.0


def landing_cells(turned: Floats) -> NDArray[np.int64]:
    """Each reply's cell in the player's frame, or -1 if it did not land beyond the net."""
    x, y = turned[:, REPLY + BOUNCE], turned[:, REPLY + BOUNCE + 1]
    row = np.floor(x).clip(0, ROWS - 1)
    column = (np.floor(y) + COLUMNS // 2).clip(0, COLUMNS - 1)
    return np.where((x >= NEAREST) & (x <= FURTHEST), row * COLUMNS + column, -1).astype(np.int64)


def cell_centres() -> tuple[Floats, Floats]:
    row, column = np.divmod(np.arange(CELLS), COLUMNS)
    return (row + 0.5).astype(np.float32), (column + 0.5 - COLUMNS // 2).astype(np.float32)
