"""An extended Kalman filter for a ball under gravity, drag and spin, with its bounce.

The state is position, velocity, and three coefficients fitted to each shot: drag, lift from
topspin, and swerve from sidespin.
"""

import math

import numpy as np
from numba import njit

from streamer.court import GRAVITY
from streamer.forecast.rally.rules import BALL_RADIUS

X, Y, Z, VX, VY, VZ, DRAG, LIFT, SWERVE = range(9)
SIZE = 9
# Half the air's density, times the ball's cross-section, over its mass.
AIR = 0.0363
# What the model leaves out, such as wind and the decay of spin, as variance per second.
GUSTS, LIFT_DRIFT = 0.01, 2e-5
RESTITUTION, FRICTION = 0.77, 0.62
SWERVE_KEPT = 0.3
# A ball that lands more slowly than this is rolling.
SLOWEST_BOUNCE = 0.8
STEP = 0.05

# The columns of a foreseen path, and of a landing.
TIME, ACROSS_VARIANCE = 6, 7
VARIANCE_X, VARIANCE_Y, VARIANCE_TIME = 3, 4, 5


@njit(cache=True)
def _push(vx: float, vy: float, vz: float, slopes: np.ndarray) -> None:
    """The acceleration per unit of each coefficient, into the last three columns of `slopes`."""
    level = math.hypot(vx, vy) + 1e-6
    speed = math.hypot(level, vz)
    # Lift grows more slowly than the square of speed, as the spin ratio falls.
    root = math.sqrt(speed)
    slopes[0, 3], slopes[1, 3], slopes[2, 3] = -speed * vx, -speed * vy, -speed * vz
    slopes[0, 4], slopes[1, 4] = root * vz * vx / level, root * vz * vy / level
    slopes[2, 4] = -root * level
    slopes[0, 5], slopes[1, 5], slopes[2, 5] = -root * vy, root * vx, 0.0


@njit(cache=True)
def _acceleration(state: np.ndarray, slopes: np.ndarray, axis: int) -> float:
    air = slopes[axis, 3] * state[DRAG] + slopes[axis, 4] * state[LIFT]
    return air + slopes[axis, 5] * state[SWERVE] - (GRAVITY if axis == Z else 0.0)


@njit(cache=True)
def _step(state: np.ndarray, cov: np.ndarray, dt: float, slopes: np.ndarray) -> None:
    _push(state[VX], state[VY], state[VZ], slopes)
    vx = state[VX] + dt / 2 * _acceleration(state, slopes, 0)
    vy = state[VY] + dt / 2 * _acceleration(state, slopes, 1)
    vz = state[VZ] + dt / 2 * _acceleration(state, slopes, 2)
    _push(vx, vy, vz, slopes)
    speed = math.sqrt(vx * vx + vy * vy + vz * vz) + 1e-6
    for axis in range(3):
        for other in range(3):
            along = state[VX + axis] * state[VX + other] / speed
            slopes[axis, other] = -state[DRAG] * (along + (speed if axis == other else 0.0))
    for axis in range(3):
        change = dt * _acceleration(state, slopes, axis)
        state[axis] += dt * (state[VX + axis] + change / 2)
        state[VX + axis] += change
    # F P F' is F applied to the rows, twice, with a transposition after each.
    for _ in range(2):
        for column in range(SIZE):
            for axis in range(3):
                change = 0.0
                for k in range(6):
                    change += dt * slopes[axis, k] * cov[VX + k, column]
                slopes[3, axis] = change
            for axis in range(3):
                cov[axis, column] += dt * (cov[VX + axis, column] + slopes[3, axis] / 2)
                cov[VX + axis, column] += slopes[3, axis]
        for row in range(SIZE):
            for column in range(row):
                cov[row, column], cov[column, row] = cov[column, row], cov[row, column]
    for axis in range(3):
        cov[VX + axis, VX + axis] += GUSTS * dt
    cov[LIFT, LIFT] += LIFT_DRIFT * dt


@njit(cache=True)
def _variance_on_plane(state: np.ndarray, cov: np.ndarray, axis: int, normal: int) -> float:
    """Of a coordinate where the ball crosses a plane, whenever that is."""
    slope = state[VX + axis] / math.copysign(abs(state[VX + normal]) + 1e-3, state[VX + normal])
    return cov[axis, axis] - 2 * slope * cov[axis, normal] + slope * slope * cov[normal, normal]


@njit(cache=True)
def _bounce(state: np.ndarray, cov: np.ndarray) -> None:
    """Friction brings the ball, a hollow sphere, towards rolling as far as the impact allows."""
    level, fall = math.hypot(state[VX], state[VY]) + 1e-6, -state[VZ]
    speed = math.hypot(level, fall)
    coefficient = min(max(state[LIFT] / (AIR * math.sqrt(speed)), -0.3), 0.3)
    spin = speed * coefficient / (1 - 2 * abs(coefficient))
    grip = min(max(0.4 * (level - spin), 0.0), FRICTION * (1 + RESTITUTION) * fall, 0.6 * level)
    kept, spin = 1 - grip / level, spin + 1.5 * grip
    for k in range(SIZE):
        scale = -RESTITUTION if k in (Z, VZ) else kept if k in (VX, VY) else 1.0
        scale = SWERVE_KEPT if k == SWERVE else scale
        for other in range(SIZE):
            cov[k, other] *= scale
            cov[other, k] *= scale
    # Courts differ most in the pace that they take off the ball.
    for axis in range(2):
        for other in range(2):
            cov[VX + axis, VX + other] += 0.008 * state[VX + axis] * state[VX + other]
        cov[VX + axis, VX + axis] += 0.15
    for axis in range(3):
        cov[axis, axis] += 0.001
    cov[VZ, VZ] += (0.1 * fall + 0.1) ** 2
    cov[LIFT, LIFT] += 0.012**2
    state[VX], state[VY], state[VZ] = kept * state[VX], kept * state[VY], RESTITUTION * fall
    state[Z], state[SWERVE] = BALL_RADIUS, SWERVE_KEPT * state[SWERVE]
    speed = math.hypot(kept * level, state[VZ])
    state[LIFT] = AIR * math.sqrt(speed) * spin / (2 * abs(spin) + speed)


