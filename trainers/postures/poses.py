"""Stick figures to draw, from public 2D poses, from motion capture, and made up.

A figure is [frame, joint, xy] in body heights, with y down: a right-hander seen from behind.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import median_filter

from streamer.errors import StreamerError
from streamer.motion import graph
from streamer.vision.strokes.shapes import KINDS
from trainers.strokes.data import load_drills

LIMB_JOINTS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
JOINTS = ("head", *(f"{side}_{joint}" for joint in LIMB_JOINTS for side in ("left", "right")))
HEAD = 0
# Each is the left one, and the right one comes next.
SHOULDER, ELBOW, WRIST, HIP, KNEE, ANKLE = range(1, 13, 2)
OTHER_SIDE = [HEAD, *(joint + 1 if joint % 2 else joint - 1 for joint in range(1, 13))]
# Shoulder to hip, plus hip to ankle, in body heights.
TRUNK_AND_LEG = 0.77

KELLER_RATE, KELLER_FRAMES = 30, 30
KELLER_LEFT_HANDERS = ("nadal",)
# The clips are cut so that the ball is struck near this frame.
KELLER_CONTACT = 16
# Degrees from where the hips face, on average over a drill, to the net.
HIPS_TO_NET = {"forehand": 55, "backhand": -58, "serve": 55}


@dataclass(frozen=True)
class Motion:
    """A figure with two coordinates, or with three (right, down, towards the net) to project."""

    joints: np.ndarray
    rate: float
    # One of `KINDS`, or None, and the seconds at which it is played.
    kind: str | None = None
    contacts: tuple[float, ...] = ()
    # The video or the player.
    group: str = ""


def load_keller(folder: Path) -> list[Motion]:
    motions = []
    for path in sorted(folder.glob("*/shots/*.csv")):
        video, kind = path.parent.parent.name, path.stem.partition("_")[0]
        try:
            table = np.loadtxt(path, delimiter=",", skiprows=1, usecols=range(2 * len(JOINTS)))
            joints = table.reshape(KELLER_FRAMES, len(JOINTS), 2)[..., ::-1]
        except ValueError as error:
            raise StreamerError(f"{path} is not {KELLER_FRAMES} poses: {error}") from error
        if video in KELLER_LEFT_HANDERS:
            joints = joints[:, OTHER_SIDE] * (-1, 1)
        joints = _in_heights(joints - middle(joints, HIP)[:, None], nose_weight=0.4)
        if kind not in KINDS:
            motions.append(Motion(joints, KELLER_RATE, group=video))
            continue
        contact = _serve_contact(joints) if kind == "serve" else KELLER_CONTACT
        motions.append(Motion(joints, KELLER_RATE, kind, (contact / KELLER_RATE,), video))
    return motions


def load_mocap(folder: Path) -> list[Motion]:
    motions = []
    for drill in load_drills(folder):
        kind = "serve" if drill.kind == "smash" else drill.kind.removesuffix("_volley")
        nodes = drill.nodes[:, [graph.NODES.index(joint) for joint in JOINTS]]
        if drill.hand == "left":
            nodes = nodes[:, OTHER_SIDE] * (1, -1, 1)
        left_x, left_y, _ = (nodes[:, HIP] - nodes[:, HIP + 1]).mean(0)
        net = np.arctan2(-left_x, left_y) + np.radians(HIPS_TO_NET[kind])
        axes = np.array([[np.sin(net), -np.cos(net), 0], [0, 0, -1], [np.cos(net), np.sin(net), 0]])
        joints = _in_heights((nodes - middle(nodes, HIP)[:, None]) @ axes.T, nose_weight=0.0)
        motions.append(Motion(joints, 100, kind, tuple(drill.contacts), drill.player))
    return motions


def make_gait(random: np.random.Generator, seconds: float = 2.0, rate: float = 30) -> Motion:
    """Someone who walks or runs, and turns: the drills never leave their spot."""
    effort = random.uniform(0, 1)
    time = np.arange(seconds * rate) / rate
    phase = 2 * np.pi * (0.85 + 0.8 * effort) * time + random.uniform(0, 2 * np.pi)

    def bone(length: float, forward: np.ndarray | float, outward: float = 0.0) -> np.ndarray:
        angle = forward + 0 * time
        return length * np.stack([outward + 0 * time, np.cos(angle), np.sin(angle)], -1)

    joints = np.zeros((len(time), len(JOINTS), 3))
    neck = -bone(0.29, -random.uniform(0, 0.5) * effort)
    joints[:, HEAD] = 1.4 * neck
    for side, out in enumerate((-1, 1)):
        swing, lift = out * np.sin(phase), (1 + out * np.cos(phase)) / 2
        thigh = (0.3 + 0.45 * effort) * swing + 0.25 * effort
        arm = -random.uniform(0.1, 0.3 + 0.7 * effort) * swing
        joints[:, HIP + side] = (0.055 * out, 0, 0)
        joints[:, KNEE + side] = joints[:, HIP + side] + bone(0.24, thigh, 0.08 * out)
        joints[:, ANKLE + side] = joints[:, KNEE + side] + bone(0.24, thigh - (0.6 + effort) * lift)
        joints[:, SHOULDER + side] = neck + np.array([0.1 * out, 0, 0])
        elbow = joints[:, SHOULDER + side] + bone(0.17, arm, random.uniform(0.1, 0.5) * out)
        joints[:, ELBOW + side] = elbow
        joints[:, WRIST + side] = elbow + bone(0.15, arm + random.uniform(0.1, 1 + effort))
    heading = random.uniform(0, 2 * np.pi) + random.normal(0, 0.8) * time
    return Motion(turn(joints, heading[:, None]), rate)


def turn(joints: np.ndarray, angle: np.ndarray | float) -> np.ndarray:
    right, down, ahead = np.moveaxis(joints, -1, 0)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([cos * right + sin * ahead, down, cos * ahead - sin * right], -1)


def middle(joints: np.ndarray, pair: int) -> np.ndarray:
    return joints[:, pair : pair + 2].mean(1)


def _in_heights(joints: np.ndarray, nose_weight: float) -> np.ndarray:
    """Scaled to one body height, with the head joint moved to the middle of the skull."""
    joints = median_filter(joints, 3, axes=0) if nose_weight else joints
    trunk = middle(joints, SHOULDER) - middle(joints, HIP)
    legs = sum(
        np.linalg.norm(joints[:, a : a + 2] - joints[:, b : b + 2], axis=-1).max(1)
        for a, b in ((HIP, KNEE), (KNEE, ANKLE))
    )
    height = np.quantile(np.linalg.norm(trunk, axis=-1) + legs, 0.7) / TRUNK_AND_LEG
    above_neck = middle(joints, SHOULDER) + 0.38 * trunk
    joints[:, HEAD] = nose_weight * joints[:, HEAD] + (1 - nose_weight) * above_neck
    return joints / height


def _serve_contact(joints: np.ndarray) -> int:
    """Serves are cut loosely, but an arm stays up from the toss until just after the contact."""
    lift = middle(joints, HIP)[:, 1] - joints[:, WRIST : WRIST + 2, 1].min(1)
    return int(np.flatnonzero(lift > 0.8 * lift.max())[-1])
