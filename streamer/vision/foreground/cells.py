"""The per-cell background model's inner loops.

A cell is one sample in every `step` x `step` pixels. Cells are handled in segments of 64, whose
verdicts pack into one word: bit planes are indexed [segment, row]. Each frame, only one row in
`scan` is read in full. The rest is read tile by tile, outwards from where those rows changed.
"""

import numpy as np

from streamer.vision.foreground.picture import Picture
from streamer.vision.kernel import allocating_kernel, kernel

SEGMENT = 64
# The model's planes. Chroma is centred on 0. AGE is the seconds that a cell has been foreground.
Y, U, V, Y_NOISE, CHROMA_NOISE, AGE = range(6)
# The verdicts' planes: different at all, too different for a shadow, and beyond doubt.
CHANGED, SOLID, STRONG = range(3)

f32, u64 = np.float32, np.uint64


@kernel
def sample(
    picture: Picture, step: int, dx: int, dy: int, now: np.ndarray, row: int, segment: int
) -> None:
    """Copy one segment of the picture, moved back by the camera's shift, into `now`."""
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
def sample_rows(
    picture: Picture, step: int, dx: int, dy: int, now: np.ndarray, phase: int, scan: int
) -> None:
    for row in range(phase, now.shape[1], scan):
        for segment in range(now.shape[2] // SEGMENT):
            sample(picture, step, dx, dy, now, row, segment)


@kernel
def _judge(
    now: np.ndarray,
    model: np.ndarray,
    light: np.ndarray,
    threshold: float,
    adaptive: bool,
    row: int,
    segment: int,
) -> tuple[int, int, int]:
    first = segment * SEGMENT
    y, u, v = now[Y, row, first:], now[U, row, first:], now[V, row, first:]
    mean_y, mean_u, mean_v = model[Y, row, first:], model[U, row, first:], model[V, row, first:]
    y_noise, chroma_noise = model[Y_NOISE, row, first:], model[CHROMA_NOISE, row, first:]
    gain, lift, chroma_gain, tint_u, tint_v = light[row // SEGMENT, segment]
    least = f32(threshold)
    changed = solid = strong = u64(0)
    if not adaptive:
        for i in range(SEGMENT):
            changed |= u64(abs(f32(y[i]) - mean_y[i]) > least) << u64(i)
        return changed, changed, changed
    for i in range(SEGMENT):
        seen, lit = f32(y[i]), min(gain * mean_y[i] + lift, f32(255))
        lit_u, lit_v = chroma_gain * mean_u[i], chroma_gain * mean_v[i]
        off_u, off_v = f32(u[i]) - f32(128) - tint_u - lit_u, f32(v[i]) - f32(128) - tint_v - lit_v
        # A change of light reaches some things (a wall) and not others (the sky, a screen).
        off = max(seen - max(lit, mean_y[i]), min(lit, mean_y[i]) - seen)
        luma = off / (least + f32(2.5) * y_noise[i])
        chroma_limit = f32(0.7) * least + f32(2.5) * chroma_noise[i]
        chroma = (abs(off_u) + abs(off_v)) / chroma_limit
        # A shadow dims luma and chroma alike. The more colour the ground has, the surer that
        # test is, and the deeper a shadow may be.
        dimming = max(f32(1) - seen / (lit + f32(1)), f32(0))
        colour = abs(lit_u) + abs(lit_v)
        fade = f32(0.7) * dimming
        unexplained = abs(off_u + fade * lit_u) + abs(off_v + fade * lit_v)
        shadow = (
            (seen < lit)
            & (dimming < min(f32(0.36) + f32(0.008) * colour, f32(0.62)))
            & (unexplained < chroma_limit + f32(0.2) * dimming * colour)
        )
        change = max(luma, chroma)
        is_solid = (change > f32(1)) & ~shadow
        changed |= u64(change > f32(1)) << u64(i)
        solid |= u64(is_solid) << u64(i)
        strong |= u64(is_solid & (change > f32(2))) << u64(i)
    return changed, solid, strong


@allocating_kernel
def classify(
    picture: Picture,
    step: int,
    dx: int,
    dy: int,
    now: np.ndarray,
    phase: int,
    scan: int,
    model: np.ndarray,
    light: np.ndarray,
    threshold: float,
    adaptive: bool,
    watched: np.ndarray,
    previous: np.ndarray,
) -> np.ndarray:
    """The verdicts of every tile (a segment by `scan` rows) that holds or adjoins a change.

    The scanned rows must be in `now` already. Cells outside the `watched` bits get no verdict.
    """
    segments, rows = watched.shape
    bands = (rows + scan - 1) // scan
    verdicts = np.zeros((3, segments, rows), np.uint64)
    queued = np.zeros((bands + 2, segments + 2), np.bool_)
    stack = np.empty((bands * segments + 1, 2), np.int64)
    _grow(
        picture, step, dx, dy, now, phase, scan, model, light, threshold, adaptive,
        watched, previous, verdicts, queued, stack,
    )  # fmt: skip
    return verdicts


@kernel
def _grow(
    picture: Picture,
    step: int,
    dx: int,
    dy: int,
    now: np.ndarray,
    phase: int,
    scan: int,
    model: np.ndarray,
    light: np.ndarray,
    threshold: float,
    adaptive: bool,
    watched: np.ndarray,
    previous: np.ndarray,
    verdicts: np.ndarray,
    queued: np.ndarray,
    stack: np.ndarray,
) -> None:
    segments, rows = watched.shape
    bands, count = queued.shape[0] - 2, 0
    for band in range(bands):
        row = min(band * scan + phase, rows - 1)
        for segment in range(segments):
            if watched[segment, row]:
                solid = _judge(now, model, light, threshold, adaptive, row, segment)[SOLID]
                solid &= watched[segment, row]
                if solid & (solid >> u64(1)) or previous[segment, row]:
                    queued[band, segment] = True
                    stack[count, 0], stack[count, 1] = band, segment
                    count += 1
    while count:
        count -= 1
        band, segment = stack[count]
        pairs = u64(0)
        for row in range(band * scan, min(band * scan + scan, rows)):
            sample(picture, step, dx, dy, now, row, segment)
            words = _judge(now, model, light, threshold, adaptive, row, segment)
            for plane in range(3):
                verdicts[plane, segment, row] = words[plane] & watched[segment, row]
            solid = verdicts[SOLID, segment, row]
            pairs |= solid & (solid >> u64(1))
        for wanted, to_band, to_segment in (
            (pairs != 0 and band > 0, band - 1, segment),
            (pairs != 0 and band < bands - 1, band + 1, segment),
            (pairs & u64(7) != 0 and segment > 0, band, segment - 1),
            (pairs >> u64(60) != 0 and segment < segments - 1, band, segment + 1),
        ):
            if wanted and not queued[to_band, to_segment]:
                queued[to_band, to_segment] = True
                stack[count, 0], stack[count, 1] = to_band, to_segment
                count += 1


@kernel
def learn(
    now: np.ndarray,
    phase: int,
    scan: int,
    model: np.ndarray,
    light: np.ndarray,
    covered: np.ndarray,
    held: np.ndarray,
    rate: float,
    seconds: float,
    patience: float,
) -> None:
    """Update the scanned rows, last seen `seconds` ago.

    Under `covered` cells the background follows only the light, until they have been covered for
    `patience` seconds. Under `held` cells it waits for ever.
    """
    pace, elapsed, limit = f32(rate), f32(seconds), f32(patience)
    for row in range(phase, now.shape[1], scan):
        for segment in range(covered.shape[0]):
            first = segment * SEGMENT
            gain, lift, chroma_gain, tint_u, tint_v = light[row // SEGMENT, segment]
            cover, hold = covered[segment, row], held[segment, row]
            y, u, v = now[Y, row, first:], now[U, row, first:], now[V, row, first:]
            mean_y, mean_u = model[Y, row, first:], model[U, row, first:]
            mean_v, ages = model[V, row, first:], model[AGE, row, first:]
            y_noise, chroma_noise = model[Y_NOISE, row, first:], model[CHROMA_NOISE, row, first:]
            for i in range(SEGMENT):
                is_covered, is_held = (
                    (cover >> u64(i)) & u64(1) != 0,
                    (hold >> u64(i)) & u64(1) != 0,
                )
                age = ages[i] + elapsed if is_covered & ~is_held else f32(0)
                ages[i] = age
                lit = min(gain * mean_y[i] + lift, f32(255))
                lit_u, lit_v = chroma_gain * mean_u[i] + tint_u, chroma_gain * mean_v[i] + tint_v
                off = f32(y[i]) - lit
                off_u, off_v = f32(u[i]) - f32(128) - lit_u, f32(v[i]) - f32(128) - lit_v
                trust = f32(1) if age > limit else f32(0) if is_covered | is_held else pace
                mean_y[i] += pace * (lit - mean_y[i]) + trust * off
                mean_u[i] += pace * (lit_u - mean_u[i]) + trust * off_u
                mean_v[i] += pace * (lit_v - mean_v[i]) + trust * off_v
                # Leaves and ripples cover a cell briefly and often, and so raise its noise.
                heed = f32(0) if is_held | (age > f32(1)) else pace
                heed *= f32(0.3) if is_covered else f32(1)
                noise = y_noise[i]
                y_noise[i] += heed * (min(abs(off), f32(3) * noise + f32(6)) - noise)
                noise = chroma_noise[i]
                off_chroma = abs(off_u) + abs(off_v)
                chroma_noise[i] += heed * (min(off_chroma, f32(3) * noise + f32(4)) - noise)
