"""Painted lines in a picture's luma: thin, bright, and with even ground to both sides."""

import math

import numpy as np

from streamer import court
from streamer.vision.calibration.geometry import CourtMap
from streamer.vision.kernel import Scalar, allocating_kernel, kernel

MIN_CONTRAST = 12
# Cells from a line's middle to the ground beside it, for thin lines and for thick ones.
THIN, THICK = 3, 7
MARGIN = THICK + 3
PROBES = 240
LINE_ENDS = np.array(court.LINES)


class Probes:
    """Places along the lines of a calibration, to check quickly that they are still painted."""

    def __init__(self, mapping: CourtMap, step: int) -> None:
        shares = np.linspace(0, 1, 200)[:, None, None]
        paths = mapping.to_pixels(LINE_ENDS[:, 0] * (1 - shares) + LINE_ENDS[:, 1] * shares)
        paths = paths.swapaxes(0, 1) / step
        starts, moves = paths[:, :-1].reshape(-1, 2), np.diff(paths, axis=1).reshape(-1, 2)
        limit = np.array(mapping.lens.size) / step - MARGIN - 1
        lengths = np.hypot(*moves.T) * ((starts > MARGIN) & (starts < limit)).all(axis=1)
        # Cells of line in view.
        self.length = float(lengths.sum())
        along = (np.arange(PROBES if self.length else 0) + 0.5) * self.length / PROBES
        chosen = np.searchsorted(lengths.cumsum(), along)
        # Which of `court.LINES` each probe is on.
        self.lines = chosen // (len(shares) - 1)
        self._cells = starts[chosen].round().astype(np.int64)
        self._steep = np.abs(moves[chosen, 1]) > np.abs(moves[chosen, 0])

    def hits(self, luma: np.ndarray) -> np.ndarray:
        return _probe(luma, self._cells, self._steep)

    def support(self, luma: np.ndarray) -> float:
        """The share of the lines in view that lie on paint."""
        return int(self.hits(luma).sum()) / PROBES


@kernel
def _ridge(luma: np.ndarray, x: int, y: int, dx: int, dy: int, reach: int) -> Scalar:
    before, after = luma[y - reach * dy, x - reach * dx], luma[y + reach * dy, x + reach * dx]
    return np.int64(luma[y, x]) - np.int64(max(before, after))


@allocating_kernel
def _probe(luma: np.ndarray, cells: np.ndarray, steep: np.ndarray) -> np.ndarray:
    hits = np.zeros(len(cells), np.bool_)
    for i in range(len(cells)):
        dx, dy = (1, 0) if steep[i] else (0, 1)
        for aside in range(-1, 2):
            x, y = cells[i, 0] + aside * dx, cells[i, 1] + aside * dy
            contrast = max(_ridge(luma, x, y, dx, dy, THIN), _ridge(luma, x, y, dx, dy, THICK))
            hits[i] |= contrast >= MIN_CONTRAST
    return hits


@allocating_kernel
def find(luma: np.ndarray, columns: int, top: int, bottom: int) -> np.ndarray:
    """Points in the middle of lines, between two rows: x, y and the line's direction."""
    points = np.empty((4096, 4))
    count = 0
    for y in range(max(top, MARGIN), min(bottom, len(luma) - MARGIN)):
        # Every other row crosses the steep lines, and every other column the flat ones.
        for steep in range(2 if y % 2 == 0 else 1):
            dx, dy = steep, 1 - steep
            for x in range(MARGIN, columns - MARGIN, 2 - steep):
                if _ridge(luma, x, y, dx, dy, THICK) >= MIN_CONTRAST and count < len(points):
                    count += _centre(luma, x, y, dx, dy, points[count])
    return points[:count]


@kernel
def _centre(luma: np.ndarray, x: int, y: int, dx: int, dy: int, point: np.ndarray) -> bool:
    """Fill in `point`, if this cell is the brightest across a line."""
    peak = np.int64(luma[y, x])
    if peak <= luma[y - dy, x - dx] or peak < luma[y + dy, x + dx]:
        return False
    half = peak - _ridge(luma, x, y, dx, dy, THICK) // 2
    mass = moment = 0
    for way in (-1, 1):
        for distance in range(max(way, 0), THICK):
            above = luma[y + way * distance * dy, x + way * distance * dx] - half
            if above <= 0:
                break
            mass, moment = mass + above, moment + above * way * distance
    # The gradients round a line all point across it. Round lettering or a crowd, they do not.
    xx = xy = yy = np.int64(0)
    for row in range(y - 4, y + 5):
        for column in range(x - 4, x + 5):
            at, left, up = np.uint64(column), np.uint64(column - 1), np.uint64(row - 1)
            a, b = np.int64(luma[up, left]), np.int64(luma[up, at])
            c, d = np.int64(luma[np.uint64(row), left]), np.int64(luma[np.uint64(row), at])
            across, down = b + d - a - c, c + d - a - b
            xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
    if float(xx - yy) ** 2 + 4.0 * xy * xy <= (0.7 * (xx + yy)) ** 2 or (xx > yy) != (dx == 1):
        return False
    normal = 0.5 * math.atan2(2 * xy, xx - yy)
    point[0], point[1] = x + dx * moment / mass, y + dy * moment / mass
    point[2], point[3] = -math.sin(normal), math.cos(normal)
    return True
