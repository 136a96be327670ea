"""Connected blobs of a packed mask, held as runs of cells."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from streamer.vision.foreground.bits import FULL
from streamer.vision.foreground.cells import AGE, QUARTERS, Cells, U, V, Y
from streamer.vision.kernel import Scalar, allocating_kernel, inline_kernel, kernel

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


@inline_kernel
def _count(word: Scalar) -> int:
    """The bits that are set. The compiler knows this loop as one instruction."""
    count = 0
    while word:
        word &= word - u64(1)
        count += 1
    return count


@inline_kernel
def _part(run: np.ndarray, segment: int) -> Scalar:
    """A run's bits within a segment."""
    low, high = max(run[START] - 64 * segment, 0), min(run[END] - 64 * segment, 64)
    return (FULL << u64(low)) & (FULL >> u64(64 - high))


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
    most, used = 0, np.zeros(rows, u64)
    for segment in range(segments):
        words = bits[segment]
        for row in range(rows):
            most += _count(words[row] & ~(words[row] << u64(1)))
            used[row] |= words[row]
    runs = np.empty((most, 4), np.int64)
    count = above = 0
    for row in range(rows):
        first = count
        for segment in range(segments if used[row] else 0):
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
    """Each blob's box and area. Its other columns are left for `_examine`."""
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
def _examine(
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
        blob[STILL] += (end - start) * (cells.model[AGE, row, middle] > STILL_AGE)
        # The outline is sampled at every other cell, or every fourth on a large blob.
        large, inset = blob[AREA] > 400, min(2, (end - start - 1) // 2)
        if row % (4 if large else 2) == 0:
            if start >= 2:
                _outline(blob, cells, start + inset, row, start - 2, row)
            if end + 1 < columns:
                _outline(blob, cells, end - 1 - inset, row, end + 1, row)
        for segment in range(start >> 6, (end + 63) >> 6):
            own = _part(runs[run], segment)
            blob[STRONG_AREA] += _count(own & strong[segment, row])
            own &= FULL // u64(15 if large else 3) if 2 <= row < rows - 2 else u64(0)
            for way in (-1, 1):
                edge = own and own & ~mask[segment, row + way] & mask[segment, row - 2 * way]
                while edge:
                    x = 64 * segment + np.int64(trailing_zeros(edge))
                    _outline(blob, cells, x, row - 2 * way, x, row + 2 * way)
                    edge &= edge - u64(1)


@inline_kernel
def _outline(blob: np.ndarray, cells: Cells, x: int, y: int, outer_x: int, outer_y: int) -> None:
    new = old = np.int64(0)
    for plane in (Y, U, V):
        new += abs(np.int64(cells.now[plane, y, x]) - np.int64(cells.now[plane, outer_y, outer_x]))
        old += abs(
            np.int64(cells.model[plane, y, x]) - np.int64(cells.model[plane, outer_y, outer_x])
        )
    blob[OUTLINE] += 1
    blob[NEW_OUTLINE] += new > 1.5 * old + 8
    blob[LOST_OUTLINE] += old > 1.5 * new + 8


@kernel
def _is_ghost(blob: np.ndarray, columns: int, rows: int) -> bool:
    """What has left, or a surface that has caught the sun, brings no outline of its own."""
    still = 2 * blob[STILL] > blob[AREA]
    # Too little shows of something on its way in or out to judge it by.
    cut_off = not blob[LEFT] or not blob[TOP] or blob[RIGHT] >= columns or blob[BOTTOM] >= rows
    if cut_off and not still and blob[OUTLINE] < 40:
        return False
    # The bar is low: taking in a ghost that touches someone would leave a ghost of them.
    return blob[NEW_OUTLINE] < max(
        (0.26 if still else 0.2) * blob[OUTLINE], 0.5 * blob[LOST_OUTLINE]
    )


@kernel
def _sift(
    runs: np.ndarray,
    blobs: np.ndarray,
    cells: Cells,
    columns: int,
    heal: bool,
    real: np.ndarray,
    mask: np.ndarray,
) -> None:
    """Mark the `real` blobs and clear the rest from `mask`. With `heal`, ghosts turn background."""
    now, model, rows = cells.now, cells.model, mask.shape[1]
    for number in range(len(blobs)):
        blob = blobs[number]
        sure = blob[AREA] >= MIN_AREA and blob[STRONG_AREA] >= 0.17 * blob[AREA]
        real[number] = sure and not (heal and _is_ghost(blob, columns, rows))
    for run in range(len(runs)):
        row, start, end, number = runs[run]
        if real[number]:
            continue
        for segment in range(start >> 6, (end + 63) >> 6):
            mask[segment, row] &= ~_part(runs[run], segment)
        if heal and _is_ghost(blobs[number], columns, rows):
            for x in range(start, end):
                model[AGE, row, x] = 0
                for plane in (Y, U, V):
                    model[plane, row, x] = now[plane, row, x]


@allocating_kernel
def extract(
    mask: np.ndarray, strong: np.ndarray, cells: Cells, columns: int, heal: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mask's runs, its blobs, and which of those are real. Only they stay in the mask."""
    runs, count = label(mask)
    blobs, real = measure(runs, count), np.empty(count, np.bool_)
    _examine(runs, blobs, mask, strong, cells, columns)
    _sift(runs, blobs, cells, columns, heal, real, mask)
    return runs, blobs, real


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
