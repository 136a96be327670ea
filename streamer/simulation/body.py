"""A player's body: a tree of bones whose directions blend a stance, a gait and strokes.

Poses are made for a right-hander facing +x. `strokes.json` holds each stroke as mean bone
directions at key times, fitted by `tools.fit_strokes`.
"""

import json
from functools import cache
from importlib.resources import files
from typing import Literal

import numpy as np

Kind = Literal["forehand", "backhand", "serve"]

# Each joint's parent, the bone's length, and its direction in the ready stance.
_LEFT_BONES = {
    "shoulder": ("neck", 0.20, (0.05, 1.0, -0.1)),
    "elbow": ("shoulder", 0.30, (0.35, 0.15, -1.0)),
    "wrist": ("elbow", 0.27, (1.0, -0.65, 0.1)),
    "hand": ("wrist", 0.09, (1.0, -0.3, 0.6)),
    "hip": ("pelvis", 0.11, (0.0, 1.0, 0.0)),
    "knee": ("hip", 0.45, (0.35, 0.22, -1.0)),
    "ankle": ("knee", 0.44, (-0.3, 0.12, -1.0)),
    "toe": ("ankle", 0.18, (1.0, 0.25, -0.3)),
}
_BONES = {
    "neck": ("pelvis", 0.54, (0.25, 0.0, 1.0)),
    "head": ("neck", 0.19, (0.15, 0.0, 1.0)),
} | {
    f"{side}_{joint}": (
        f"{side}_{parent}" if parent in _LEFT_BONES else parent,
        length,
        (x, sign * y, z),
    )
    for limb in (slice(0, 4), slice(4, 8))
    for side, sign in (("left", 1), ("right", -1))
    for joint, (parent, length, (x, y, z)) in list(_LEFT_BONES.items())[limb]
}
_BONES["racket"] = ("right_hand", 0.48, (1.0, 0.2, 0.7))

# `racket` is the middle of the strings.
JOINTS = ("pelvis", *_BONES)
INDEX = {name: index for index, name in enumerate(JOINTS)}
PARENTS = [INDEX[parent] for parent, _, _ in _BONES.values()]
# The same joints on the other side of the body.
MIRRORED = [
    INDEX[name.replace("left", "right") if "left" in name else name.replace("right", "left")]
    for name in JOINTS
]
STRIDES_A_SECOND = 1.55

_LENGTHS = np.array([length for _, length, _ in _BONES.values()])
_FEET = [INDEX[name] for name in JOINTS if name.endswith(("ankle", "toe"))]
_LEGS = [INDEX[name] - 1 for name in JOINTS if name.endswith(("knee", "ankle"))]
# Row j marks the bones between the pelvis and joint j.
_CHAINS = np.zeros((len(JOINTS), len(_BONES)))
for _bone, _parent in enumerate(PARENTS):
    _CHAINS[_bone + 1] = _CHAINS[_parent]
    _CHAINS[_bone + 1, _bone] = 1


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def ease(share: np.ndarray | float) -> np.ndarray:
    """From 0 to 1, starting and ending at rest."""
    share = np.clip(share, 0.0, 1.0)
    return share * share * (3 - 2 * share)


