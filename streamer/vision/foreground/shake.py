"""How far the camera has swung from where the background was seen."""

import numpy as np

from streamer.vision.foreground.picture import Picture
from streamer.vision.kernel import allocating_kernel, kernel

# The picture is cut into blocks, and each offers its sharpest edge across and down.
BLOCK_ROWS, BLOCK_COLUMNS = 12, 16
BLOCKS = BLOCK_ROWS * BLOCK_COLUMNS
# The cells between an edge's two samples.
SPAN = 2
MIN_CONTRAST = 16
# The fewest edges that can be trusted, and the most that are needed.
MIN_EDGES, MAX_EDGES = 24, 80
# Stepping by this visits every block, and scatters the first few all over the picture.
SCATTER = 73
# The share of each frame's shift that the rest position takes on.
SETTLING = 0.1
# A mismatch above this calls for a wider search.
ADRIFT = 0.6

u64 = np.uint64


class Shake:
    def __init__(self, luma: np.ndarray, columns: int, step: int) -> None:
        """`luma` is the background's own plane, so that it is always current."""
        self.dx = self.dy = 0
        # The shift that the shaking centres on, across and down.
        self.rest = 0j
        # 0 when every edge is where it should be, and near 1 for another scene.
        self.mismatch = 0.0
        self._luma, self._columns, self._step = luma, columns, step
        self._reach = max(12, 8 * step)
        self._edges = np.zeros((BLOCKS, 2, 3), np.int64)
        self._next = 0
        _pick_edges(luma, columns, self._edges, 0, BLOCKS)

    def follow(self, picture: Picture, gain: float) -> bool:
        """Returns whether the shift has changed."""
        before = self.dx, self.dy
        _pick_edges(self._luma, self._columns, self._edges, self._next, self._next + 1)
        self._next = (self._next + 1) % BLOCKS
        close = _costs(picture, self._step, self._edges, gain, self.dx, self.dy, 1).ravel().tolist()
        self.mismatch = close[4]
        if self.mismatch > min(0.3, min(close) + 0.02):
            self._search(picture, gain, self._reach, 0.85 * self.mismatch)
        if self.mismatch > ADRIFT:
            self._search(picture, gain, 5 * self._reach // 2, ADRIFT)
        self.rest += SETTLING * (complex(self.dx, self.dy) - self.rest)
        return before != (self.dx, self.dy)

    def _search(self, picture: Picture, gain: float, reach: int, to_beat: float) -> None:
        limit = 4 * self._reach
        dx, dy = (min(max(round(part), -limit), limit) for part in (self.rest.real, self.rest.imag))
        costs = _costs(picture, self._step, self._edges, gain, dx, dy, reach)
        row, column = divmod(int(costs.argmin()), len(costs))
        if (best := costs.item(row, column)) < to_beat:
            self.dx, self.dy, self.mismatch = dx + column - reach, dy + row - reach, best


@kernel
def _pick_edges(luma: np.ndarray, columns: int, edges: np.ndarray, first: int, last: int) -> None:
    """Each edge is its cell's column and row, and the contrast from there."""
    height, width = luma.shape[0] - SPAN, columns - SPAN
    for block in range(first, last):
        down, across = divmod(block, BLOCK_COLUMNS)
        for axis in range(2):
            best, best_x, best_y = 0, 0, 0
            for y in range(down * height // BLOCK_ROWS, (down + 1) * height // BLOCK_ROWS, 3):
                here, there = luma[y], luma[y + SPAN * axis, SPAN * (1 - axis) :]
                for x in range(
                    across * width // BLOCK_COLUMNS, (across + 1) * width // BLOCK_COLUMNS
                ):
                    contrast = np.int64(there[u64(x)]) - np.int64(here[u64(x)])
                    if abs(contrast) > abs(best):
                        best, best_x, best_y = int(contrast), x, y
            edges[block, axis, 0], edges[block, axis, 1] = best_x, best_y
            edges[block, axis, 2] = best


@allocating_kernel
def _costs(
    picture: Picture, step: int, edges: np.ndarray, gain: float, dx: int, dy: int, reach: int
) -> np.ndarray:
    """The edges' mean mismatch at each shift within `reach` of (dx, dy). Zeros if too few."""
    side = 2 * reach + 1
    costs = np.zeros((side, side), np.float32)
    count = _add_costs(picture, step, edges, gain, dx - reach, dy - reach, costs)
    scale = 1 / count if count >= MIN_EDGES else 0.0
    for row in range(side):
        for column in range(side):
            costs[row, column] *= scale
    return costs


@kernel
def _add_costs(
    picture: Picture, step: int, edges: np.ndarray, gain: float, dx: int, dy: int, costs: np.ndarray
) -> int:
    side, span, count = len(costs), SPAN * step, 0
    for turn in range(BLOCKS):
        if count >= MAX_EDGES:
            break
        block = turn * SCATTER % BLOCKS
        for axis in range(2):
            x, y, contrast = edges[block, axis]
            left, top = x * step + dx, y * step + dy
            if (
                abs(contrast) < MIN_CONTRAST
                or not 0 <= left < picture.width - side - span
                or not 0 <= top < picture.height - side - span
            ):
                continue
            count += 1
            scale = np.float32(1 / (contrast * max(gain, 0.1)))
            apart = span * (picture.y_row if axis else picture.y_step)
            for row in range(side):
                start = (top + row) * picture.y_row + left * picture.y_step
                here, there, out = picture.y[start:], picture.y[start + apart :], costs[row]
                for i in range(side):
                    at = u64(i * picture.y_step)
                    seen = np.float32(there[at]) - np.float32(here[at])
                    out[i] += min(abs(seen * scale - np.float32(1)), np.float32(1))
    return count
