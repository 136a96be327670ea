"""The start of a simulated point, as the right-handed server's masks seen from behind."""

from functools import cache

import numpy as np

from streamer.simulation import body, match
from trainers.postures.bodies import masks
from trainers.postures.poses import JOINTS

POINT = next(match.points(seed=0))
_SHOTS = [shot for shot in POINT.shots if shot.hitter == 0][:3]
PLAYED = [shot.kind for shot in _SHOTS]
CONTACTS = [shot.time for shot in _SHOTS]


@cache
def masks_at(rate):
    joints = POINT.bodies_at(np.arange(0, CONTACTS[-1] + 1, 1 / rate))[:, 0]
    _, left, up = np.moveaxis(joints - joints[:, :1], -1, 0) / 1.85
    figure = np.stack([-left, -up], -1)[:, [body.INDEX[joint] for joint in JOINTS]]
    return masks(figure, np.random.default_rng(0), damage=0)
