"""The path of the racket hand through a swing, and how alike such paths are."""

import numpy as np

from streamer.messages.motion import Swing
from streamer.motion import graph
from streamer.motion.skill.features import BLUR, points_of, smoothed, standardised, times_of

# A path runs over these shares of the swing before and after contact.
STEPS = np.linspace(-1, 2 / 3, 41)
CONTACT_STEP = 24
# Seconds before contact at which it starts, at most.
LEAD = 0.6
REACH_SECONDS = 0.3


def hand_path(swing: Swing) -> np.ndarray:
    """[step, xyz], about the hips of a player of the standard size."""
    points, times = points_of(swing), times_of(swing)
    if swing.nodes == graph.NODES:
        points = smoothed(standardised(points), BLUR / 2 * swing.rate)
        # Footwork is no part of the swing's shape.
        points -= points[:, [graph.LEFT_HIP, graph.RIGHT_HIP]].mean(axis=1)[:, None] * [1, 1, 0]
    track = points[:, leading_node(swing, points)]
    moments = times[ball_frame(swing, points)] + path_times(swing)
    return np.transpose([np.interp(moments, times, track[:, axis]) for axis in range(3)])


def ball_frame(swing: Swing, points: np.ndarray) -> int:
    """Overhead, the ball is met at the top of the reach, and the wrist may be fastest after it."""
    if swing.kind not in ("serve", "smash"):
        return swing.contact_frame
    near = np.abs(times_of(swing)) <= REACH_SECONDS
    return int(np.where(near, points[:, leading_node(swing, points), 2], -np.inf).argmax())


def path_times(swing: Swing) -> np.ndarray:
    return STEPS * min(LEAD, swing.contact_frame / swing.rate)


def leading_node(swing: Swing, points: np.ndarray) -> int:
    """The playing wrist or, among markers of the user's own, the one that travels furthest."""
    if swing.nodes == graph.NODES:
        return graph.RIGHT_WRIST
    return int(np.nan_to_num(points.var(axis=0).sum(axis=1)).argmax())


def scatter(paths: np.ndarray) -> float:
    """How far two or more paths lie from their mean: a standard deviation, in metres."""
    return float(np.sqrt(paths.var(axis=0, ddof=1).sum(axis=1).mean()))


def likeness(paths: np.ndarray) -> float:
    """The mean correlation between the shapes of two or more paths."""
    shapes = (paths - paths.mean(axis=1, keepdims=True)).reshape(len(paths), -1)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-12
    total, count = shapes.sum(axis=0), len(paths)
    return float((total @ total - count) / (count * (count - 1)))
