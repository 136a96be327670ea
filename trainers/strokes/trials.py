"""A take as a worse rig, another rate or a left-hander would give it."""

import re
from dataclasses import replace

import numpy as np
from scipy.interpolate import make_interp_spline

from streamer.sources.mocap.take import Take

_OTHER_SIDE = {
    "Left": "Right",
    "Right": "Left",
    "left": "right",
    "right": "left",
    "L": "R",
    "R": "L",
}


def occluded(take: Take, share: float = 0.1, seed: int = 0) -> Take:
    """Each marker is hidden for this share of the time, in bursts of 0.05 to 0.5 s."""
    random, points = np.random.default_rng(seed), take.points.copy()
    for marker in range(points.shape[1]):
        hidden = np.zeros(len(points), bool)
        while hidden.mean() < share:
            start = random.integers(len(points))
            hidden[start : start + max(1, round(random.uniform(0.05, 0.5) * take.rate))] = True
        points[hidden, marker] = np.nan
    return replace(take, points=points)


def mirrored(take: Take) -> Take:
    side = re.compile(r"[Ll]eft|[Rr]ight|^[LR](?=[A-Z_])")
    names = tuple(side.sub(lambda found: _OTHER_SIDE[found[0]], name) for name in take.names)
    return replace(take, names=names, points=take.points * np.array([1, -1, 1], np.float32))


def resampled(take: Take, rate: float) -> Take:
    times = np.arange(0, take.times[-1], 1 / rate)
    points = make_interp_spline(take.times, take.points, k=1, check_finite=False)(times)
    return replace(take, times=times, points=points.astype(np.float32), rate=rate)
