"""Paints out the people who were already on court when the background was first seen."""

from collections.abc import Iterator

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
    model, lines = background.model, ground.lines() != 0
    unusual = _unlike_ground(model, ground.columns, _spacings(ground))
    unpainted = unusual & ~lines & ~_court_coloured(model, ground)
    people = np.zeros(unusual.shape, np.uint8)
    # Lines and low contrast break a body up, so take all that is unusual where it must be.
    for box in _standing(bits.pack(unpainted), ground):
        people[box] = unpainted[box]
    guessed = bits.dilate(bits.opened(bits.closed(bits.pack(people), 3, 3), 1, 1), 2, 2)
    _bridge(model, blobs.label(guessed)[0], unusual)
    # Where a line runs behind someone, either paint or ground may turn up.
    hidden = np.flatnonzero(bits.unpack(guessed & bits.pack(lines)) != 0)
    model[cells.Y_NOISE].flat[hidden], model[cells.CHROMA_NOISE].flat[hidden] = 200, 60


def _spacings(ground: Ground) -> np.ndarray:
    """In cells, for each row: at the scale of a person whose chest is in it."""
    places = np.column_stack([np.linspace(-ground.limits[0], ground.limits[0], 80), np.zeros(80)])
    scales = ground.mapping.scale(places) / ground.step
    chests = ground.mapping.to_pixels(places)[:, 1] / ground.step - 1.2 * scales
    order = np.argsort(chests)
    spacings = SPACING * np.interp(np.arange(ground.rows), chests[order], scales[order])
    return spacings.clip(2, ground.columns / 6).astype(np.int64)


def _court_coloured(model: np.ndarray, ground: Ground) -> np.ndarray:
    """A corner of the court is unlike the rest of its row, but is nobody."""
    inside, planes = ground.inside() != 0, model[:3, :, : ground.columns]
    samples = planes[:, ::8, ::8][:, inside[::8, ::8]]
    for plane, colour in zip(
        planes, np.median(samples, axis=1) if samples.size else (), strict=False
    ):
        inside &= cv2.inRange(plane, colour - CONTRAST / 3, colour + CONTRAST / 3) != 0
    return inside


def _standing(unusual: np.ndarray, ground: Ground) -> Iterator[tuple[slice, slice]]:
    """The rows and columns of a person's size, above each blob that stands like one."""
    runs, count = blobs.label(bits.closed(bits.opened(unusual, 1, 1), 2, 4))
    left, top, right, bottom, area = blobs.measure(runs, count).T[: blobs.AREA + 1]
    # The mask of the lines, and the opening, take a few cells off the feet.
    feet = ground.mapping.to_court(np.column_stack([(left + right) / 2, bottom + 3]) * ground.step)
    scale = ground.mapping.scale(feet) / ground.step
    (x, y), width, height = np.abs(feet.T), right - left, bottom - top
    in_place = (x < ground.limits[0]) & (y < court.HALF_WIDTH + 1.5)
    upright = (height > 0.45 * scale) & (height > 0.5 * width) & (area > 0.05 * scale**2)
    net = x < np.where(y > court.HALF_SINGLES_WIDTH, 3, 1.5)
    official = (bottom >= ground.rows - 1) & (x > court.HALF_LENGTH + 2)
    graphic = (width > 0.7 * scale) & (area > 0.7 * width * height)
    for blob in np.flatnonzero(in_place & upright & ~(net | official | graphic)):
        own, metre, sole = runs[runs[:, blobs.BLOB] == blob], scale[blob], bottom[blob]
        # The rows above the shadow show where the body is.
        middle = np.median(own[: len(own) // 2 + 1, blobs.START : blobs.END + 1].mean(axis=1))
        head = max(min(top[blob], sole - 1.9 * metre), sole - 3 * metre, 0)
        yield (
            slice(int(head), int(sole + 0.22 * metre)),
            slice(int(max(middle - 0.75 * metre, 0)), int(middle + 0.75 * metre)),
        )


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
