"""Morphology on masks packed 64 cells to a word, and indexed [segment, row]."""

import numpy as np

from streamer.vision.kernel import allocating_kernel, kernel

u64 = np.uint64
FULL = u64(2**64 - 1)
GROW, SHRINK = u64(0), FULL


def pack(mask: np.ndarray) -> np.ndarray:
    padded = np.pad(mask != 0, ((0, 0), (0, -mask.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little").view(u64).T)


def unpack(bits: np.ndarray) -> np.ndarray:
    """As 0 or 255, [row, column]."""
    rows = np.ascontiguousarray(bits.T).view(np.uint8)
    return np.unpackbits(rows, axis=1, bitorder="little") * np.uint8(255)


@allocating_kernel
def dilate(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    """By a rectangle that reaches `across` cells to each side, and `down` above and below."""
    return _sweep(bits, _spans(bits, down), across, down, GROW)


@allocating_kernel
def opened(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    spans = _spans(bits, 0)
    return _sweep(_sweep(bits, spans, across, down, SHRINK), spans, across, down, GROW)


@allocating_kernel
def closed(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    spans = _spans(bits, down)
    return _sweep(_sweep(bits, spans, across, down, GROW), spans, across, down, SHRINK)


@allocating_kernel
def tidy(changed: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """Whole bodies, from the cells that changed and those of them that are no shadow."""
    spans = _spans(changed, 7)
    body = _sweep(_sweep(changed, spans, 1, 1, SHRINK), spans, 1, 1, GROW)
    # Opening takes rackets and thin legs with the specks: give back those near a body.
    sure = _sweep(body, spans, 2, 2, GROW)
    _confine(sure, solid, np.zeros(sure.shape, u64), spans)
    # What looks like shadow is clothing when it lies between solid parts.
    between = _sweep(_sweep(sure, spans, 7, 7, GROW), spans, 7, 7, SHRINK)
    _confine(between, body, sure, spans)
    body = _sweep(_sweep(between, spans, 2, 2, GROW), spans, 2, 2, SHRINK)
    # The rim is part body and part ground, and so only faintly changed.
    rim = _sweep(body, spans, 1, 1, GROW)
    _confine(rim, changed, body, spans)
    return rim


@kernel
def _confine(bits: np.ndarray, within: np.ndarray, extra: np.ndarray, spans: np.ndarray) -> None:
    """bits = bits & within | extra"""
    for segment in range(len(bits)):
        top, bottom = spans[segment]
        own, limit, more = bits[segment, top:], within[segment, top:], extra[segment, top:]
        for row in range(bottom - top):
            own[row] = own[row] & limit[row] | more[row]


@allocating_kernel
def _spans(bits: np.ndarray, margin: int) -> np.ndarray:
    """For each segment, the rows within `margin` of a cell that is set in it or its neighbours."""
    segments, rows = bits.shape
    spans = np.empty((segments, 2), np.int64)
    for segment in range(segments):
        spans[segment, 0], spans[segment, 1] = rows, 0
    for segment in range(segments):
        top, bottom, words = rows, 0, bits[segment]
        for row in range(rows):
            top = min(top, row if words[row] else rows)
            bottom = max(bottom, row + 1 if words[row] else 0)
        for other in range(max(segment - 1, 0), min(segment + 2, segments) if bottom else 0):
            spans[other, 0] = min(spans[other, 0], max(top - margin, 0))
            spans[other, 1] = max(spans[other, 1], min(bottom + margin, rows))
    return spans


@allocating_kernel
def _sweep(bits: np.ndarray, spans: np.ndarray, across: int, down: int, flip: int) -> np.ndarray:
    """Dilation within `spans`. Erosion is the same, on the mask with every bit flipped."""
    segments, rows = bits.shape
    out, wide = np.zeros((segments, rows), u64), np.empty(rows + 2 * down, u64)
    for segment in range(segments):
        top, bottom = spans[segment]
        if top < bottom:
            _sweep_segment(bits, segment, top, bottom, across, down, flip, wide, out[segment, top:])
    return out


@kernel
def _sweep_segment(
    bits: np.ndarray,
    segment: int,
    top: int,
    bottom: int,
    across: int,
    down: int,
    flip: int,
    wide: np.ndarray,
    out: np.ndarray,
) -> None:
    last, (first, end) = len(bits) - 1, (max(top - down, 0), min(bottom + down, bits.shape[1]))
    before, after = bits[max(segment - 1, 0), first:], bits[min(segment + 1, last), first:]
    has_before, has_after = FULL if segment else u64(0), FULL if segment < last else u64(0)
    here, middle = bits[segment, first:], wide[first - top + down :]
    for row in range(bottom - top + 2 * down):
        wide[row] = 0
    for shift in range(across + 1):
        # Two shifts, since one by all 64 bits is undefined.
        by, back = u64(shift), u64(63 - shift)
        for row in range(end - first):
            word = here[row] ^ flip
            middle[row] |= (
                (word << by)
                | (word >> by)
                | ((before[row] ^ flip) & has_before) >> back >> u64(1)
                | ((after[row] ^ flip) & has_after) << back << u64(1)
            )
    for shift in range(2 * down + 1):
        lower = wide[shift:]
        for row in range(bottom - top):
            out[row] |= lower[row]
    for row in range(bottom - top):
        out[row] ^= flip


@kernel
def fill(bits: np.ndarray, left: int, top: int, right: int, bottom: int) -> None:
    """Set a box's cells. It may reach outside the mask."""
    for segment in range(max(left, 0) // 64, min((right + 63) // 64, len(bits))):
        low, high = max(left - 64 * segment, 0), min(right - 64 * segment, 64)
        word = (FULL << u64(low)) & (FULL >> u64(64 - high))
        for row in range(max(top, 0), min(bottom, bits.shape[1])):
            bits[segment, row] |= word
