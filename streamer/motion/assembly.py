"""Turns marker frames into graph nodes on a steady clock, using no frame before it arrives.

A hidden marker carries on along its trajectory, and is then pulled back to its usual distance
from the three visible markers that move most rigidly with it. So the trajectory rules a short gap
and the neighbours a long one. When the marker returns, its error is spread back over the gap.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from streamer.motion.graph import LEFT_WRIST

RATE = 100
# A stroke is judged this many samples after its contact.
LOOK_AHEAD = 30
# Wrist speed is the displacement over this many samples either side.
SPEED_SPAN = 3
SLOWEST_SWING = 1.0
# A sample this far from its trajectory, in metres and m/s², is a spike unless it persists.
SPIKE_DISTANCE = 0.1
SPIKE_ACCELERATION = 500.0
SPIKE_FRAMES = 2
# Seconds for which a marker keeps its own velocity, and survives with no marker in view.
COAST = 0.08
LOST_AFTER = 1.0
FARTHEST = 1000.0
# The distances between markers are noted every so many seconds, and so many notes are averaged.
SURVEY_PERIOD = 0.2
SURVEY_MEMORY = 150

CLOCK = np.dtype(
    [("time", "f8"), ("period", "f8"), ("surveyed", "f8"), ("sighted", "f8"), ("samples", "i8")]
)
MARKER = np.dtype(
    [
        ("place", "f8", 3),
        ("velocity", "f8", 3),
        ("seen", "f8"),
        ("spikes", "i4"),
        ("known", "?"),
        # Its velocity was measured, not guessed.
        ("steady", "?"),
        ("visible", "?"),
        ("used", "?"),
    ],
    align=True,
)


class Assembly(NamedTuple):
    """One subject's state. Times count from the first frame, and sample k is at k / RATE."""

    clock: np.ndarray
    # The newest frame as it came, [marker, xyz].
    frame: np.ndarray
    markers: np.ndarray
    # Rows of (node, marker, weight).
    recipe: np.ndarray
    # [marker, marker, (count, mean, variance)] of the distance between two markers.
    spans: np.ndarray
    # The last two frames' [node, (x, y, z, share filled)].
    recent: np.ndarray
    # A ring of samples, [sample, node, (x, y, z, share filled)].
    ring: np.ndarray


def new_assembly(weights: np.ndarray, samples: int) -> Assembly:
    """`weights` is [node, marker]. Rows beyond the graph's are assembled like any other node."""
    count = weights.shape[1]
    markers = np.zeros(count, MARKER)
    markers["used"] = weights.any(axis=0)
    return Assembly(
        clock=np.zeros(1, CLOCK),
        frame=np.zeros((count, 3), np.float32),
        markers=markers,
        recipe=np.column_stack([*weights.nonzero(), weights[weights.nonzero()]]),
        spans=np.zeros((count, count, 3), np.float32),
        recent=np.full((2, len(weights), 4), np.nan),
        ring=np.full((samples, len(weights), 4), np.nan, np.float32),
    )


def excerpt(ring: np.ndarray, samples: np.ndarray, count: int) -> np.ndarray:
    """A copy of these samples, NaN for those that are not among the first `count`."""
    rows = ring.take(samples % len(ring), axis=0)
    rows[(samples < 0) | (samples >= count)] = np.nan
    return rows


