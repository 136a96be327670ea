"""The per-cell background model's inner loops.

A cell is one sample in every `step` x `step` pixels. Cells are handled in segments of 64, whose
verdicts pack into one word: bit planes are indexed [segment, row]. Each frame, only one row in
`scan` is read in full. The rest is read tile by tile, outwards from where those rows changed.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from streamer.vision.foreground.picture import Picture
from streamer.vision.foreground.vectors import SEGMENT, differing, pack, prefetch, thin
from streamer.vision.kernel import Scalar, inline_kernel, kernel

# The model's planes, all bytes, since memory is what costs. Noise is in quarters of a level, and
# AGE in quarters of the seconds that a cell has been foreground.
Y, U, V, Y_NOISE, CHROMA_NOISE, AGE = range(6)
QUARTERS = 4
# The verdicts' planes: different at all, too different for a shadow, and beyond doubt.
CHANGED, SOLID, STRONG = range(3)
# Cells are judged in whole vectors of this many.
STRIDE = 16

f32, u8, u64 = np.float32, np.uint8, np.uint64


# A picture, the pixels from cell to cell, and the camera's shift across and down.
Framing = tuple[Picture, int, int, int]
# The least change that counts, and whether noise, light and shadows are allowed for.
Rule = tuple[float, bool]
# A segment's verdicts as bytes, the tiles that were ever queued, and those waiting.
Scratch = tuple[np.ndarray, np.ndarray, np.ndarray]


class Cells(NamedTuple):
    # [plane, row, column]: the latest samples, and the model.
    now: np.ndarray
    model: np.ndarray
    light: np.ndarray
    # This frame scans the rows `phase`, `phase + scan`...
    phase: int
    scan: int
    # [band, segment]: the scanned segments that are plainly as they were.
    calm: np.ndarray


def scratch(bands: int, segments: int) -> Scratch:
    flags, queued = np.zeros(SEGMENT, np.uint8), np.zeros((bands, segments), bool)
    return flags, queued, np.zeros(queued.size + 1, np.int64)


@inline_kernel
def sample(framing: Framing, now: np.ndarray, row: int, segment: int) -> None:
    """Copy one segment of the picture, moved back by the camera's shift, into `now`."""
    picture, step, dx, dy = framing
    first = segment * SEGMENT
    y, u, v = now[Y, row, first:], now[U, row, first:], now[V, row, first:]
    top, left = min(max(row * step + dy, 0), picture.height - 1), first * step + dx
    halve = 0 if picture.rgb else 1
    luma = picture.y[top * picture.y_row :]
    blue = picture.u[(top >> halve) * picture.u_row :]
    red = picture.v[(top >> halve) * picture.v_row :]
    inside = left >= 0 and left + SEGMENT * step <= picture.width
    # The usual cases are vector code, which needs constant strides.
    if inside and step == 2 and picture.chroma_step == 1:
        thin(luma[left:], 2, y)
        thin(blue[left >> 1 :], 1, u)
        thin(red[left >> 1 :], 1, v)
    elif inside and step == 2 and picture.chroma_step == 2:
        luma, blue, red = luma[left:], blue[left & -2 :], red[left & -2 :]
        for i in range(SEGMENT):
            y[i], u[i], v[i] = luma[2 * i], blue[2 * i], red[2 * i]
    elif inside and step == 4 and picture.chroma_step == 1:
        thin(luma[left:], 4, y)
        thin(blue[left >> 1 :], 2, u)
        thin(red[left >> 1 :], 2, v)
    else:
        for i in range(SEGMENT):
            x = min(max(left + i * step, 0), picture.width - 1)
            at = u64((x >> halve) * picture.chroma_step)
            y[i], u[i], v[i] = luma[u64(x * picture.y_step)], blue[at], red[at]
        if picture.rgb:
            for i in range(SEGMENT):
                green = np.int64(y[i])
                u[i], v[i] = (u[i] - green + 256) >> 1, (v[i] - green + 256) >> 1


