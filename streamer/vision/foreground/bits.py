"""Morphology on masks packed 64 cells to a word, and indexed [segment, row]."""

import numpy as np

from streamer.vision.kernel import allocating_kernel, kernel

u64 = np.uint64
FULL = u64(2**64 - 1)


def pack(mask: np.ndarray) -> np.ndarray:
    padded = np.pad(mask != 0, ((0, 0), (0, -mask.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1, bitorder="little").view(u64).T)


def unpack(bits: np.ndarray) -> np.ndarray:
    """As 0 or 255, [row, column]."""
    rows = np.ascontiguousarray(bits.T).view(np.uint8)
    return np.unpackbits(rows, axis=1, bitorder="little") * np.uint8(255)


def dilate(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    """By a rectangle that reaches `across` cells to each side, and `down` above and below."""
    return _spread(bits, across, down, False)


def erode(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    return _spread(bits, across, down, True)


def opened(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    return dilate(erode(bits, across, down), across, down)


def closed(bits: np.ndarray, across: int, down: int) -> np.ndarray:
    return erode(dilate(bits, across, down), across, down)


@allocating_kernel
def _spread(bits: np.ndarray, across: int, down: int, invert: bool) -> np.ndarray:
    """Erosion is dilation of the inverse."""
    segments, rows = bits.shape
    flip = FULL if invert else u64(0)
    out = np.empty_like(bits)
    wide = np.zeros(rows + 2 * down, u64)
    middle = wide[down:]
    for segment in range(segments):
        here, result = bits[segment], out[segment]
        before, after = bits[max(segment - 1, 0)], bits[min(segment + 1, segments - 1)]
        has_before = FULL if segment > 0 else u64(0)
        has_after = FULL if segment < segments - 1 else u64(0)
        for row in range(rows):
            middle[row] = here[row] ^ flip
        for shift in range(1, across + 1):
            by, back = u64(shift), u64(64 - shift)
            for row in range(rows):
                word = here[row] ^ flip
                middle[row] |= (
                    (word << by)
                    | (word >> by)
                    | (((before[row] ^ flip) >> back) & has_before)
                    | (((after[row] ^ flip) << back) & has_after)
                )
        for row in range(rows):
            result[row] = wide[row]
        for shift in range(1, 2 * down + 1):
            lower = wide[shift:]
            for row in range(rows):
                result[row] |= lower[row]
        for row in range(rows):
            result[row] ^= flip
    return out


@kernel
def fill(bits: np.ndarray, left: int, top: int, right: int, bottom: int) -> None:
    """Set a box's cells. It may reach outside the mask."""
    for segment in range(max(left, 0) // 64, min((right + 63) // 64, len(bits))):
        low, high = max(left - 64 * segment, 0), min(right - 64 * segment, 64)
        word = (FULL << u64(low)) & (FULL >> u64(64 - high))
        for row in range(max(top, 0), min(bottom, bits.shape[1])):
            bits[segment, row] |= word