@njit(cache=True, error_model="numpy")
def advance(
    time: float,
    clocks: np.ndarray,
    frame: np.ndarray,
    markers: np.ndarray,
    recipe: np.ndarray,
    spans: np.ndarray,
    recent: np.ndarray,
    ring: np.ndarray,
) -> int:
    """Take in `frame`, later than the last. Returns the number of samples so far."""
    clock = clocks[0]
    elapsed = time - clock.time
    clock.period += (elapsed - clock.period) * (0.1 if clock.period else 1.0)
    # Frames stamped in a burst still lie a whole period apart.
    step = max(elapsed, clock.period, 1e-3)
    per_step = 1 / step
    tolerance = (SPIKE_DISTANCE + SPIKE_ACCELERATION * step**2) ** 2

    for index in range(len(markers)):
        marker = markers[index]
        miss = size = 0.0
        for axis in range(3):
            size += abs(frame[index, axis])
            miss += (frame[index, axis] - marker.place[axis] - marker.velocity[axis] * step) ** 2
        # Some rigs send an exact zero for a hidden marker.
        marker.visible = 0 < size < FARTHEST
        tracked = marker.steady and (marker.seen == clock.time or marker.spikes > 0)
        if marker.visible and tracked and miss > tolerance and marker.spikes < SPIKE_FRAMES:
            marker.visible = False
            marker.spikes += 1
            continue
        marker.spikes = 0
        if not marker.visible:
            continue
        if marker.known and marker.seen < clock.time and marker.used:
            _mend(index, time, step, clock, frame, marker, recipe, recent, ring)
        marker.steady = marker.known and marker.seen == clock.time
        for axis in range(3):
            if marker.steady:
                marker.velocity[axis] = (frame[index, axis] - marker.place[axis]) * per_step
            marker.place[axis] = frame[index, axis]
        marker.known = True
        marker.seen = time
        if marker.used:
            clock.sighted = time

    for index in range(len(markers)):
        marker = markers[index]
        if not marker.visible and marker.known and marker.used:
            marker.known = time - clock.sighted < LOST_AFTER
            _fill(index, step, markers, spans)
    if time >= clock.surveyed:
        clock.surveyed = time + SURVEY_PERIOD
        _survey(markers, spans)

    _place_nodes(markers, recipe, recent)
    while clock.samples <= time * RATE + 1e-4:
        share = (clock.samples / RATE - clock.time) / elapsed if elapsed else 1.0
        row = clock.samples % len(ring)
        for node in range(recent.shape[1]):
            for part in range(4):
                before, now = recent[0, node, part], recent[1, node, part]
                ring[row, node, part] = before + (now - before) * share if before == before else now
        clock.samples += 1
    clock.time = time
    return clock.samples


@njit(cache=True, error_model="numpy")
def _place_nodes(markers: np.ndarray, recipe: np.ndarray, recent: np.ndarray) -> None:
    for node in range(recent.shape[1]):
        for part in range(4):
            recent[0, node, part] = recent[1, node, part]
    row = 0
    for node in range(recent.shape[1]):
        x = y = z = filled = total = 0.0
        while row < len(recipe) and recipe[row, 0] == node:
            marker, weight = markers[int(recipe[row, 1])], recipe[row, 2]
            if marker.known:
                x += weight * marker.place[0]
                y += weight * marker.place[1]
                z += weight * marker.place[2]
                filled += 0.0 if marker.visible else weight
                total += weight
            row += 1
        # A node with no known marker comes out as 0 / 0.
        recent[1, node, 0], recent[1, node, 1] = x / total, y / total
        recent[1, node, 2], recent[1, node, 3] = z / total, filled / total


@njit(cache=True, error_model="numpy")
def _distance(a: np.ndarray, b: np.ndarray) -> float:
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)


@njit(cache=True, error_model="numpy")
def _survey(markers: np.ndarray, spans: np.ndarray) -> None:
    """Learn which markers keep their distance from one another."""
    for a in range(len(markers)):
        if markers[a].used and markers[a].visible:
            for b in range(len(markers)):
                if markers[b].visible and a != b:
                    count = spans[a, b, 0] = min(spans[a, b, 0] + 1, SURVEY_MEMORY)
                    change = _distance(markers[a].place, markers[b].place) - spans[a, b, 1]
                    spans[a, b, 1] += change / count
                    spans[a, b, 2] += (change**2 * (1 - 1 / count) - spans[a, b, 2]) / count


