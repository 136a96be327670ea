"""Connected blobs of a packed mask, held as runs of cells."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from streamer.vision.foreground.cells import AGE, QUARTERS, Cells, U, V, Y
from streamer.vision.kernel import allocating_kernel, kernel

# A run's columns: its row, its first cell, the cell after its last, and its blob.
ROW, START, END, BLOB = range(4)
# A blob's columns: its box, its cells, how many of those are strong, the points of its outline, and
# how many of those are edges only in the picture and only in the background, and how many of its
# cells have stood still for a while.
MEASURES = 10
LEFT, TOP, RIGHT, BOTTOM, AREA, STRONG_AREA, OUTLINE, NEW_OUTLINE, LOST_OUTLINE, STILL = range(
    MEASURES
)
STILL_AGE = 0.7 * QUARTERS
MIN_AREA = 12

u64 = np.uint64


@kernel
def _root(runs: np.ndarray, run: int) -> int:
    while runs[run, BLOB] != run:
        runs[run, BLOB] = runs[runs[run, BLOB], BLOB]
        run = runs[run, BLOB]
    return run


@allocating_kernel
def label(bits: np.ndarray) -> tuple[np.ndarray, int]:
    """The runs in reading order, with their 8-connected blobs numbered, and the count of blobs."""
    segments, rows = bits.shape
    most = 0
    for word in bits.ravel():
        starts = word & ~(word << u64(1))
        while starts:
            starts &= starts - u64(1)
            most += 1
    runs = np.empty((most, 4), np.int64)
    count = above = 0
    for row in range(rows):
        first = count
        for segment in range(segments):
            word = bits[segment, row]
            starts, lasts = word & ~(word << u64(1)), word & ~(word >> u64(1))
            while starts:
                start = 64 * segment + np.int64(trailing_zeros(starts))
                if count == first or runs[count - 1, END] != start:
                    runs[count, ROW], runs[count, START], runs[count, BLOB] = row, start, count
                    count += 1
                runs[count - 1, END] = 64 * segment + np.int64(trailing_zeros(lasts)) + 1
                starts &= starts - u64(1)
                lasts &= lasts - u64(1)
        for run in range(first, count):
            while above < first and runs[above, END] < runs[run, START]:
                above += 1
            other = above
            while other < first and runs[other, START] <= runs[run, END]:
                one, two = _root(runs, run), _root(runs, other)
                runs[max(one, two), BLOB] = min(one, two)
                other += 1
        above = first
    # A run's parent comes before it, and so already holds the blob's number.
    blobs = 0
    for run in range(count):
        parent = runs[run, BLOB]
        runs[run, BLOB] = blobs if parent == run else runs[parent, BLOB]
        blobs += parent == run
    return runs[:count], blobs


@allocating_kernel
def measure(runs: np.ndarray, count: int) -> np.ndarray:
    """Each blob's box and area. Its other columns are left for `examine`."""
    blobs = np.zeros((count, MEASURES), np.int64)
    for run in range(len(runs)):
        row, start, end, blob = runs[run, ROW], runs[run, START], runs[run, END], runs[run, BLOB]
        if not blobs[blob, AREA]:
            blobs[blob, LEFT], blobs[blob, TOP] = start, row
        blobs[blob, LEFT] = min(blobs[blob, LEFT], start)
        blobs[blob, RIGHT] = max(blobs[blob, RIGHT], end)
        blobs[blob, BOTTOM] = row + 1
        blobs[blob, AREA] += end - start
    return blobs


@kernel
def examine(
    runs: np.ndarray,
    blobs: np.ndarray,
    mask: np.ndarray,
    strong: np.ndarray,
    cells: Cells,
    columns: int,
) -> None:
    rows = mask.shape[1]
    for run in range(len(runs)):
        row, start, end, number = runs[run]
        blob, middle = blobs[number], (start + end) // 2
        sure = 0
        for x in range(start, end):
            sure += _is_set(strong, x, row)
        blob[STRONG_AREA] += sure
        blob[STILL] += (end - start) * (cells.model[AGE, row, middle] > STILL_AGE)
        inset = min(2, (end - start - 1) // 2)
        if start >= 2 and row % 2:
            _outline(blob, cells, start + inset, row, start - 2, row)
        if end + 1 < columns and row % 2:
            _outline(blob, cells, end - 1 - inset, row, end + 1, row)
        if 2 <= row < rows - 2:
            for x in range(start + start % 2, end, 2):
                for way in (-1, 1):
                    if not _is_set(mask, x, row + way) and _is_set(mask, x, row - 2 * way):
                        _outline(blob, cells, x, row - 2 * way, x, row + 2 * way)


@kernel
def _is_set(bits: np.ndarray, x: int, y: int) -> bool:
    return (bits[u64(x >> 6), u64(y)] >> u64(x & 63)) & u64(1) != 0


@kernel
def _outline(blob: np.ndarray, cells: Cells, x: int, y: int, outer_x: int, outer_y: int) -> None:
    new = old = 0
    for plane in (Y, U, V):
        new += abs(np.int64(cells.now[plane, y, x]) - np.int64(cells.now[plane, outer_y, outer_x]))
        old += abs(
            np.int64(cells.model[plane, y, x]) - np.int64(cells.model[plane, outer_y, outer_x])
        )
    blob[OUTLINE] += 1
    blob[NEW_OUTLINE] += new > 1.5 * old + 8
    blob[LOST_OUTLINE] += old > 1.5 * new + 8


@kernel
def _is_ghost(blob: np.ndarray) -> bool:
    """What has left, or a surface that has caught the sun, brings no outline of its own."""
    needed = 0.4 if 2 * blob[STILL] > blob[AREA] else 0.2
    return blob[NEW_OUTLINE] < max(needed * blob[OUTLINE], 0.7 * blob[LOST_OUTLINE])


@kernel
def sift(
    runs: np.ndarray,
    blobs: np.ndarray,
    cells: Cells,
    heal: bool,
    real: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Mark the `real` blobs and clear the rest from `mask`. With `heal`, ghosts turn background."""
    now, model = cells.now, cells.model
    for number in range(len(blobs)):
        blob = blobs[number]
        sure = blob[AREA] >= MIN_AREA and blob[STRONG_AREA] >= 0.17 * blob[AREA]
        real[number] = sure and not (heal and _is_ghost(blob))
    for run in range(len(runs)):
        row, start, end, number = runs[run]
        if real[number]:
            continue
        for x in range(start, end):
            mask[x >> 6, row] &= ~(u64(1) << u64(x & 63))
        if heal and _is_ghost(blobs[number]):
            for x in range(start, end):
                model[AGE, row, x] = 0
                for plane in (Y, U, V):
                    model[plane, row, x] = now[plane, row, x]


@kernel
def draw(
    runs: np.ndarray, chosen: np.ndarray, step: int, dx: int, dy: int, shrink: int, mask: np.ndarray
) -> None:
    """Paint the chosen blobs: cells `step` pixels wide, moved by (dx, dy), then scaled down."""
    height, width = mask.shape
    for run in range(len(runs)):
        if chosen[runs[run, BLOB]]:
            top = runs[run, ROW] * step + dy + shrink - 1
            start = max((runs[run, START] * step + dx + shrink - 1) // shrink, 0)
            end = min((runs[run, END] * step + dx + shrink - 1) // shrink, width)
            for y in range(max(top // shrink, 0), min((top + step) // shrink, height)):
                for x in range(start, end):
                    mask[u64(y), u64(x)] = 255
