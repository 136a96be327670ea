"""What is measured of a swing: body parts at five phases, in real units.

Nothing here knows where the player stood, which way they faced, how tall they are or how long the
take was. Each of those tells players apart, and would pass for skill.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby

import msgspec
import numpy as np

from streamer.messages.motion import Swing
from streamer.motion import graph

# Seconds from contact.
PHASES = {
    "in preparation": -0.6,
    "in the backswing": -0.25,
    "at contact": 0.0,
    "in the follow-through": 0.2,
    "at the finish": 0.4,
}
THROUGHOUT = "over the swing"
# A table tennis stroke is over in a third of the time.
ARM_PACE = 1 / 3
PARTS = {
    "racket hand": graph.RIGHT_WRIST,
    "playing elbow": graph.RIGHT_ELBOW,
    "free hand": graph.LEFT_WRIST,
    "head": graph.HEAD,
    "racket head": graph.RACKET_HEAD,
}
AXES = ("reach", "side", "height")
# Metres from ankle to knee to hip to neck, and from floor to ankle, of a player 1.75 m tall.
STANDARD_SIZE = 1.35
ANKLE_HEIGHT = 0.08
# Seconds of smoothing, which a depth camera's joints need.
BLUR = 0.04


class Feature(msgspec.Struct, frozen=True, array_like=True):
    part: str
    quantity: str
    phase: str


BODY_FEATURES = tuple(
    Feature(part, quantity, phase)
    for part, quantity in (
        *((part, quantity) for part in PARTS for quantity in (*AXES, "speed")),
        ("playing elbow", "bend"),
        ("shoulders", "turn"),
        ("hips", "turn"),
        ("hips", "height"),
        ("knees", "bend"),
        ("feet", "stance"),
    )
    for phase in (*PHASES, THROUGHOUT)
    if (quantity, phase) != ("speed", THROUGHOUT)
)


def measure(swing: Swing, wanted: Sequence[Feature] = BODY_FEATURES) -> dict[Feature, float]:
    """The wanted features of a body, or all those of arm markers; NaN where a node is missing."""
    times = times_of(swing)
    if swing.nodes != graph.NODES:
        return _arm_features(points_of(swing), swing.nodes, times)
    body = smoothed(standardised(points_of(swing)), BLUR * swing.rate)
    measures = {}
    for (part, quantity), features in groupby(wanted, lambda f: (f.part, f.quantity)):
        series = _series(body, part, quantity, swing.rate)
        for feature in features:
            moment = PHASES.get(feature.phase)
            value = np.ptp(series) if moment is None else np.interp(moment, times, series)
            measures[feature] = float(value)
    return measures


def points_of(swing: Swing) -> np.ndarray:
    """[frame, node, xyz]. Each node is held still where it was not seen."""
    points = np.frombuffer(swing.parts[0], np.float32).reshape(-1, len(swing.nodes), 3)
    points, frames = points.astype(np.float64), np.arange(len(points))
    seen = np.isfinite(points[..., 0] + points[..., 1] + points[..., 2])
    for node in np.flatnonzero(seen.any(axis=0) & ~seen.all(axis=0)):
        known = seen[:, node]
        for axis in range(3):
            points[:, node, axis] = np.interp(frames, frames[known], points[known, node, axis])
    return points


def times_of(swing: Swing) -> np.ndarray:
    """Each frame's seconds from contact."""
    frames = swing.parts[0].nbytes // (12 * len(swing.nodes))
    return (np.arange(frames) - swing.contact_frame) / swing.rate