@njit(cache=True, error_model="numpy")
def _fill(index: int, step: float, markers: np.ndarray, spans: np.ndarray) -> None:
    marker = markers[index]
    first = second = third = (np.inf, -1)
    for other in range(len(markers)):
        if markers[other].visible and spans[index, other, 0]:
            # Near markers are trusted more, above all while little has been seen.
            doubt = spans[index, other, 1] * (0.03 + 0.3 / spans[index, other, 0])
            slack = spans[index, other, 2] + doubt**2
            if slack < first[0]:
                first, second, third = (slack, other), first, second
            elif slack < second[0]:
                second, third = (slack, other), second
            elif slack < third[0]:
                third = (slack, other)

    fade = 1 - math.exp(-step / COAST)
    for axis in range(3):
        carried = markers[first[1]].velocity[axis] if first[1] >= 0 else 0.0
        marker.velocity[axis] += (carried - marker.velocity[axis]) * fade
        marker.place[axis] += marker.velocity[axis] * step
    for _ in range(3):
        for slack, other in (third, second, first):
            if other >= 0:
                anchor = markers[other].place
                stretch = 1 - spans[index, other, 1] / max(_distance(marker.place, anchor), 1e-6)
                pull = stretch * (first[0] + 1e-4) / (slack + 1e-4)
                pull *= min(1.0, 2e-3 / (slack + 1e-9)) ** 2
                for axis in range(3):
                    move = (anchor[axis] - marker.place[axis]) * pull
                    marker.place[axis] += move
                    marker.velocity[axis] += 0.5 * move / step


@njit(cache=True, error_model="numpy")
def _mend(
    index: int,
    time: float,
    step: float,
    clock: np.record,
    frame: np.ndarray,
    marker: np.record,
    recipe: np.ndarray,
    recent: np.ndarray,
    ring: np.ndarray,
) -> None:
    """Spread a returning marker's error over its gap, so that it leaves no jump."""
    gap = time - marker.seen
    oldest = max(int(marker.seen * RATE) + 1, clock.samples - len(ring))
    for axis in range(3):
        drift = (frame[index, axis] - marker.place[axis] - marker.velocity[axis] * step) / gap
        marker.velocity[axis] += drift
        for row in range(len(recipe)):
            if recipe[row, 1] == index:
                node, slope = int(recipe[row, 0]), recipe[row, 2] * drift
                recent[1, node, axis] += slope * (clock.time - marker.seen)
                for sample in range(oldest, clock.samples):
                    ring[sample % len(ring), node, axis] += slope * (sample / RATE - marker.seen)


@njit(cache=True, error_model="numpy")
def node_speed(ring: np.ndarray, node: int, sample: int, count: int) -> float:
    """Metres a second round one of the first `count` samples; 0 where the node is unknown."""
    before, after = max(sample - SPEED_SPAN, 0), min(sample + SPEED_SPAN, count - 1)
    moved = _distance(ring[before % len(ring), node], ring[after % len(ring), node])
    return moved * RATE / (2 * SPEED_SPAN) if moved == moved else 0.0


@njit(cache=True, error_model="numpy")
def next_peak(ring: np.ndarray, start: int, stop: int, count: int) -> int:
    """The first wrist-speed peak in samples `start` to `stop`, as 2 * sample + (1 if right).

    A peak is the wrist's fastest moment within LOOK_AHEAD either side. With none, returns -1.
    `start` is in the same code as the result, so that a search can resume after a peak.
    """
    for code in range(start, 2 * stop):
        sample, wrist = code // 2, LEFT_WRIST + code % 2
        speed = node_speed(ring, wrist, sample, count)
        if speed < SLOWEST_SWING:
            continue
        for reach in range(1, LOOK_AHEAD - SPEED_SPAN + 1):
            if sample >= reach and node_speed(ring, wrist, sample - reach, count) >= speed:
                break
            if sample + reach < count and node_speed(ring, wrist, sample + reach, count) > speed:
                break
        else:
            return code
    return -1
