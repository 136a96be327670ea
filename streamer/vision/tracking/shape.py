"""What is measured on a figure's cells: its mask, its Hu moments and its colours."""

import cv2
import numpy as np

from streamer.vision.foreground.blobs import BLOB, END, ROW, START
from streamer.vision.kernel import allocating_kernel

# Bands of a figure's height, from the top: shirt and shorts.
CLOTHES = ((0.18, 0.42), (0.48, 0.64))


@allocating_kernel
def draw(
    runs: np.ndarray, owners: np.ndarray, number: int, box: tuple[int, int, int, int], step: int
) -> np.ndarray:
    """The figure's box at the frame's own scale, as 0 or 255."""
    left, top, right, bottom = box
    mask = np.zeros(((bottom - top) * step, (right - left) * step), np.uint8)
    for run in range(len(runs)):
        if owners[runs[run, BLOB]] == number:
            row = (runs[run, ROW] - top) * step
            mask[
                row : row + step, (runs[run, START] - left) * step : (runs[run, END] - left) * step
            ] = 255
    return mask


def hu_moments(mask: np.ndarray) -> tuple[float, ...]:
    return tuple(cv2.HuMoments(cv2.moments(mask, True)).ravel().tolist())


@allocating_kernel
def colours(
    runs: np.ndarray,
    owners: np.ndarray,
    number: int,
    box: tuple[int, int, int, int],
    now: np.ndarray,
) -> np.ndarray:
    """The mean luma and chroma of each band of clothes."""
    _, top, _, bottom = box
    means = np.zeros((len(CLOTHES), 3))
    for band, (upper, lower) in enumerate(CLOTHES):
        cells = 0
        for run in range(len(runs)):
            row, start, end = runs[run, ROW], runs[run, START], runs[run, END]
            if owners[runs[run, BLOB]] == number and upper <= (row - top) / (bottom - top) < lower:
                cells += end - start
                for plane in range(3):
                    for x in range(start, end):
                        means[band, plane] += now[plane, row, x]
        for plane in range(3):
            means[band, plane] /= max(cells, 1)
    return means
