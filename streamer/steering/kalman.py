"""A Kalman filter for one runner, whose speed swings like a damped spring that is pushed at random.

A belief is [axis, row, (position, speed, acceleration)]: row 0 is the mean and the other three are
its covariance. A model is [step, (transition, added covariance), 3, 3] for each step ahead.
"""

from math import sqrt, tanh

import numpy as np
from numba import njit

STEP, STEPS = 0.005, 1024
# Players are pushed less along the court than across it.
AGILITY = (0.3, 1.0)
# Seconds of their present speed that count towards which side of the ball they will take.
COMMITMENT = 0.15
# Metres a second that are as likely to be noise as motion.
STILLNESS = 0.7


def build_model(frequency: float, damping: float, speed_variance: float) -> np.ndarray:
    """`frequency` is in radians a second, and `damping` is 1 for a spring that does not ring."""
    drag = 2 * damping * frequency
    change = STEP * np.array([[0, 1, 0], [0, 0, 1], [0, -(frequency**2), -drag]])
    push = 2 * drag * frequency**2 * speed_variance * STEP
    model = np.zeros((STEPS, 2, 3, 3))
    model[:2, 0] = np.eye(3), np.eye(3) + change + change @ change / 2
    model[1, 1, 2, 2] = push
    known = 1
    while known < STEPS - 1:
        more = min(known, STEPS - 1 - known)
        (move, noise), first = model[known], model[1 : more + 1]
        model[known + 1 : known + more + 1, 0] = move @ first[:, 0]
        model[known + 1 : known + more + 1, 1] = move @ first[:, 1] @ move.T + noise
        known += more
    return model


@njit(cache=True)
def advance(belief: np.ndarray, model: np.ndarray, steps: int) -> None:
    move, noise = model[min(steps, STEPS - 1)]
    before = belief.copy()
    for axis in range(2):
        for i in range(3):
            belief[axis, 0, i] = _mean(before[axis], move[i])
            for j in range(3):
                carried = _covariance(before[axis], move[i], move[j])
                belief[axis, 1 + i, j] = carried + AGILITY[axis] * noise[i, j]


@njit(cache=True)
def correct(
    belief: np.ndarray, model: np.ndarray, lag: int, sighting: np.ndarray, jump: float
) -> bool:
    """Take [axis, (position, sigma)] from `lag` steps ago, unless it is `jump` metres too far."""
    back = np.array([1.0, -lag * STEP, 0.0])
    misses, variances = np.empty(2), np.empty(2)
    for axis in range(2):
        misses[axis] = sighting[axis, 0] - _mean(belief[axis], back)
        variances[axis] = _covariance(belief[axis], back, back) + sighting[axis, 1] ** 2
        variances[axis] += model[lag, 1, 0, 0]
        if not abs(misses[axis]) < jump + 3 * sqrt(variances[axis]):
            return False
    shared = np.empty(3)
    for axis in range(2):
        for i in range(3):
            shared[i] = belief[axis, 1 + i, 0] + back[1] * belief[axis, 1 + i, 1]
        for i in range(3):
            belief[axis, 0, i] += shared[i] * misses[axis] / variances[axis]
            for j in range(3):
                belief[axis, 1 + i, j] -= shared[i] * shared[j] / variances[axis]
    return True


@njit(cache=True)
def foresee(
    belief: np.ndarray, model: np.ndarray, ahead: int, until: int, goal: np.ndarray
) -> tuple[float, float, float]:
    """x, y and the standard deviation of y, `ahead` steps on, given a goal `until` steps on.

    The goal is one more sighting, in the future: it bends the path by as much as it is surer than
    the extrapolation. Its fields are those of `players.Goal`, and with none it is ignored.
    """
    ahead, until = min(max(ahead, 0), STEPS - 1), min(max(until, 0), STEPS - 1)
    then, last = model[ahead, 0, 0], model[until, 0, 0]
    x, y = _expected(belief[0], then), _expected(belief[1], then)
    variance = _covariance(belief[1], then, then) + model[ahead, 1, 0, 0]
    if len(goal):
        _, goal_x, goal_y, sigma_x, sigma_y, slope, slowness, reach = goal
        noise, onward = model[min(ahead, until), 1, 0], model[abs(until - ahead), 0, 0]
        drift = noise[0] * onward[0] + noise[1] * onward[1] + noise[2] * onward[2]

        spread = _covariance(belief[0], last, last) + AGILITY[0] * model[until, 1, 0, 0]
        pull = (goal_x - _expected(belief[0], last)) / (spread + sigma_x**2)
        x += (_covariance(belief[0], then, last) + AGILITY[0] * drift) * pull

        # The player's depth says where along the ball's line they will meet it, and when.
        speed = _mean(belief[1], model[until, 0, 1])
        goal_y -= (slope - slowness * speed) * sigma_x**2 * pull
        doubt = sigma_y**2 + slope**2 * spread * sigma_x**2 / (spread + sigma_x**2)
        # They stay on the side of the ball that they come from, as far as that is known.
        offset = belief[1, 0, 0] + COMMITMENT * belief[1, 0, 1] - goal_y
        side = tanh(reach * offset / (belief[1, 1, 0] + doubt))
        doubt += reach**2 * (1 - side**2)
        doubt += _covariance(belief[1], last, last) + model[until, 1, 0, 0]
        shared = _covariance(belief[1], then, last) + drift
        y += shared * (goal_y + side * reach - _expected(belief[1], last)) / doubt
        variance -= shared**2 / doubt
    return x, y, sqrt(max(variance, 0.0))


@njit(cache=True)
def _expected(axis: np.ndarray, weights: np.ndarray) -> float:
    """A position ahead. People often stand still, so a speed near the noise is mostly noise."""
    signal = (axis[0, 1] + COMMITMENT * axis[0, 2]) ** 2
    trust = signal / (signal + STILLNESS**2)
    return axis[0, 0] + trust * (_mean(axis, weights) - axis[0, 0])


@njit(cache=True)
def _mean(axis: np.ndarray, weights: np.ndarray) -> float:
    return weights[0] * axis[0, 0] + weights[1] * axis[0, 1] + weights[2] * axis[0, 2]


@njit(cache=True)
def _covariance(axis: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for i in range(3):
        for j in range(3):
            total += first[i] * axis[1 + i, j] * second[j]
    return total
