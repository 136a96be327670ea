"""A Kalman filter for one runner, who is drawn to a place as by a damped spring.

That place usually wanders at random. In a chase it stands still and the runner paces themselves to
be there at the contact, so their track shows where they are going before they arrive.

A belief is [axis, row, (position, speed, place)]: row 0 is the mean and the other three are its
covariance. A chase is its start, its end, and roughly the x and y that it leads to.
"""

from math import ceil, sqrt, tanh

import numpy as np
from numba import njit

Chase = tuple[float, float, float, float]
X, Y = 0, 1
# The longest step of the model, and the most seconds that it looks ahead.
STEP, LONGEST = 0.045, 4.0
# With no ball to chase: the spring, and by axis the square metres a second that its place wanders.
STIFFNESS, DRAG, WANDER = 4.0, 2.4, (2.2, 7.2)
# Metres a second that are then as likely to be noise as motion, judged `SOON` seconds ahead.
STILLNESS, SOON = 0.7, 0.15
# In a chase, they run this many times as fast as would just get them there in the time left.
EAGERNESS = 1.4
# The least seconds that count as left, that legs take to answer, and that the swing lasts.
LAST_STEP, RESPONSE, SWING = 0.25, 0.14, 0.2
# Metres a second squared that legs can give.
STRENGTH = 10.0
# Variance gained in a second of chasing: by the speed at rest, per speed squared and per
# acceleration squared, all scaled by axis; and by the place.
FIDGET, HASTE, STRAIN, UNSTEADINESS, RETHINK = 0.55, 0.13, 0.05, (2.4, 1.0), 0.06
# Metres of doubt about where a chase leads, per second that it lasts.
RANGE = 1.4
# Metres within which their side of the ball is a whim, and the weight of their run as a sign of it.
WHIM, CANDOUR = 0.15, 0.7


@njit(cache=True)
def place(belief: np.ndarray, time: float, x: float, y: float, sigma: float, chase: Chase) -> None:
    belief.fill(0.0)
    for axis, position in enumerate((x, y)):
        belief[axis, 0, 0], belief[axis, 1, 0], belief[axis, 2, 1] = position, sigma * sigma, 1.0
        _choose_place(belief[axis], position, 1.0)
    if chase[0] <= time < chase[1]:
        _set_off(belief, chase)


@njit
def _set_off(belief: np.ndarray, chase: Chase) -> None:
    spread = RANGE * max(chase[1] - chase[0], LAST_STEP)
    _choose_place(belief[X], chase[2], spread)
    _choose_place(belief[Y], chase[3], spread)


@njit
def _choose_place(state: np.ndarray, place: float, spread: float) -> None:
    """A new place, as unsure as the position and by `spread` metres more."""
    state[0, 2], state[3, 2] = place, state[1, 0] + spread * spread
    for i in range(2):
        state[3, i] = state[1 + i, 2] = state[1, i]


@njit
def _advance(belief: np.ndarray, start: float, end: float, chase: Chase) -> None:
    if start < chase[0] <= end:
        _run(belief, start, chase[0], chase)
        _set_off(belief, chase)
        start = chase[0]
    _run(belief, start, end, chase)


@njit
def _run(belief: np.ndarray, start: float, end: float, chase: Chase) -> None:
    span = min(end - start, LONGEST)
    steps = ceil(span / STEP) if span > 0 else 0
    for step in range(steps):
        seconds = span / steps
        time = start + (step + 0.5) * seconds
        if chase[0] < time < chase[1] + SWING:
            _pursue(belief, seconds, EAGERNESS / max(chase[1] - time, LAST_STEP))
        else:
            for axis in range(2):
                _step(belief[axis], seconds, STIFFNESS, DRAG)
                belief[axis, 3, 2] += WANDER[axis] * seconds


@njit
def _pursue(belief: np.ndarray, seconds: float, pace: float) -> None:
    """They want a speed of `pace` times the distance left, and get as near it as their legs can."""
    along = (pace * (belief[X, 0, 2] - belief[X, 0, 0]) - belief[X, 0, 1]) / RESPONSE
    across = (pace * (belief[Y, 0, 2] - belief[Y, 0, 0]) - belief[Y, 0, 1]) / RESPONSE
    able = 1 / sqrt(1 + (along**2 + across**2) / STRENGTH**2)
    for axis, effort in enumerate((along, across)):
        push = FIDGET + HASTE * belief[axis, 0, 1] ** 2 + STRAIN * (able * effort) ** 2
        _step(belief[axis], seconds, able * pace / RESPONSE, able / RESPONSE)
        belief[axis, 2, 1] += UNSTEADINESS[axis] * push * seconds
        belief[axis, 3, 2] += RETHINK * seconds


