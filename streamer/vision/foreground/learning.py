"""How the background takes in a picture."""

from typing import NamedTuple

import numpy as np

from streamer.vision.foreground.bits import FULL
from streamer.vision.foreground.cells import AGE, QUARTERS, Y_NOISE, Cells, V, Y
from streamer.vision.foreground.vectors import SEGMENT
from streamer.vision.kernel import Scalar, allocating_kernel, inline_kernel

REST = 3
MAX_RATE = 0.5

f32, u64 = np.float32, np.uint64


class Lesson(NamedTuple):
    # The share of a difference that is learnt, and the seconds since these rows last learnt.
    rate: float
    seconds: float
    # The seconds that a cell may stay covered.
    patience: float
    # How often these rows have been scanned.
    visit: int


@allocating_kernel
def learn(cells: Cells, covered: np.ndarray, held: np.ndarray, lesson: Lesson) -> None:
    """Update the scanned rows.

    Under `covered` cells the background follows only the light, until its patience ends. Under
    and beside the `held` boxes it waits for ever.
    """
    work = np.empty((4, SEGMENT), f32)
    for row in range(cells.phase, cells.now.shape[1], cells.scan):
        for segment in range(len(covered)):
            cover = covered[segment, row]
            # Most of a court has little to teach: it is taken in seldom, in larger steps.
            resting = cells.calm[row // cells.scan, segment] and not cover
            if not resting or (lesson.visit + segment) % REST == 0:
                rate = min(lesson.rate * REST, MAX_RATE) if resting else lesson.rate
                _learn(
                    cells, row, segment, cover, _within(held, row, segment), lesson, f32(rate), work
                )


@inline_kernel
def _within(boxes: np.ndarray, row: int, segment: int) -> Scalar:
    word = u64(0)
    for box in range(len(boxes)):
        left, top, right, bottom = boxes[box]
        low, high = (
            max(left - 2 - SEGMENT * segment, 0),
            min(right + 2 - SEGMENT * segment, SEGMENT),
        )
        if top - 2 <= row < bottom + 2 and low < high:
            word |= (FULL << u64(low)) & (FULL >> u64(SEGMENT - high))
    return word


@inline_kernel
def _byte(value: Scalar) -> Scalar:
    return np.uint8(np.int32(min(max(value, f32(0)), f32(255))))


@inline_kernel
def _lighting(light: np.ndarray, plane: int) -> tuple[float, float]:
    """What the light multiplies a plane by, and adds to it."""
    if plane == Y:
        return light[0], light[1]
    return light[2], f32(128) - f32(128) * light[2] + light[2 + plane]


@inline_kernel
def _learn(
    cells: Cells,
    row: int,
    segment: int,
    covered: int,
    held: int,
    lesson: Lesson,
    rate: float,
    work: np.ndarray,
) -> None:
    """Loops that each touch few arrays compile to vector code. One that did it all would not."""
    now, model, light = cells.now, cells.model, cells.light
    first = segment * SEGMENT
    # Spread evenly from 0 to 1, and added before rounding down, so that small steps add up.
    dither = f32(((lesson.visit * 38 % 61) + 0.5) / 61)
    trust, heed, ages = work[2], work[3], model[AGE, row, first:]
    if covered | held:
        elapsed, patience = f32(QUARTERS * lesson.seconds) + dither, f32(QUARTERS * lesson.patience)
        for i in range(SEGMENT):
            is_covered, is_held = (covered >> u64(i)) & u64(1) != 0, (held >> u64(i)) & u64(1) != 0
            age = f32(ages[i]) + elapsed if is_covered else f32(0)
            age = min(age, f32(QUARTERS)) if is_held else age
            ages[i] = _byte(age)
            trust[i] = f32(1) if age > patience else f32(0) if is_covered | is_held else rate
            # Leaves and ripples cover a cell briefly and often, and so raise its noise.
            steady = is_held | (age > f32(QUARTERS))
            heed[i] = f32(0) if steady else f32(0.3) * rate if is_covered else rate
    else:
        for i in range(SEGMENT):
            ages[i], trust[i], heed[i] = 0, rate, rate
    for plane in range(3):
        scale, offset = _lighting(light[0, row // SEGMENT, segment], plane)
        even_scale, even_offset = _lighting(light[1, row // SEGMENT, segment], plane)
        seen, means, misses = (
            now[plane, row, first:],
            model[plane, row, first:],
            work[min(plane, 1)],
        )
        for i in range(SEGMENT):
            mean = f32(means[i])
            miss = f32(seen[i]) - min(scale * mean + offset, f32(255))
            lit = min(even_scale * mean + even_offset, f32(255))
            means[i] = _byte(mean + rate * (lit - mean) + trust[i] * miss + dither)
            misses[i] = abs(miss) + (misses[i] if plane == V else f32(0))
    for kind in range(2):
        noises, misses = model[Y_NOISE + kind, row, first:], work[kind]
        for i in range(SEGMENT):
            noise = f32(noises[i])
            heard = min(f32(QUARTERS) * misses[i], f32(3) * noise + f32(5 * QUARTERS))
            noises[i] = _byte(noise + heed[i] * (heard - noise) + dither)
