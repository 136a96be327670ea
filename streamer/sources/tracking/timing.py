"""Reconstructed times, for tables that have none.

They are computed from the whole shot, so they know the future: good for replay and steering, and
never an input to a forecast.
"""

import math
from collections.abc import Sequence

from streamer.court import GRAVITY

Place = tuple[float, float, float | None]

BETWEEN_POINTS = 20.0
AFTER_FAULT = 10.0
# From a point's last event to the feed's word on it.
CALL = 1.0
LONGEST_LEG = 1.9
SERVE_SPEED = 38.0
RALLY_SPEED = 21.0
# The share of a shot's mean speed that is left after the bounce.
REBOUND = 0.62


def reconstruct(events: Sequence[tuple[str, Place]]) -> list[float]:
    """Seconds from the first of a point's (mark, place) events to each of them."""
    times, time, speed = [], 0.0, SERVE_SPEED
    for index, (mark, place) in enumerate(events):
        if index:
            time += min(max(_distance(events[index - 1][1], place) / speed, 0.001), LONGEST_LEG)
        times.append(time)
        if mark == "hit":
            speed = _mean_speed(events[index : index + 5], RALLY_SPEED if index else SERVE_SPEED)
        elif mark == "bounce":
            speed *= REBOUND
    return times


def _distance(a: Place, b: Place) -> float:
    return math.hypot(a[0] - b[0], a[1] - b[1])


def _mean_speed(events: Sequence[tuple[str, Place]], usual: float) -> float:
    """Over the ground, from the time that gravity needs to draw the shot's arc."""
    hit, peak = events[0][1], None
    for mark, end in events[1:]:
        if mark == "peak":
            peak = end[2]
        elif mark != "net":
            if peak is None or hit[2] is None or peak < hit[2] + 0.02:
                break
            drops = (peak - hit[2], max(peak - (end[2] or 0.0), 0.0))
            seconds = sum(math.sqrt(2 * drop / GRAVITY) for drop in drops)
            return min(max(_distance(hit, end) / seconds, 5.0), 50.0)
    return usual
