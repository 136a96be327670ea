"""How the light differs from the background's, region by region: clouds, flicker and exposure."""

import numpy as np

from streamer.vision.foreground.cells import Cells, U, V, Y
from streamer.vision.foreground.vectors import SEGMENT
from streamer.vision.kernel import allocating_kernel

SPACING = 16
MAX_GAIN = 4
BINS = 512


def unchanged(rows: int, segments: int) -> np.ndarray:
    """Per square of 64 cells: luma gain and lift, chroma gain, and the tints of u and v.

    There are two such tables: for this frame, and with flicker evened out.
    """
    light = np.zeros((2, -(-rows // SEGMENT), segments, 5), np.float32)
    light[..., 0] = light[..., 2] = 1
    return light


@allocating_kernel
def fit(cells: Cells, columns: int, step: int, covered: np.ndarray) -> float:
    """Fit the light to the scanned rows. Returns the share of them that it cannot explain."""
    now, model, light, phase, scan, _ = cells
    _, bands, segments, _ = light.shape
    spacing = SPACING * min(step, 2)
    points = np.empty((now.shape[1] // scan + 1) * (columns // spacing + 1) * 7, np.float32)
    points = points.reshape(-1, 7)
    regions = np.empty(len(points), np.int64)
    gains = np.zeros(BINS + 1, np.int64)
    count = 0
    for row in range(phase, now.shape[1], scan):
        for x in range(row * 5 % spacing, columns, spacing):
            point = points[count]
            for plane in (Y, U, V):
                point[2 * plane] = np.float32(model[plane, row, x]) - (128 if plane else 0)
                point[2 * plane + 1] = np.float32(now[plane, row, x]) - (128 if plane else 0)
            is_covered = (covered[x // SEGMENT, row] >> np.uint64(x % SEGMENT)) & np.uint64(1)
            point[6] = 0.03 if is_covered else 1.0
            regions[count] = row // SEGMENT * segments + x // SEGMENT
            gains[
                min(int((point[1] + 1) / (abs(point[0]) + 1) * (BINS / MAX_GAIN) + 0.5), BINS)
            ] += 1
            count += 1
    median, below = 0, gains[0]
    while 2 * below < count:
        median += 1
        below += gains[median]
    overall = median * MAX_GAIN / BINS

    fits = light[0].reshape(-1, 5)
    fits[:, 0], fits[:, 1] = overall, 0
    outliers = 0
    for tolerance in (50.0, 12.0):
        sums = np.zeros((len(fits), 7))
        outliers = 0
        for i in range(count):
            old, new, old_u, new_u, old_v, new_v, weight = points[i]
            region = regions[i]
            miss = (new - fits[region, 0] * old - fits[region, 1]) / tolerance
            tint_u, tint_v = new_u - overall * old_u, new_v - overall * old_v
            outliers += abs(miss) > 2.5 or abs(tint_u) + abs(tint_v) > 30
            weight /= (1 + miss * miss) ** 2
            for k, term in enumerate((np.float32(1), old, new, old * old, old * new)):
                sums[region, k] += weight * term
            sums[region, 5] += weight * tint_u
            sums[region, 6] += weight * tint_v
        # Neighbours steady a region that a player fills, and `overall` one with no samples.
        pooled = np.empty(7)
        for band in range(bands):
            for segment in range(segments):
                pooled[:] = 0
                for b in range(max(band - 1, 0), min(band + 2, bands)):
                    for s in range(max(segment - 1, 0), min(segment + 2, segments)):
                        share = 1.0 if b == band and s == segment else 0.25
                        for k in range(7):
                            pooled[k] += share * sums[b * segments + s, k]
                total, old, new, squares, products, tint_u, tint_v = pooled
                squares, products, stiff = (
                    squares + 1e4,
                    products + 1e4 * overall,
                    1.01 * total + 0.1,
                )
                gain = (products * stiff - old * new) / (squares * stiff - old * old)
                fitted = gain, (new - gain * old) / stiff, overall, tint_u / stiff, tint_v / stiff
                for k in range(5):
                    light[0, band, segment, k] = fitted[k]
    present, even = light.reshape(2, -1)[0], light.reshape(2, -1)[1]
    for i in range(len(even)):
        even[i] += (present[i] - even[i]) / max(scan, 4)
    return outliers / max(count, 1)
