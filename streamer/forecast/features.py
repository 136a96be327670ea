"""What a network is told about a shot.

It is all in the player's frame: they hit towards +x, and a left-hander's court is mirrored, so the
forehand side is always y < 0. No feature reads a time: public data has none.
"""

import numba
import numpy as np

from streamer.forecast.shots import (
    BOUNCE,
    EARLIER,
    FACING,
    FEET,
    FLIGHT,
    HIT,
    INCOMING,
    LEFT_HANDED,
    NET,
    OPPONENT_LEFT_HANDED,
    PEAK,
    PREVIOUS,
    REPLY,
    SCORE,
    SPEED,
    STRIKE,
    Floats,
)

# The incoming ball's line is y = features[LINE] + features[SLOPE] * (x - LINE_X).
LINE, SLOPE, LINE_X = 0, 1, -12.5
# Whether the line is known, the bounce's x (0 before it), and which serve is being returned.
HAS_LINE, BOUNCE_X, FIRST_SERVE, SECOND_SERVE = 2, 3, 4, 5
# The paper's side inputs (angle, speed and score) are the slope and these.
SIDE_INPUTS = range(6, 22)
_FLIGHTS, _PER_FLIGHT = SIDE_INPUTS.stop, 27
SCORE_INPUTS = slice(8, 16)
PREVIOUS_INPUTS = slice(_FLIGHTS + _PER_FLIGHT, _FLIGHTS + 2 * _PER_FLIGHT)
EARLIER_INPUTS = slice(PREVIOUS_INPUTS.stop, PREVIOUS_INPUTS.stop + _PER_FLIGHT)
FEATURES = _FLIGHTS + 3 * _PER_FLIGHT + 41


@numba.njit(cache=True)
def to_player_frame(rows: Floats) -> Floats:
    turned = rows.copy()
    for row in turned:
        along = row[FACING]
        across = -along if row[LEFT_HANDED] == 1 else along
        for first, end, step in (
            (INCOMING, STRIKE, 3),
            (FEET, REPLY, 2),
            (REPLY, REPLY + FLIGHT, 3),
        ):
            for at in range(first, end, step):
                row[at] *= along
                row[at + 1] *= across
    return turned


@numba.njit(cache=True)
def _clip(value: float, low: float, high: float) -> float:
    """NaN stays NaN."""
    return low if value < low else high if value > high else value


@numba.njit(cache=True, error_model="numpy")
def _peak(flight: Floats, hit_x: float, depth: float, out: Floats) -> None:
    """The arc bends differently on each side of its top, by drag and spin."""
    x, z = -np.sign(flight[HIT]) * flight[PEAK], _clip(flight[PEAK + 2], 0.0, 15.0)
    climb = x + hit_x
    if not climb > 0.5:
        return
    out[0], out[1], out[2] = 1, (_clip(x, -15.0, 10.0) + 4) / 2.5, np.log(z + 0.1) * 3 - 2
    for i, (drop, run) in enumerate(
        ((z - flight[HIT + 2], climb), (z - flight[NET + 2], abs(x)), (z, abs(depth - x)))
    ):
        if run > 1:
            out[3 + i] = np.log(_clip(drop / run**2, 0.002, 0.3)) * 2.5 + 11
    share = climb / max(hit_x, 0.5)
    swerve = flight[PEAK + 1] - flight[HIT + 1] - share * (flight[NET + 1] - flight[HIT + 1])
    out[6] = _clip(swerve / (climb * -x + np.sign(-x) * 3) * 600, -4.0, 4.0)


@numba.njit(cache=True, error_model="numpy")
def _flight(flight: Floats, out: Floats) -> tuple[float, float]:
    """Describe one flight. Returns its latest line: y at x = 0, and slope."""
    for at in (HIT, NET, BOUNCE):
        out[at] = not np.isnan(flight[at])
        out[at + 1] = _clip(flight[at + 1], -9.0, 9.0) / 3
    hit_x, hit_y, hit_z = abs(flight[HIT]), flight[HIT + 1], _clip(flight[HIT + 2], 0.0, 4.0)
    net_y, net_z = flight[NET + 1], _clip(flight[NET + 2], 0.0, 12.0)
    depth = -np.sign(flight[HIT]) * flight[BOUNCE] if out[HIT] else abs(flight[BOUNCE])
    out[2] = (_clip(hit_x, 0.0, 20.0) - 12) / 2.5
    out[5] = np.log(net_z + 0.1) * 3 - 1.5
    out[8] = (_clip(depth, -3.0, 15.0) - 8) / 2.5
    out[9] = (hit_z - 1.2) * 2
    out[10] = np.isnan(hit_z)
    # Sideways travel per metre of flight, before and after the net: the difference is sidespin.
    before = _clip((net_y - hit_y) / max(hit_x, 0.3), -1.5, 1.5)
    after = _clip((flight[BOUNCE + 1] - net_y) / max(depth, 0.5), -1.5, 1.5)
    whole = _clip((flight[BOUNCE + 1] - hit_y) / max(hit_x + depth, 1.0), -1.5, 1.5)
    drift = after if not np.isnan(after) else before if not np.isnan(before) else whole
    out[11], out[12] = drift * 6, abs(drift) * 8 - 1
    out[13] = _clip(after - before, -0.15, 0.15) * 40
    # The parabola through the three heights bends less the faster the ball is.
    rise = _clip((net_z - hit_z) / max(hit_x, 0.5), -1.0, 1.0)
    fall = net_z / max(depth, 0.5)
    bend = _clip((rise + fall) / max(hit_x + depth, 1.0), 0.001, 0.3)
    out[14] = _clip(rise * 12, -4.0, 4.0)
    out[15] = np.log(bend) * 2 + 9
    out[16] = np.log(_clip(fall + bend * depth, 0.05, 3.0)) * 3 + 3.5
    out[17] = np.sqrt(bend) * _clip(hit_x + depth, 0.0, 35.0) * 2 - 4.5
    out[18] = abs(out[1]) * 1.5 - 1
    out[19] = abs(out[7]) * 2 - 1.5
    _peak(flight, hit_x, depth, out[20:])
    slope = -np.sign(flight[HIT]) * drift if out[HIT] else np.sign(flight[BOUNCE]) * drift
    return flight[BOUNCE + 1] - slope * flight[BOUNCE] if out[BOUNCE] else net_y, slope


