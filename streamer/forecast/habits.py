"""Running sums over an episodic memory's leaves: how a player differs from the usual, by situation.

A leaf holds a reply's surprise: its traits, less those expected of anyone facing that ball. The
tree's seven nodes cannot hold a thousand of these apart by situation; sums can, in O(1) a shot.
"""

import numba
import numpy as np

from streamer.forecast import shots as col
from streamer.forecast.features import (
    BOUNCE_X,
    FIRST_SERVE,
    HAS_LINE,
    LINE,
    LINE_X,
    SECOND_SERVE,
    SLOPE,
)
from streamer.forecast.shots import Floats

TRAITS = 16
# Situations, in three ever finer partitions: every shot; kind of shot by wing; lane and depth.
SITUATIONS = 21
_PARTITIONS = (0, 1, 7, SITUATIONS)
# The sums are [CAREER or MATCH, situation, traits and then a count].
CAREER, MATCH = 0, 1
SHAPE = 2, SITUATIONS, TRAITS + 1
READ_WIDTH = (2 * 3 + 2) * (TRAITS + 1)
# A shot's weight in the career halves after 2,000 more.
_DECAY = 0.5 ** (1 / 2000)
# A mean is trusted as if this many ordinary shots had been seen first.
_DOUBT = 25.0


@numba.njit(cache=True)
def traits(turned: Floats, table: Floats) -> Floats:
    """What each reply did, in numbers of about unit spread. NaN is unknown."""
    out = np.full((len(turned), TRAITS), np.nan, np.float32)
    for n in range(len(turned)):
        reply = turned[n, col.REPLY :]
        x, y = reply[col.BOUNCE], reply[col.BOUNCE + 1]
        if 0.5 < x < 20 and abs(y) < 12:
            for i in range(5):
                out[n, i] = 3 * np.exp(-0.5 * ((min(max(y, -3.8), 3.8) - 1.8 * (i - 2)) / 1.0) ** 2)
            for i, centre in enumerate((3.0, 6.0, 8.5, 11.0)):
                out[n, 5 + i] = 3 * np.exp(-0.5 * ((min(max(x, 3.0), 11.5) - centre) / 1.3) ** 2)
            out[n, 9] = np.tanh(y / 3) * np.tanh((x - 8.5) / 3) * 3
        if -22 < reply[0] < 0 and abs(reply[1]) < 12 and not reply[0] > turned[n, col.BOUNCE]:
            out[n, 10] = reply[0] + 12
            out[n, 11] = 4 * np.tanh(
                reply[1] - table[n, LINE] - table[n, SLOPE] * (reply[0] - LINE_X)
            )
            out[n, 12] = 6 * np.tanh((reply[2] - 1.1) / 2)
        out[n, 13] = 8 * np.tanh((reply[col.NET + 2] - 1.5) / 4)
        if not np.isnan(turned[n, col.OUTCOME]):
            out[n, 14] = 3 * (turned[n, col.OUTCOME] == 0)
            out[n, 15] = 3 * (turned[n, col.OUTCOME] == 1)
    return out


def surprises(turned: Floats, table: Floats, expected: Floats) -> Floats:
    # No single shot, or bad track, may say much about a player.
    surprise = (traits(turned, table) - expected).clip(-4, 4)
    surprise[np.isnan(surprise)] = 0
    return surprise


@numba.njit(cache=True)
def _situations(shot: Floats) -> Floats:
    """How far a shot belongs to each situation; each partition sums to 1."""
    weights = np.zeros(SITUATIONS, np.float32)
    weights[0] = 1
    kind = 0 if shot[FIRST_SERVE] else 1 if shot[SECOND_SERVE] else 2
    backhand = 1 / (1 + np.exp(-1.5 * (shot[LINE] - 0.5))) if shot[HAS_LINE] else 0.5
    weights[1 + 2 * kind], weights[2 + 2 * kind] = 1 - backhand, backhand
    lanes = weights[7:11] if kind < 2 else weights[11:16]
    if shot[HAS_LINE]:
        place = (shot[LINE] + 4.2) / 8.4 * (len(lanes) - 1)
        for i in range(len(lanes)):
            lanes[i] = max(0.0, 1 - abs(min(max(place, 0.0), len(lanes) - 1.0) - i))
    else:
        lanes[:] = 1 / len(lanes)
    if kind == 2:
        deep = min(max((-shot[BOUNCE_X] - 6) / 4, 0.0), 1.0) if shot[BOUNCE_X] else 0.5
        for i in range(5):
            weights[16 + i] = lanes[i] * deep
            lanes[i] *= 1 - deep
    return weights


@numba.njit(cache=True)
def add(sums: Floats, table: Floats, leaves: Floats, spans: np.ndarray) -> None:
    """`spans[shot]` says whether it counts towards the CAREER, and towards the MATCH."""
    for n in range(len(table)):
        weights = _situations(table[n])
        for span in range(2):
            if spans[n, span]:
                keep = np.float32(1 if span == MATCH else _DECAY)
                for s in range(SITUATIONS):
                    for t in range(TRAITS):
                        sums[span, s, t] = keep * sums[span, s, t] + weights[s] * leaves[n, t]
                    sums[span, s, TRAITS] = keep * sums[span, s, TRAITS] + weights[s]


@numba.njit(cache=True)
def _blend(sums: Floats, weights: Floats, first: int, end: int, out: Floats) -> None:
    for s in range(first, end):
        if weights[s]:
            count = sums[s, TRAITS]
            share = 6 * weights[s] / (count + _DOUBT)
            for t in range(TRAITS):
                out[t] += share * sums[s, t]
            out[TRAITS] += weights[s] * np.log1p(count / _DOUBT) / 2


@numba.njit(cache=True)
def read(own: Floats, opponent: Floats, shot: Floats) -> Floats:
    """The player's mean surprises in situations like this shot's, and the opponent's overall."""
    weights = _situations(shot)
    means = np.zeros((2, 4, TRAITS + 1), np.float32)
    for span in range(2):
        for level in range(3):
            _blend(
                own[span], weights, _PARTITIONS[level], _PARTITIONS[level + 1], means[span, level]
            )
        _blend(opponent[span], weights, 0, 1, means[span, 3])
    return means.reshape(1, READ_WIDTH)


@numba.njit(cache=True)
def read_many(snapshots: Floats, own: np.ndarray, opponent: np.ndarray, table: Floats) -> Floats:
    out = np.empty((len(table), READ_WIDTH), np.float32)
    for n in range(len(table)):
        out[n] = read(snapshots[own[n]], snapshots[opponent[n]], table[n])[0]
    return out