@inline_kernel
def _fetch(cells: Cells, framing: Framing, row: int, segment: int) -> None:
    """Ask for a segment's memory ahead of need. The processor cannot guess at scattered rows."""
    picture, step, dx, dy = framing
    first, top = segment * SEGMENT, row * step + dy
    left = first * step + dx
    for line in range(step):
        prefetch(picture.y, top * picture.y_row + left + line * SEGMENT)
    prefetch(picture.u, (top >> 1) * picture.u_row + (left >> 1) * picture.chroma_step)
    prefetch(picture.v, (top >> 1) * picture.v_row + (left >> 1) * picture.chroma_step)
    _, rows, columns = cells.now.shape
    for plane in range(AGE):
        prefetch(cells.model, (plane * rows + row) * columns + first)
    for plane in range(3):
        prefetch(cells.now, (plane * rows + row) * columns + first)


@kernel
def sample_all(framing: Framing, now: np.ndarray) -> None:
    for row in range(now.shape[1]):
        for segment in range(now.shape[2] // SEGMENT):
            sample(framing, now, row, segment)


@inline_kernel
def _stirred(cells: Cells, threshold: float, row: int, segment: int) -> Scalar:
    """The cells that are not plainly as they were. In bytes, this is far quicker than judging."""
    now, model, first = cells.now, cells.model, segment * SEGMENT
    word = u64(0)
    for plane, noise, share in ((Y, Y_NOISE, 1.0), (U, CHROMA_NOISE, 0.4), (V, CHROMA_NOISE, 0.4)):
        seen, means = now[plane, row, first:], model[plane, row, first:]
        word |= differing(seen, means, model[noise, row, first:], u8(share * threshold))
    return word


@inline_kernel
def _judge(
    cells: Cells, rule: Rule, row: int, segment: int, stirred: Scalar, flags: np.ndarray
) -> None:
    """Write the verdicts as the bits of a byte, from the first stirred cell to the last."""
    (threshold, adaptive), now, model, light = rule, cells.now, cells.model, cells.light
    start, end = np.int64(trailing_zeros(stirred)), SEGMENT - np.int64(leading_zeros(stirred))
    count = (end - start + STRIDE - 1) // STRIDE * STRIDE if adaptive else SEGMENT
    start = min(start, np.int64(SEGMENT - count))
    for i in range(SEGMENT):
        flags[i] = 0
    first, flags = segment * SEGMENT + start, flags[start:]
    y, u, v = now[Y, row, first:], now[U, row, first:], now[V, row, first:]
    mean_y, mean_u, mean_v = model[Y, row, first:], model[U, row, first:], model[V, row, first:]
    above, below = (
        model[Y, max(row - 1, 0), first:],
        model[Y, min(row + 1, now.shape[1] - 1), first:],
    )
    y_noise, chroma_noise = model[Y_NOISE, row, first:], model[CHROMA_NOISE, row, first:]
    gain, lift, chroma_gain, tint_u, tint_v = light[0, row // SEGMENT, segment]
    least = f32(threshold)
    if not adaptive:
        for i in range(count):
            flags[i] = 7 * (abs(f32(y[i]) - f32(mean_y[i])) > least)
        return
    # Under a cloud, every contrast shrinks.
    least *= min(max(chroma_gain, f32(0.6)), f32(1))
    for i in range(count):
        seen, unlit = f32(y[i]), f32(mean_y[i])
        lit = min(gain * unlit + lift, f32(255))
        lit_u = chroma_gain * (f32(mean_u[i]) - f32(128))
        lit_v = chroma_gain * (f32(mean_v[i]) - f32(128))
        off_u, off_v = f32(u[i]) - f32(128) - tint_u - lit_u, f32(v[i]) - f32(128) - tint_v - lit_v
        # A change of light reaches the ground fully, but the sky and screens hardly at all.
        other = unlit if unlit > f32(150) else lit + f32(0.2) * (unlit - lit)
        luma = max(seen - max(lit, other), min(lit, other) - seen)
        chroma = abs(off_u) + abs(off_v)
        luma_limit = least + f32(2.5 / QUARTERS) * f32(y_noise[i])
        chroma_limit = f32(0.7) * least + f32(2.5 / QUARTERS) * f32(chroma_noise[i])
        # A shadow dims luma and chroma alike, and the sky turns it a little blue. The more colour
        # the ground has, the surer that test is and the deeper a shadow may be. On such ground,
        # the lifting of a shadow is known too. A line and its edges take any shadow.
        dimming = f32(1) - seen / max(lit, f32(1))
        colour, shade = abs(lit_u) + abs(lit_v), max(dimming, f32(0))
        fade = f32(0.9) * dimming
        unexplained = abs(off_u + fade * lit_u - f32(6) * shade)
        unexplained += abs(off_v + fade * lit_v + f32(3) * shade)
        paint = max(f32(max(above[i], below[i])), unlit) - f32(160)
        deepest = f32(0.36) + f32(0.008) * (colour + max(paint, f32(0)))
        shadow = (
            (dimming > max(min(f32(0.5) - f32(0.05) * colour, f32(0)), f32(-1.5)))
            & (dimming < min(deepest, f32(0.64)))
            & (unexplained < chroma_limit + f32(0.25) * colour * abs(dimming) + f32(9) * shade)
        )
        changed = (luma > luma_limit) | (chroma > chroma_limit)
        strong = (luma > f32(2) * luma_limit) | (chroma > f32(2) * chroma_limit)
        flags[i] = changed | (changed & ~shadow) << SOLID | (strong & ~shadow) << STRONG


@kernel
def survey(cells: Cells, framing: Framing, threshold: float) -> float:
    """Sample the scanned rows and mark their calm segments. Returns the share that are."""
    (bands, segments), last, count = cells.calm.shape, cells.now.shape[1] - 1, 0
    for band in range(bands):
        row = min(band * cells.scan + cells.phase, last)
        for segment in range(segments):
            _fetch(cells, framing, row + cells.scan, segment)
            sample(framing, cells.now, row, segment)
            cells.calm[band, segment] = calm = not _stirred(cells, threshold, row, segment)
            count += calm
    return count / cells.calm.size


@kernel
def classify(
    cells: Cells,
    framing: Framing,
    rule: Rule,
    watched: np.ndarray,
    previous: np.ndarray,
    verdicts: np.ndarray,
    scratch: Scratch,
) -> None:
    """Fill in the verdicts of every tile (a segment by `scan` rows) that holds or adjoins a change.

    This follows `survey`, and clears its own last verdicts. Only `watched` cells get one.
    """
    threshold, (flags, queued, stack) = rule[0], scratch
    (segments, rows), bands, count = watched.shape, len(queued), 0
    for band in range(bands):
        row = min(band * cells.scan + cells.phase, rows - 1)
        for segment in range(segments):
            pairs = previous[segment, row]
            if queued[band, segment]:
                for old in range(band * cells.scan, min((band + 1) * cells.scan, rows)):
                    for plane in range(3):
                        verdicts[plane, segment, old] = 0
            if watched[segment, row] and not pairs and not cells.calm[band, segment]:
                stirred = _stirred(cells, threshold, row, segment) & watched[segment, row]
                if stirred:
                    _judge(cells, rule, row, segment, stirred, flags)
                    solid = pack(flags, SOLID) & watched[segment, row]
                    pairs = solid & (solid >> u64(1))
            queued[band, segment] = pairs != 0
            stack[count] = band * segments + segment
            count += pairs != 0
    while count:
        count -= 1
        band, segment = divmod(stack[count], segments)
        top, bottom = band * cells.scan, min((band + 1) * cells.scan, rows)
        anywhere = above = below = u64(0)
        for row in range(top, bottom):
            _fetch(cells, framing, row, segment)
        for row in range(top, bottom):
            sample(framing, cells.now, row, segment)
            stirred = _stirred(cells, threshold, row, segment) & watched[segment, row]
            if not stirred:
                continue
            _judge(cells, rule, row, segment, stirred, flags)
            for plane in range(3):
                verdicts[plane, segment, row] = pack(flags, plane) & watched[segment, row]
            solid = verdicts[SOLID, segment, row]
            pairs = solid & (solid >> u64(1))
            anywhere |= pairs
            above |= pairs if row < top + 4 else u64(0)
            below |= pairs if row >= bottom - 4 else u64(0)
        for wanted, to_band, to_segment in (
            (above != 0 and band > 0, band - 1, segment),
            (below != 0 and band < bands - 1, band + 1, segment),
            (anywhere & u64(7) != 0 and segment > 0, band, segment - 1),
            (anywhere >> u64(60) != 0 and segment < segments - 1, band, segment + 1),
        ):
            if wanted and not queued[to_band, to_segment]:
                queued[to_band, to_segment] = True
                stack[count] = to_band * segments + to_segment
                count += 1