def turned(points: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """[time, point, xyz] turned anticlockwise about z by one angle per time."""
    flat = (points[..., 0] + 1j * points[..., 1]) * np.exp(1j * angles)[:, None]
    return np.stack([flat.real, flat.imag, points[..., 2]], axis=-1)


READY = unit(np.array([direction for _, _, direction in _BONES.values()]))


@cache
def _strokes() -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each stroke's key times, directions and their rates of change."""
    fitted = json.loads(files(__package__).joinpath("strokes.json").read_bytes())
    times, strokes = np.array(fitted["times"]), {}
    for kind, keys in fitted["strokes"].items():
        bones = np.array(keys)
        # The takes have no racket: it carries on from the forearm, cocked up and trailing.
        forearm = bones[:, INDEX["right_wrist"] - 1]
        swing = np.gradient(forearm, times, axis=0)
        cocked = 0.8 * ease(np.abs(times) / 0.4)[:, None] * (0.0, 0.0, 1.0)
        lag = 0.05 * np.where(times < 0, ease(-times / 0.1), -ease(times / 0.1))[:, None]
        racket = unit(bones[:, INDEX["right_hand"] - 1] + 0.5 * forearm + cocked - lag * swing)
        if kind != "serve":
            racket[:, 2] *= ease(np.abs(times) / 0.3)
        bones = np.concatenate([bones, unit(racket)[:, None]], axis=1)
        strokes[kind] = (times, bones, np.gradient(bones, times, axis=0))
    return strokes


def stroke(kind: Kind, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bone directions at times from contact, and how fully the stroke has taken over the body."""
    keys, bones, rates = _strokes()[kind]
    clipped = np.clip(times, keys[0], keys[-1])
    after = np.clip(np.searchsorted(keys, clipped), 1, len(keys) - 1)
    span = (keys[after] - keys[after - 1])[:, None, None]
    u = (clipped - keys[after - 1])[:, None, None] / span
    directions = (
        bones[after - 1]
        + ease(u) * (bones[after] - bones[after - 1])
        + span * u * (1 - u) * ((1 - u) * rates[after - 1] - u * rates[after])
    )
    begins = -1.5 if kind == "serve" else -1.05
    return directions, ease((times - begins) / 0.5) * ease((1.0 - times) / 0.6)


def running(times: np.ndarray, velocity: np.ndarray) -> np.ndarray:
    """Bone directions for someone moving at [time, xy] in their own frame, or waiting."""
    speed = np.linalg.norm(velocity, axis=1)
    effort = np.tanh(speed / 3.0)
    phase = 2 * np.pi * STRIDES_A_SECOND * times
    # The hips turn into a sideways run, and stay square for a run backwards.
    yaw = 1.1 * np.tanh(velocity[:, 1] / 2.5) * np.tanh(velocity[:, 0] + 1.5)
    travel = turned(np.pad(unit(velocity), ((0, 0), (0, 1)))[:, None], -yaw)[:, 0]
    forward = np.array([1.0, 0.0, 0.0])
    bones = np.repeat(READY[None], len(times), axis=0)
    bones[:, INDEX["neck"] - 1] += 0.15 * effort[:, None] * travel
    for side, sign in (("left", 1), ("right", -1)):
        reach = (sign * effort * np.sin(phase))[:, None]
        lift = (effort * np.maximum(sign * np.cos(phase), 0) ** 2)[:, None]
        bounce = 0.05 * np.sin(1.1 * phase)[:, None]
        knee, ankle, elbow = (INDEX[f"{side}_{joint}"] - 1 for joint in ("knee", "ankle", "elbow"))
        bones[:, [knee, ankle], 1] *= 1 - 0.7 * effort[:, None]
        bones[:, knee] += 0.7 * reach * travel + (0.4 * lift + bounce) * forward
        bones[:, ankle] += 0.6 * reach * travel - (1.3 * lift + bounce) * forward
        bones[:, elbow] -= 0.4 * reach * forward
        bones[:, INDEX[f"{side}_wrist"] - 1, 1] *= 1 - 0.7 * effort
    return turned(unit(bones), yaw)


def blend(
    bones: np.ndarray, swing: np.ndarray, weight: np.ndarray, speed: np.ndarray
) -> np.ndarray:
    """Lay a stroke over a gait. The legs of a player at speed go on running."""
    weights = np.repeat(weight[:, None], len(_BONES), axis=1)
    weights[:, _LEGS] *= 1 - 0.7 * ease(speed / 4.0)[:, None]
    return unit(bones + weights[..., None] * (swing - bones))


def joints(bones: np.ndarray) -> np.ndarray:
    """[time, joint, xyz] with the pelvis over the origin and the lower foot on the ground."""
    positions = _CHAINS @ (bones * _LENGTHS[:, None])
    positions[..., 2] += 0.03 - positions[:, _FEET, 2].min(axis=1, keepdims=True)
    return positions