@njit(cache=True)
def _move(
    state: np.ndarray, cov: np.ndarray, dt: float, slopes: np.ndarray, landing: np.ndarray
) -> float:
    """One step. Returns the seconds into it at which the ball bounced, or -1."""
    _push(state[VX], state[VY], state[VZ], slopes)
    pull, height = max(-_acceleration(state, slopes, 2), 1.0), max(state[Z] - BALL_RADIUS, 0.0)
    fall = math.sqrt(state[VZ] ** 2 + 2 * pull * height)
    until = (state[VZ] + fall) / pull
    if until > dt or fall < SLOWEST_BOUNCE:
        _step(state, cov, dt, slopes)
        return -1.0
    _step(state, cov, until, slopes)
    landing[X], landing[Y], landing[Z] = state[X], state[Y], BALL_RADIUS
    landing[VARIANCE_X] = _variance_on_plane(state, cov, 0, 2)
    landing[VARIANCE_Y] = _variance_on_plane(state, cov, 1, 2)
    landing[VARIANCE_TIME] = cov[Z, Z] / fall**2
    _bounce(state, cov)
    _step(state, cov, dt - until, slopes)
    return until


@njit(cache=True)
def advance(state: np.ndarray, cov: np.ndarray, seconds: float, landing: np.ndarray) -> float:
    """Move on in place. Returns the seconds to a bounce, which `landing` then holds, or -1."""
    steps, slopes, bounced = int(seconds / STEP) + 1, np.empty((4, 6)), -1.0
    for step in range(steps):
        until = _move(state, cov, seconds / steps, slopes, landing)
        if until >= 0:
            bounced = step * seconds / steps + until
    return bounced


@njit(cache=True)
def observe(
    state: np.ndarray, cov: np.ndarray, place: tuple[float, float, float], noise: float
) -> float:
    """Take in a sample. Returns its squared distance from the forecast, in standard deviations."""
    surprise, gain = 0.0, np.empty(SIZE)
    for axis in range(3):
        variance, miss = cov[axis, axis] + noise * noise, place[axis] - state[axis]
        surprise += miss * miss / variance
        for k in range(SIZE):
            gain[k] = cov[k, axis] / variance
        for k in range(SIZE):
            state[k] += gain[k] * miss
            for other in range(SIZE):
                cov[k, other] -= gain[k] * gain[other] * variance
    state[DRAG] = min(max(state[DRAG], 0.0), 0.06)
    return surprise


@njit(cache=True)
def foresee(
    state: np.ndarray, cov: np.ndarray, bounces: int, path: np.ndarray, landing: np.ndarray
) -> int:
    """Fly on, in place, through `bounces` and up to the next. Returns the rows of `path` filled.

    `landing` gets the first of those bounces, with its time, which is -1 if there is none.
    """
    slopes, bounce = np.empty((4, 6)), np.empty(TIME + 1)
    landing[TIME] = -1.0
    for row in range(len(path)):
        for k in range(6):
            path[row, k] = state[k]
        path[row, TIME] = row * STEP
        path[row, ACROSS_VARIANCE] = _variance_on_plane(state, cov, 1, 0)
        until = _move(state, cov, STEP, slopes, bounce)
        if until >= 0:
            if bounces == 0:
                return row + 1
            bounces -= 1
            for k in range(TIME):
                landing[k] = bounce[k]
            landing[TIME] = row * STEP + until
    return len(path)


@njit(cache=True)
def rebound(path: np.ndarray, after: float) -> tuple[float, float]:
    """The distance from the net, and the height, of the path's top after a time."""
    top = len(path) - 1
    for row in range(len(path) - 1, -1, -1):
        if path[row, TIME] >= after and path[row, Z] > path[top, Z]:
            top = row
    rise = path[top, VZ] / GRAVITY
    return abs(path[top, X] + path[top, VX] * rise), path[top, Z] + path[top, VZ] * rise / 2


@njit(cache=True)
def crossing(path: np.ndarray, x: float, out: np.ndarray) -> None:
    """The path where it reaches `x`, or at its nearer end."""
    row = 1
    while row < len(path) - 1 and (x - path[row, X]) * path[0, VX] > 0:
        row += 1
    before, beyond = path[row - 1], path[min(row, len(path) - 1)]
    span = beyond[X] - before[X]
    share = min(max((x - before[X]) / span, 0.0), 1.0) if span != 0 else 0.0
    for k in range(len(out)):
        out[k] = before[k] + share * (beyond[k] - before[k])