@njit
def _step(state: np.ndarray, seconds: float, stiffness: float, drag: float) -> None:
    """The trapezium rule, on every row and then on the covariance's columns."""
    damped = 1 / (1 + drag * seconds / 2)
    kept, pull = (1 - drag * seconds / 2) * damped, stiffness * seconds * damped
    for row in range(4):
        speed = kept * state[row, 1] + pull * (state[row, 2] - state[row, 0])
        state[row, 0] += (state[row, 1] + speed) * seconds / 2
        state[row, 1] = speed
    for column in range(3):
        speed = kept * state[2, column] + pull * (state[3, column] - state[1, column])
        state[1, column] += (state[2, column] + speed) * seconds / 2
        state[2, column] = speed


@njit
def _learn(
    state: np.ndarray, shared: tuple[float, float, float], miss: float, doubt: float
) -> None:
    """Take a sighting that covaries with the state by `shared`. `doubt` is its miss's variance."""
    for i in range(3):
        state[0, i] += shared[i] * miss / doubt
        for j in range(3):
            state[1 + i, j] -= shared[i] * shared[j] / doubt


@njit(cache=True)
def see(belief: np.ndarray, time: float, sighting: np.ndarray, chase: Chase, jump: float) -> bool:
    """Take (time, x, y, their sigmas) into a belief of `time`, unless `jump` metres too far."""
    _advance(belief, time, sighting[0], chase)
    lag = max(time - sighting[0], 0.0)
    for testing in (True, False):
        for axis in range(2):
            state = belief[axis]
            shared = (
                state[1, 0] - lag * state[1, 1],
                state[2, 0] - lag * state[2, 1],
                state[3, 0] - lag * state[3, 1],
            )
            miss = sighting[1 + axis] - state[0, 0] + lag * state[0, 1]
            # The last term is for a change of speed during the lag.
            doubt = shared[0] - lag * shared[1] + sighting[3 + axis] ** 2 + (2 * lag * lag) ** 2
            if not testing:
                _learn(state, shared, miss, doubt)
            elif not abs(miss) < jump + 3 * sqrt(doubt):
                return False
    return True


@njit(cache=True)
def review(belief: np.ndarray, log: np.ndarray, count: int, since: float, chase: Chase) -> float:
    """Believe afresh, from a ring of `count` sightings. Returns the belief's time."""
    time = -np.inf
    for number in range(max(count - len(log) + 1, 0), count):
        sighting = log[number % len(log)]
        if time > -np.inf:
            see(belief, time, sighting, chase, np.inf)
            time = max(time, sighting[0])
        elif sighting[0] >= since or number == count - 1:
            time = sighting[0]
            place(belief, time, sighting[1], sighting[2], sighting[3], chase)
    return time


@njit(cache=True)
def foresee(
    belief: np.ndarray, time: float, then: float, chase: Chase, goal: np.ndarray
) -> tuple[float, float, float]:
    """x, y and the standard deviation of y at `then`, from a belief of `time`.

    In a chase, the goal, with the fields of `players.Goal`, is a sighting of where it leads.
    """
    ahead = belief.copy()
    if time < chase[1] + SWING and then >= chase[0]:
        _advance(ahead, time, chase[0], chase)
        time = max(time, chase[0])
        _meet(ahead, goal)
    else:
        for axis in range(2):
            _steady(ahead[axis, 0])
    _run(ahead, time, then, chase)
    return ahead[X, 0, 0], ahead[Y, 0, 0], sqrt(max(ahead[Y, 1, 0], 0.0))


@njit
def _steady(mean: np.ndarray) -> None:
    """People often stand still, so a speed near the noise is mostly noise."""
    push = STIFFNESS * (mean[2] - mean[0]) - DRAG * mean[1]
    signal = (mean[1] + SOON * push) ** 2
    trust = signal / (signal + STILLNESS**2)
    mean[1] *= trust
    mean[2] = mean[0] + trust * (mean[2] - mean[0])


@njit
def _meet(belief: np.ndarray, goal: np.ndarray) -> None:
    x, y, sigma_x, sigma_y, slope, reach, leaning = goal
    along, across = belief[X], belief[Y]
    _sight_place(along, x, sigma_x**2)
    # The player's depth says where along the ball's line they will meet it.
    y += slope * (along[0, 2] - x)
    unsure = sigma_y**2 + slope**2 * along[3, 2]
    # They keep to the side of the ball that they come from, unless their run shows otherwise.
    habit = (leaning - y) / sqrt(WHIM**2 + unsure)
    side = tanh(habit + CANDOUR * reach * (across[0, 2] - y) / (across[3, 2] + unsure))
    _sight_place(across, y + side * reach, unsure + reach**2 * (1 - side**2) / 2)


@njit
def _sight_place(state: np.ndarray, place: float, variance: float) -> None:
    shared = state[1, 2], state[2, 2], state[3, 2]
    _learn(state, shared, place - state[0, 2], shared[2] + variance)
