"""Connected blobs of a packed mask, held as runs of cells."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from streamer.vision.foreground.cells import AGE, U, V, Y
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
STILL_SECONDS = 0.7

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
def measure(
    runs: np.ndarray, count: int, strong: np.ndarray, now: np.ndarray, model: np.ndarray
) -> np.ndarray:
    blobs = np.zeros((count, MEASURES), np.int64)
    last = now.shape[2] - 1
    for run in range(len(runs)):
        row, start, end, blob = runs[run, ROW], runs[run, START], runs[run, END], runs[run, BLOB]
        if not blobs[blob, AREA]:
            blobs[blob, LEFT], blobs[blob, TOP] = start, row
        blobs[blob, LEFT] = min(blobs[blob, LEFT], start)
        blobs[blob, RIGHT] = max(blobs[blob, RIGHT], end)
        blobs[blob, BOTTOM] = row + 1
        blobs[blob, AREA] += end - start
        sure = u64(0)
        for x in range(start, end):
            sure += (strong[x >> 6, row] >> u64(x & 63)) & u64(1)
        blobs[blob, STRONG_AREA] += np.int64(sure)
        blobs[blob, STILL] += (end - start) * (model[AGE, row, (start + end) // 2] > STILL_SECONDS)
        inset = min(2, (end - start - 1) // 2)
        for inner, outer in (
            (start + inset, max(start - 2, 0)),
            (end - 1 - inset, min(end + 1, last)),
        ):
            new = old = 0.0
            for plane in (Y, U, V):
                new += abs(np.int64(now[plane, row, inner]) - np.int64(now[plane, row, outer]))
                old += abs(model[plane, row, inner] - model[plane, row, outer])
            blobs[blob, OUTLINE] += 1
            blobs[blob, NEW_OUTLINE] += new > 1.5 * old + 8
            blobs[blob, LOST_OUTLINE] += old > 1.5 * new + 8
    return blobs


@kernel
def paint(runs: np.ndarray, chosen: np.ndarray, bits: np.ndarray) -> None:
    """Set the cells of the chosen blobs."""
    for run in range(len(runs)):
        if chosen[runs[run, BLOB]]:
            for x in range(runs[run, START], runs[run, END]):
                bits[x >> 6, runs[run, ROW]] |= u64(1) << u64(x & 63)


@kernel
def absorb(runs: np.ndarray, chosen: np.ndarray, now: np.ndarray, model: np.ndarray) -> None:
    """Make the chosen blobs, and the cells beside them, background at once."""
    for run in range(len(runs)):
        row, start, end, blob = runs[run]
        if chosen[blob]:
            for x in range(max(start - 1, 0), min(end + 1, now.shape[2])):
                model[Y, row, x], model[AGE, row, x] = now[Y, row, x], 0
                model[U, row, x] = np.float32(now[U, row, x]) - 128
                model[V, row, x] = np.float32(now[V, row, x]) - 128
