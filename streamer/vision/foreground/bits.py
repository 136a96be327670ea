"""Morphology on masks packed 64 cells to a word, and indexed [segment, row]."""

import numpy as np

from streamer.vision.kernel import allocating_kernel, kernel

u64 = np.uint64
FULL = u64(2**64 - 1)
GROW, SHRINK = u64(0), FULL
# Rows that are worked on, or skipped, together.
BLOCK = 12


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
    out, spans = np.zeros(bits.shape, u64), _spans(bits, across, down)
    return _sweep(bits, spans, (across, down), GROW, out)


@allocating_kernel
def opened(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    out, spans = np.zeros(bits.shape, u64), _spans(bits, across, down)
    return dilate(_sweep(bits, spans, (across, down), SHRINK, out), across, down)


@allocating_kernel
def closed(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    out, spans = np.zeros(bits.shape, u64), _spans(bits, across, down)
    return _sweep(dilate(bits, across, down), spans, (across, down), SHRINK, out)


@allocating_kernel
def tidy(changed: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """Whole bodies, from the cells that changed and those of them that are no shadow."""
    # Plain numbers would each compile their own copy of the kernels.
    one, near, far = np.int64(1), np.int64(2), np.int64(7)
    first = np.zeros(changed.shape, u64)
    body = dilate(_sweep(changed, _spans(changed, one, one), (one, one), SHRINK, first), one, one)
    spans = _spans(body, near + far, near + far)
    sure, second = np.zeros(body.shape, u64), np.zeros(body.shape, u64)
    # Opening takes rackets and thin legs with the specks: give back those near a body.
    _add(sure, _sweep(body, spans, (near, near), GROW, first), solid, spans)
    # What looks like shadow is clothing when it lies between solid parts.
    _sweep(_sweep(sure, spans, (far, far), GROW, first), spans, (far, far), SHRINK, second)
    _add(sure, second, body, spans)
    _sweep(_sweep(sure, spans, (near, near), GROW, first), spans, (near, near), SHRINK, second)
    # The rim is part body and part ground, and so only faintly changed.
    _add(second, _sweep(second, spans, (one, one), GROW, first), changed, spans)
    return second


@kernel
def _add(bits: np.ndarray, some: np.ndarray, within: np.ndarray, spans: np.ndarray) -> None:
    for span in range(len(spans)):
        segment, top, bottom = spans[span]
        own, more, limit = bits[segment, top:], some[segment, top:], within[segment, top:]
        for row in range(bottom - top):
            own[row] |= more[row] & limit[row]


@allocating_kernel
def _spans(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    """The stretches that a dilation can reach, as segment, top and bottom. Work stays in them."""
    segments, rows = bits.shape
    blocks, margin = -(-rows // BLOCK), -(-down // BLOCK)
    reached = np.zeros((segments, blocks + 1), np.bool_)
    for segment in range(segments):
        for block in range(blocks):
            # Every block is whole, so that this is vector code. The last overlaps the one before.
            words, used = bits[segment, max(min(block * BLOCK, rows - BLOCK), 0) :], u64(0)
            for row in range(BLOCK):
                used |= words[row] if rows >= BLOCK else FULL
            if used:
                first = segment - (used & ~(FULL << u64(across)) != 0)
                last = segment + (used & ~(FULL >> u64(across)) != 0)
                for other in range(max(first, 0), min(last + 1, segments)):
                    for near in range(max(block - margin, 0), min(block + margin + 1, blocks)):
                        reached[other, near] = True
    spans, count = np.empty((reached.size, 3), np.int64), 0
    for segment in range(segments):
        top = 0
        for block in range(blocks + 1):
            if not reached[segment, block]:
                if top < block:
                    spans[count] = segment, top * BLOCK, min(block * BLOCK, rows)
                    count += 1
                top = block + 1
    return spans[:count]


@allocating_kernel
def _sweep(
    bits: np.ndarray, spans: np.ndarray, reach: tuple[int, int], flip: int, out: np.ndarray
) -> np.ndarray:
    """Dilation. Erosion is the same, on the mask with every bit flipped."""
    wide = np.empty(bits.shape[1] + 2 * reach[1], u64)
    for span in range(len(spans)):
        segment, top, bottom = spans[span, 0], spans[span, 1], spans[span, 2]
        _sweep_segment(bits, segment, top, bottom, reach, flip, wide, out)
    return out


@kernel
def _sweep_segment(
    bits: np.ndarray,
    segment: int,
    top: int,
    bottom: int,
    reach: tuple[int, int],
    flip: int,
    wide: np.ndarray,
    out: np.ndarray,
) -> None:
    (across, down), last = reach, len(bits) - 1
    first, end = max(top - down, 0), min(bottom + down, bits.shape[1])
    before, after = bits[max(segment - 1, 0), first:], bits[min(segment + 1, last), first:]
    has_before, has_after = FULL if segment else u64(0), FULL if segment < last else u64(0)
    here, middle, result = bits[segment, first:], wide[first - top + down :], out[segment, top:]
    for row in range(bottom - top + 2 * down):
        wide[row] = 0
    for row in range(end - first):
        middle[row] = here[row] ^ flip
    for shift in range(1, across + 1):
        by, back = u64(shift), u64(64 - shift)
        for row in range(end - first):
            word = here[row] ^ flip
            middle[row] |= (
                (word << by)
                | (word >> by)
                | ((before[row] ^ flip) & has_before) >> back
                | ((after[row] ^ flip) & has_after) << back
            )
    for row in range(bottom - top):
        result[row] = wide[row]
    for shift in range(1, 2 * down + 1):
        lower = wide[shift:]
        for row in range(bottom - top):
            result[row] |= lower[row]
    for row in range(bottom - top):
        result[row] ^= flip


@kernel
def fill(bits: np.ndarray, left: int, top: int, right: int, bottom: int) -> None:
    """Set a box's cells. It may reach outside the mask."""
    for segment in range(max(left, 0) // 64, min((right + 63) // 64, len(bits))):
        low, high = max(left - 64 * segment, 0), min(right - 64 * segment, 64)
        word = (FULL << u64(low)) & (FULL >> u64(64 - high))
        for row in range(max(top, 0), min(bottom, bits.shape[1])):
            bits[segment, row] |= word