def standardised(body: np.ndarray) -> np.ndarray:
    """The body at the standard size, standing on z = 0 however the rig's floor tilts."""
    size = _length(_middle(body, graph.LEFT_SHOULDER) - _middle(body, graph.LEFT_HIP))
    for upper, lower in ((graph.LEFT_HIP, graph.LEFT_KNEE), (graph.LEFT_KNEE, graph.LEFT_ANKLE)):
        size = size + _length(body[:, upper : upper + 2] - body[:, lower : lower + 2]).mean(axis=1)
    scale = STANDARD_SIZE / max(float(np.median(size)), 0.1)
    scaled = body * scale
    scaled[..., 2] += ANKLE_HEIGHT - (floor_of(body) + ANKLE_HEIGHT) * scale
    return scaled


def floor_of(body: np.ndarray) -> float:
    ankles = body[:, graph.LEFT_ANKLE : graph.RIGHT_ANKLE + 1, 2]
    return float(np.median(ankles.min(axis=1))) - ANKLE_HEIGHT


def smoothed(points: np.ndarray, frames: float) -> np.ndarray:
    return (_gaussian(len(points), frames) @ points.reshape(len(points), -1)).reshape(points.shape)


@lru_cache(maxsize=8)
def _gaussian(count: int, width: float) -> np.ndarray:
    weights = np.exp(-0.5 * ((np.arange(count)[:, None] - np.arange(count)) / width) ** 2)
    weights[weights < 1e-6] = 0
    return weights / weights.sum(axis=1, keepdims=True)


def _series(body: np.ndarray, part: str, quantity: str, rate: float) -> np.ndarray:
    """One quantity over time."""
    match part, quantity:
        case "playing elbow", "bend":
            return _bend(body, graph.RIGHT_SHOULDER, graph.RIGHT_ELBOW, graph.RIGHT_WRIST)
        case "knees", "bend":
            left = _bend(body, graph.LEFT_HIP, graph.LEFT_KNEE, graph.LEFT_ANKLE)
            return (left + _bend(body, graph.RIGHT_HIP, graph.RIGHT_KNEE, graph.RIGHT_ANKLE)) / 2
        case "shoulders", "turn":
            return _turn(body, graph.LEFT_SHOULDER)
        case "hips", "turn":
            return _turn(body, graph.LEFT_HIP)
        case "hips", "height":
            return _middle(body, graph.LEFT_HIP)[:, 2]
        case "feet", "stance":
            return _length(body[:, graph.LEFT_ANKLE] - body[:, graph.RIGHT_ANKLE])
        case _, "speed":
            return _length(np.gradient(body[:, PARTS[part]], axis=0)) * rate
        case _, "height":
            return body[:, PARTS[part], 2]
    return (body[:, PARTS[part]] - _middle(body, graph.LEFT_HIP))[:, AXES.index(quantity)]


def _arm_features(
    points: np.ndarray, names: tuple[str, ...], times: np.ndarray
) -> dict[Feature, float]:
    """The paper's input: each marker, along the swing and upward, in five frames."""
    return {
        Feature(f"{name} marker", AXES[axis], phase): float(
            np.interp(ARM_PACE * moment, times, track[:, axis])
        )
        for name, track in zip(names, points.transpose(1, 0, 2), strict=True)
        for axis in (0, 2)
        for phase, moment in PHASES.items()
    }


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...i,...i", vectors, vectors))


def _middle(body: np.ndarray, left: int) -> np.ndarray:
    """A right node follows its left one in the graph."""
    return (body[:, left] + body[:, left + 1]) / 2


def _turn(body: np.ndarray, left: int) -> np.ndarray:
    """Degrees from the hips' mean heading, positive once the playing side has come through."""
    across = body[:, left] - body[:, left + 1]
    return np.degrees(np.arctan2(-across[:, 0], across[:, 1]))


def _bend(body: np.ndarray, upper: int, joint: int, lower: int) -> np.ndarray:
    """Degrees from straight."""
    a, b = body[:, joint] - body[:, upper], body[:, lower] - body[:, joint]
    cosine = (a * b).sum(axis=1) / (_length(a) * _length(b) + 1e-9)
    return np.degrees(np.arccos(np.clip(cosine, -1, 1)))