@numba.njit(cache=True)
def _ramps(value: float, first: float, step: float, out: Floats) -> None:
    """A number as a row of ramps, from which a network draws sharp curves more easily."""
    for i in range(len(out)):
        out[i] = _clip((value - first) / step - i, -1.0, 1.0)


@numba.njit(cache=True)
def _score(row: Floats, out: Floats) -> None:
    # The player served if the incoming shot has an even number.
    own, other = (0, 1) if row[STRIKE] % 2 == 0 else (1, 0)
    out[0] = np.isnan(row[SCORE])
    out[1] = row[SCORE] - 1
    for i, most in enumerate((4.0, 6.0, 2.0)):
        mine, theirs = row[SCORE + 1 + 2 * i + own], row[SCORE + 1 + 2 * i + other]
        out[2 + 2 * i] = _clip(mine - theirs, -3.0, 3.0) / 2
        out[3 + 2 * i] = _clip(mine + theirs, 0.0, 2 * most) / most - 1
    out[8] = row[SCORE + 7]
    server, receiver = row[SCORE + 1], row[SCORE + 2]
    out[9] = (receiver >= 3 and receiver > server and not row[SCORE + 7]) * (1 - 2 * own)


@numba.njit(cache=True)
def features(turned: Floats) -> Floats:
    """From rows in the player's frame. Whatever is unknown comes out as 0."""
    table = np.zeros((len(turned), FEATURES), np.float32)
    for n in range(len(turned)):
        row, out = turned[n], table[n]
        at = _FLIGHTS
        at_net, slope = _flight(row[INCOMING:PREVIOUS], out[at:])
        last_at_net, last_slope = _flight(row[PREVIOUS:EARLIER], out[at + _PER_FLIGHT :])
        _flight(row[EARLIER:STRIKE], out[at + 2 * _PER_FLIGHT :])
        line = _clip(at_net + slope * LINE_X, -12.0, 12.0)
        out[LINE], out[SLOPE], out[HAS_LINE] = line, slope, not np.isnan(line)
        out[BOUNCE_X] = _clip(row[BOUNCE], -15.0, 3.0)
        out[FIRST_SERVE] = row[STRIKE] == 1 and row[SCORE] != 2
        out[SECOND_SERVE] = row[STRIKE] == 1 and row[SCORE] == 2
        _score(row, out[6:])
        out[16], out[17] = np.isnan(row[SPEED]), (_clip(row[SPEED], 5.0, 75.0) - 45) / 6
        out[18], out[19] = row[LEFT_HANDED], row[LEFT_HANDED] != row[OPPONENT_LEFT_HANDED]
        out[20], out[21] = row[STRIKE] % 2, np.log(_clip(row[STRIKE], 1.0, 30.0)) - 1

        out = out[at + 3 * _PER_FLIGHT :]
        _ramps(line, -5.0, 1.25, out[:9])
        _ramps(-row[BOUNCE], 3.0, 1.5, out[9:16])
        _ramps(row[HIT + 1], -4.0, 2.0, out[16:21])
        _ramps(row[HIT], 4.0, 3.0, out[21:25])
        out[25], out[26], out[27] = row[STRIKE] == 2, row[STRIKE] == 3, row[STRIKE] == 4
        # How far each player has to run, or ran, since their last shot.
        run = _clip(line - row[PREVIOUS + 1], -12.0, 12.0) / 3
        ran = _clip(row[HIT + 1] - row[EARLIER + 1], -12.0, 12.0) / 3
        out[28], out[29], out[30], out[31] = run, abs(run) - 1, ran, abs(ran) - 1
        out[32] = _clip(row[HIT] - row[PREVIOUS + BOUNCE], -3.0, 12.0) / 2 - 2
        out[33] = _clip(row[HIT + 1] - last_at_net - last_slope * row[HIT], -1.0, 1.0) * 4
        out[40] = np.isnan(row[PREVIOUS]) and row[STRIKE] > 1
        # The latest positions of the players' feet.
        for player in range(2):
            for stage in range(3):
                x, y = row[FEET + 4 * stage + 2 * player], row[FEET + 4 * stage + 2 * player + 1]
                if not np.isnan(x):
                    out[34 + 3 * player] = 1
                    out[35 + 3 * player] = (_clip(abs(x), 0.0, 20.0) - 12) / 2.5
                    out[36 + 3 * player] = _clip(y, -9.0, 9.0) / 3
        for i in range(FEATURES):
            if not np.isfinite(table[n, i]):
                table[n, i] = 0
    return table
