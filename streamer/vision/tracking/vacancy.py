"""Paints out the people who were already on court when the background was first seen."""

import cv2
import numpy as np

from streamer import court
from streamer.vision.foreground import bits, blobs, cells
from streamer.vision.foreground.background import Background
from streamer.vision.kernel import allocating_kernel, kernel
from streamer.vision.tracking.ground import Ground

# The ground at a cell is judged from samples this many metres apart along its row.
SPACING = 0.65
CONTRAST = 26


def vacate(background: Background, ground: Ground) -> None:
    model, mapping, step = background.model, ground.mapping, ground.step
    # A row's scale is that of the nearest person whose chest could be in it.
    places = np.column_stack([np.linspace(-ground.limits[0], ground.limits[0], 80), np.zeros(80)])
    scales = mapping.scale(places) / step
    chests = mapping.to_pixels(places)[:, 1] / step - 1.2 * scales
    order = np.argsort(chests)
    spacings = SPACING * np.interp(np.arange(ground.rows), chests[order], scales[order])
    unusual = _unlike_ground(
        model, ground.columns, spacings.clip(2, ground.columns / 6).astype(np.int64)
    )

    lines = ground.lines() != 0
    unpainted = unusual & ~lines
    shapes = bits.opened(bits.pack(unpainted), 1, 1)
    runs, count = blobs.label(bits.closed(shapes, 2, 4))
    found = blobs.measure(runs, count)
    people = np.zeros(unusual.shape, np.uint8)
    left, top, right, bottom, area = found.T[: blobs.AREA + 1]
    feet = mapping.to_court(np.column_stack([(left + right) / 2, bottom]) * step)
    scale = mapping.scale(feet) / step
    (x, y), width, height = np.abs(feet.T), right - left, bottom - top
    standing = (
        (x > np.where(y > court.HALF_SINGLES_WIDTH, 3, 1.5))  # Not the net, nor its posts.
        & (x < ground.limits[0])
        & (y < court.HALF_WIDTH + 1.5)
        & ((bottom < ground.rows - 1) | (x < court.HALF_LENGTH + 2))
        & (height > 0.45 * scale)
        & (height > 0.5 * width)
        & (area > 0.05 * scale**2)
        & ((width < 0.7 * scale) | (area < 0.7 * width * height))  # Not a score graphic.
    )
    for blob in np.flatnonzero(standing):
        # Lines and low contrast break a body up, so take all that is unusual where it must be.
        own = runs[runs[:, blobs.BLOB] == blob]
        # The rows above the shadow show where the body is.
        upper = own[: len(own) // 2 + 1, blobs.START : blobs.END + 1]
        middle, reach = np.median(upper.mean(axis=1)), 0.75 * scale[blob]
        first = min(top[blob], bottom[blob] - 1.9 * scale[blob])
        rows = slice(
            int(max(first, bottom[blob] - 3 * scale[blob], 0)), int(bottom[blob] + 0.3 * reach)
        )
        columns = slice(int(max(middle - reach, 0)), int(middle + reach))
        people[rows, columns] = unpainted[rows, columns]
    people = cv2.morphologyEx(people, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    guessed = bits.dilate(bits.opened(bits.pack(people), 1, 1), 2, 2)
    _bridge(model, blobs.label(guessed)[0], unusual)
    # Where a line runs behind someone, either paint or ground may turn up.
    rows, columns = np.nonzero(bits.unpack(guessed & bits.pack(lines)))
    model[cells.Y_NOISE, rows, columns], model[cells.CHROMA_NOISE, rows, columns] = 200, 60


@allocating_kernel
def _unlike_ground(model: np.ndarray, columns: int, spacings: np.ndarray) -> np.ndarray:
    """The cells that differ from the median of five along their row."""
    unusual = np.zeros((len(spacings), columns), np.bool_)
    padded = np.empty(columns + 4 * spacings.max(), np.float32)
    distance = np.empty(columns, np.float32)
    for row, gap in enumerate(spacings):
        distance[:] = 0
        for plane in range(3):
            for x in range(columns + 4 * gap):
                padded[x] = model[plane, row, np.uint64(min(max(x - 2 * gap, 0), columns - 1))]
            a, b, own, c, d = (
                padded,
                padded[gap:],
                padded[2 * gap :],
                padded[3 * gap :],
                padded[4 * gap :],
            )
            for x in range(columns):
                low, high = (
                    max(min(a[x], b[x]), min(c[x], d[x])),
                    min(max(a[x], b[x]), max(c[x], d[x])),
                )
                median = max(min(low, high), min(max(low, high), own[x]))
                distance[x] += abs(own[x] - median) * np.float32(1.5 if plane else 1)
        for x in range(columns):
            unusual[row, x] = distance[x] > CONTRAST
    return unusual


@kernel
def _bridge(model: np.ndarray, runs: np.ndarray, unusual: np.ndarray) -> None:
    """Fill each run with a blend of the nearest ground to either side, noise included."""
    last = unusual.shape[1] - 1
    for run in range(len(runs)):
        row, start, end, _ = runs[run]
        left, right = max(start - 1, 0), min(end, last)
        while left > 0 and (unusual[row, left] or unusual[row, left + 1]):
            left -= 1
        while right < last and (unusual[row, right] or unusual[row, right - 1]):
            right += 1
        for plane in range(len(model)):
            before, after = float(model[plane, row, left]), float(model[plane, row, right])
            for x in range(start, end):
                model[plane, row, x] = (
                    0.5 + before + (after - before) * (x - left) / max(right - left, 1)
                )
