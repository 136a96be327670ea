"""Picks one axis's next speed step, by trying every short plan that the head can really make.

A plan is a step now, a second step later, and a last, free change of speed. It costs its squared
distance from the course, and a price for every change. That price is what keeps the head from
hunting round a target or creeping at rest.
"""

import numpy as np
from numba import njit

# Seconds until the second step, and from it to the last change.
SWITCHES = (0.05, 0.1, 0.2, 0.3, 0.45, 0.7)
LAST_CHANGE = 0.35


@njit(cache=True)
def _gained(change: float, seconds: float, acceleration: float) -> float:
    """The distance that a change of speed has added after some seconds."""
    ramp = abs(change) / acceleration
    if seconds <= 0.0:
        return 0.0
    if seconds < ramp:
        return change * seconds * seconds / (2 * ramp)
    return change * (seconds - ramp / 2)


@njit(cache=True)
def best_step(
    speeds: np.ndarray,
    current: int,
    speed: float,
    acceleration: float,
    course: np.ndarray,
    room: tuple[float, float],
    top_speed: float,
    prices: tuple[float, float],
    slot: float,
) -> int:
    """The index into the rising `speeds` to command in place of `current`.

    Rows of `course` are seconds ahead, weights and distances from the axis, which moves at `speed`.
    It must be able to stop within `room`. `prices` are for any change, and for its square.
    """
    ahead, weights, distances = course[0], course[1], course[2]
    fixed, effort = prices
    misses = np.empty(len(ahead))
    best, lowest = len(speeds) // 2, np.inf
    for order in range(len(speeds)):
        # Trying the present step first gives a bound that rules most others out at once.
        index = (current + order) % len(speeds)
        first = speeds[index]
        price = fixed * (order > 0) + effort * (first - speeds[current]) ** 2
        if price >= lowest or abs(first) > top_speed:
            continue
        reached = speed + min(max(first - speed, -acceleration * slot), acceleration * slot)
        rest = speed * slot + _gained(first - speed, slot, acceleration)
        rest += reached * abs(reached) / (2 * acceleration)
        if (first < 0 and rest < room[0]) or (first > 0 and rest > room[1]):
            continue
        for i in range(len(ahead)):
            moved = speed * ahead[i] + _gained(first - speed, ahead[i], acceleration)
            misses[i] = distances[i] - moved
        for second in speeds:
            change = second - first
            both = price + fixed * (change != 0) + effort * change * change
            if both >= lowest or abs(second) > top_speed:
                continue
            for switch in SWITCHES:
                cost, fit, stiffness = both, 0.0, effort
                for i in range(len(ahead)):
                    miss = misses[i] - _gained(change, ahead[i] - switch, acceleration)
                    lever = max(ahead[i] - switch - LAST_CHANGE, 0.0)
                    cost += weights[i] * miss * miss
                    fit += weights[i] * miss * lever
                    stiffness += weights[i] * lever * lever
                cost -= max(fit * fit / stiffness - fixed, 0.0)
                if cost < lowest:
                    best, lowest = index, cost
    return best
