"""The per-cell background model's inner loops.

A cell is one sample in every `step` x `step` pixels. Cells are handled in segments of 64, whose
verdicts pack into one word: bit planes are indexed [segment, row]. Each frame, only one row in
`scan` is read in full. The rest is read tile by tile, outwards from where those rows changed.
"""

from typing import NamedTuple

import numpy as np

from streamer.vision.foreground.picture import Picture
from streamer.vision.kernel import Scalar, inline_kernel, kernel

SEGMENT = 64
# The model's planes, all bytes, since memory is what costs. Noise is in quarters of a level, and
# AGE in quarters of the seconds that a cell has been foreground.
Y, U, V, Y_NOISE, CHROMA_NOISE, AGE = range(6)
QUARTERS = 4
# The verdicts' planes: different at all, too different for a shadow, and beyond doubt.
CHANGED, SOLID, STRONG = range(3)

f32, u8, u64 = np.float32, np.uint8, np.uint64


# A picture, the pixels from cell to cell, and the camera's shift across and down.
Framing = tuple[Picture, int, int, int]
# A segment's verdicts as bytes and as words, the tiles that were ever queued, and those waiting.
Scratch = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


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
    return flags, flags.view(u64), queued, np.zeros(queued.size + 1, np.int64)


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
    # Strides that are constants let the usual cases compile to vector code.
    if inside and step == 2 and picture.chroma_step == 1:
        luma, blue, red = luma[left:], blue[left >> 1 :], red[left >> 1 :]
        for i in range(SEGMENT):
            y[i] = luma[2 * i]
        for i in range(SEGMENT):
            u[i], v[i] = blue[i], red[i]
    elif inside and step == 2 and picture.chroma_step == 2:
        luma, blue, red = luma[left:], blue[left & -2 :], red[left & -2 :]
        for i in range(SEGMENT):
            y[i], u[i], v[i] = luma[2 * i], blue[2 * i], red[2 * i]
    elif inside and step == 4 and picture.chroma_step == 1:
        luma, blue, red = luma[left:], blue[left >> 1 :], red[left >> 1 :]
        for i in range(SEGMENT):
            y[i], u[i], v[i] = luma[4 * i], blue[2 * i], red[2 * i]
    else:
        for i in range(SEGMENT):
            x = min(max(left + i * step, 0), picture.width - 1)
            at = u64((x >> halve) * picture.chroma_step)
            y[i], u[i], v[i] = luma[u64(x * picture.y_step)], blue[at], red[at]
        if picture.rgb:
            for i in range(SEGMENT):
                green = np.int64(y[i])
                u[i], v[i] = (u[i] - green + 256) >> 1, (v[i] - green + 256) >> 1


@kernel
def sample_all(framing: Framing, now: np.ndarray) -> None:
    for row in range(now.shape[1]):
        for segment in range(now.shape[2] // SEGMENT):
            sample(framing, now, row, segment)


@inline_kernel
def _pack(flags: np.ndarray, plane: int) -> Scalar:
    """One bit of each of 64 bytes, which come as eight words."""
    word = u64(0)
    for i in range(8):
        lowest_bits = (flags[i] >> u64(plane)) & u64(0x0101010101010101)
        word |= (lowest_bits * u64(0x0102040810204080)) >> u64(56) << u64(8 * i)
    return word


@inline_kernel
def _is_calm(cells: Cells, threshold: float, row: int, segment: int) -> bool:
    """Whether a segment is plainly as it was. In bytes, this is far quicker than judging it."""
    now, model, first = cells.now, cells.model, segment * SEGMENT
    calm = True
    for plane, noise, share in ((Y, Y_NOISE, 1.0), (U, CHROMA_NOISE, 0.4), (V, CHROMA_NOISE, 0.4)):
        seen, means = now[plane, row, first:], model[plane, row, first:]
        noises, most = model[noise, row, first:], u8(0)
        for i in range(SEGMENT):
            miss = u8(max(seen[i], means[i]) - min(seen[i], means[i]))
            slack = u8(noises[i] >> 2)
            most = max(most, u8(max(miss, slack) - slack))
        calm &= bool(most <= share * threshold)
    return calm


@inline_kernel
def _judge(
    cells: Cells, threshold: float, adaptive: bool, row: int, segment: int, flags: np.ndarray
) -> None:
    """Write each cell's verdicts as the bits of a byte."""
    now, model, light = cells.now, cells.model, cells.light
    first = segment * SEGMENT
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
        for i in range(SEGMENT):
            flags[i] = 7 * (abs(f32(y[i]) - f32(mean_y[i])) > least)
        return
    # Under a cloud, every contrast shrinks.
    least *= min(max(chroma_gain, f32(0.6)), f32(1))
    for i in range(SEGMENT):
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
            sample(framing, cells.now, row, segment)
        for segment in range(segments):
            cells.calm[band, segment] = calm = _is_calm(cells, threshold, row, segment)
            count += calm
    return count / cells.calm.size


@kernel
def classify(
    cells: Cells,
    framing: Framing,
    threshold: float,
    adaptive: bool,
    watched: np.ndarray,
    previous: np.ndarray,
    verdicts: np.ndarray,
    scratch: Scratch,
) -> None:
    """Fill in the verdicts of every tile (a segment by `scan` rows) that holds or adjoins a change.

    This follows `survey`, and clears its own last verdicts. Only `watched` cells get one.
    """
    flags, flag_words, queued, stack = scratch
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
                _judge(cells, threshold, adaptive, row, segment, flags)
                solid = _pack(flag_words, SOLID) & watched[segment, row]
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
            sample(framing, cells.now, row, segment)
        for row in range(top, bottom):
            if _is_calm(cells, threshold, row, segment):
                continue
            _judge(cells, threshold, adaptive, row, segment, flags)
            for plane in range(3):
                verdicts[plane, segment, row] = _pack(flag_words, plane) & watched[segment, row]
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
