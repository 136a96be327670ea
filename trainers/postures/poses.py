"""Stick figures to draw, from public 2D poses and from motion capture.

Joints are [frame, joint, (right, down, towards the net)] in body heights from the hips, for a
right-hander. Leaving out the last coordinate gives the view from behind.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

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
# Bones, in body heights.
TRUNK, UPPER_ARM, FOREARM, THIGH, SHIN = 0.29, 0.17, 0.15, 0.24, 0.24

KELLER_RATE, KELLER_FRAMES = 30, 30
KELLER_LEFT_HANDERS = ("nadal",)
# Degrees from where the hips face, on average over a drill, to the net.
HIPS_TO_NET = {"forehand": 55, "backhand": -58, "serve": 55}


@dataclass(frozen=True)
class Motion:
    joints: np.ndarray
    rate: float
    # One of `KINDS`, or None, and the seconds at which it is played.
    kind: str | None = None
    contacts: tuple[float, ...] = ()
    # The video or the player.
    group: str = ""


def load_public(root: Path) -> tuple[list[Motion], list[Motion]]:
    """Whichever of keller_poses' clips and tennis-mocap's takes lie in `root`, or are `root`."""
    root = root.resolve()
    keller = next((p for p in (root / "silhouettes", root) if (p / "keller_poses").is_dir()), None)
    mocap = root if root.name == "tennis-mocap" else root / "tennis-mocap"
    clips = load_keller(keller / "keller_poses" if keller else root)
    return clips, load_mocap(mocap) if mocap.is_dir() else []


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
        joints = median_filter(joints - middle(joints, HIP)[:, None], 3, axes=0)
        joints = _with_depth(_in_heights(joints, nose_weight=0.4))
        if kind not in KINDS:
            motions.append(Motion(joints, KELLER_RATE, group=video))
            continue
        contact = _serve_contact(joints) if kind == "serve" else _swing_contact(joints, kind)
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


def turn(joints: np.ndarray, angle: np.ndarray | float) -> np.ndarray:
    right, down, ahead = np.moveaxis(joints, -1, 0)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.stack([cos * right + sin * ahead, down, cos * ahead - sin * right], -1)


def middle(joints: np.ndarray, pair: int) -> np.ndarray:
    return joints[:, pair : pair + 2].mean(1)


def _in_heights(joints: np.ndarray, nose_weight: float) -> np.ndarray:
    """Scaled to one body height, with the head joint moved to the middle of the skull."""
    trunk = middle(joints, SHOULDER) - middle(joints, HIP)
    legs = sum(
        np.linalg.norm(joints[:, a : a + 2] - joints[:, b : b + 2], axis=-1).max(1)
        for a, b in ((HIP, KNEE), (KNEE, ANKLE))
    )
    height = np.quantile(np.linalg.norm(trunk, axis=-1) + legs, 0.7) / (TRUNK + THIGH + SHIN)
    above_neck = middle(joints, SHOULDER) + 0.38 * trunk
    joints[:, HEAD] = nose_weight * joints[:, HEAD] + (1 - nose_weight) * above_neck
    return joints / height


def _with_depth(flat: np.ndarray) -> np.ndarray:
    """A guess, good enough to move the camera: a bone that looks short points at the net, or for a
    shin away from it."""
    depth = np.zeros(flat.shape[:2])
    for start, end, length, way in (
        (HIP, SHOULDER, TRUNK, 1),
        (SHOULDER, ELBOW, UPPER_ARM, 1),
        (ELBOW, WRIST, FOREARM, 1),
        (HIP, KNEE, THIGH, 1),
        (KNEE, ANKLE, SHIN, -1),
    ):
        seen = np.square(flat[:, end : end + 2] - flat[:, start : start + 2]).sum(-1)
        hidden = np.sqrt(np.maximum((0.95 * length) ** 2 - seen, 0))
        depth[:, end : end + 2] = depth[:, start : start + 2] + way * hidden
    depth[:, HEAD] = 1.38 * middle(depth, SHOULDER)
    return np.dstack([flat, gaussian_filter1d(depth, 1.5, axis=0)])


def _serve_contact(joints: np.ndarray) -> int:
    """Serves are cut loosely, but an arm stays up from the toss until just after the contact."""
    lift = middle(joints, HIP)[:, 1] - joints[:, WRIST : WRIST + 2, 1].min(1)
    return int(np.flatnonzero(lift > 0.8 * lift.max())[-1])


def _swing_contact(joints: np.ndarray, kind: str) -> int:
    """Near the middle of the clip, just before the hands cross the body. Left and right are often
    swapped in these poses, so this follows whichever wrist is further right."""
    across = joints[:, WRIST : WRIST + 2, 0].max(1) * (1 if kind == "backhand" else -1)
    frames = np.arange(KELLER_FRAMES)
    likely = np.exp(-(((frames - 18) / 9) ** 2))
    crossing = (gaussian_filter1d(across, 2.5, order=1, mode="nearest") * likely).argmax()
    return int(np.clip(crossing - 3, 9, 20))
