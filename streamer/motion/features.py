"""What the stroke network sees of a swing: normalised poses, fuzzy sets and active features."""

import math

import numpy as np
from numba import njit

from streamer.motion.assembly import LOOK_AHEAD
from streamer.motion.graph import (
    HEAD,
    LEFT_ANKLE,
    LEFT_ELBOW,
    LEFT_HIP,
    LEFT_KNEE,
    LEFT_SHOULDER,
    LEFT_WRIST,
    MIRROR,
    NODES,
    RIGHT_ANKLE,
    RIGHT_HIP,
    RIGHT_WRIST,
    SPINE,
)

# The network sees frames 0.1 s apart. Each is two poses, whose difference is its velocity, and
# each pose is the mean of BLOCK samples.
FRAMES = 16
BLOCK = 5
POSES = 2 * FRAMES
CONTACT_POSE = POSES - 1 - LOOK_AHEAD // BLOCK
# A `Swing` message's samples, counted from contact.
SWING_CONTACT = 100
SWING_SAMPLES = np.arange(-SWING_CONTACT, 51)

PLAIN_CHANNELS = 6
FUZZY_CHANNELS = PLAIN_CHANNELS + 9
_NODE_COUNT = len(NODES)
TRIANGLES = ((LEFT_ANKLE, SPINE, RIGHT_ANKLE), (LEFT_WRIST, HEAD, RIGHT_WRIST))
# Size is the length of these bones on both sides, which rigs agree on better than any one bone.
SIZE_CHAIN = (LEFT_WRIST, LEFT_ELBOW, LEFT_SHOULDER, LEFT_HIP, LEFT_KNEE, LEFT_ANKLE)
_ADULT_BONES = (0.25, 0.28, 0.5, 0.42, 0.4)
_SURE_BEND = 0.03


@njit(cache=True, error_model="numpy")
def poses_at(ring: np.ndarray, contact: int, count: int, pace: float) -> np.ndarray:
    """The [pose, node, xyz] round a contact. A node is held still beyond where it is known."""
    poses = np.empty((POSES, _NODE_COUNT, 3), np.float32)
    for pose in range(POSES):
        end = contact + round((LOOK_AHEAD - (POSES - 1 - pose) * BLOCK) * pace)
        for node in range(_NODE_COUNT):
            x = y = z = np.float32(0)
            for sample in range(end - BLOCK + 1, end + 1):
                row = min(max(sample, 0), count - 1) % len(ring)
                x, y, z = x + ring[row, node, 0], y + ring[row, node, 1], z + ring[row, node, 2]
            poses[pose, node, 0], poses[pose, node, 1] = x / BLOCK, y / BLOCK
            poses[pose, node, 2] = z / BLOCK
    for step, stop in ((-1, -1), (1, POSES)):
        for pose in range(CONTACT_POSE + step, stop, step):
            for node in range(_NODE_COUNT):
                if math.isnan(poses[pose, node, 0]):
                    for axis in range(3):
                        poses[pose, node, axis] = poses[pose - step, node, axis]
    return poses


@njit(cache=True, error_model="numpy")
def face_forward(poses: np.ndarray, mirror: bool, anchor: int) -> np.ndarray:
    """Put the pelvis of pose `anchor` over the origin, and the hips' mean left along +y."""
    left_x = left_y = 0.0
    for pose in range(len(poses)):
        x = poses[pose, LEFT_HIP, 0] - poses[pose, RIGHT_HIP, 0]
        y = poses[pose, LEFT_HIP, 1] - poses[pose, RIGHT_HIP, 1]
        if x == x:
            left_x, left_y = left_x + x, left_y + y
    length = math.hypot(left_x, left_y)
    left_x, left_y = left_x / length, left_y / length
    origin_x = (poses[anchor, LEFT_HIP, 0] + poses[anchor, RIGHT_HIP, 0]) / 2
    origin_y = (poses[anchor, LEFT_HIP, 1] + poses[anchor, RIGHT_HIP, 1]) / 2

    faced = np.empty((len(poses), _NODE_COUNT, 3), np.float32)
    for pose in range(len(poses)):
        for node in range(_NODE_COUNT):
            origin = MIRROR[node] if mirror else node
            x, y = poses[pose, origin, 0] - origin_x, poses[pose, origin, 1] - origin_y
            faced[pose, node, 0] = x * left_y - y * left_x
            faced[pose, node, 1] = (x * left_x + y * left_y) * (-1 if mirror else 1)
            faced[pose, node, 2] = poses[pose, origin, 2]

    # Knees bend forwards. If these do not, the rig's axes are left-handed.
    bend = 0.0
    for pose in range(len(poses)):
        for right in range(2):
            leg = faced[pose, LEFT_HIP + right, 0] + faced[pose, LEFT_ANKLE + right, 0]
            ahead = faced[pose, LEFT_KNEE + right, 0] - leg / 2
            if math.isfinite(ahead):
                bend += ahead / (2 * len(poses))
    if bend < -_SURE_BEND:
        for pose in range(len(poses)):
            for node in range(_NODE_COUNT):
                faced[pose, node, 0] *= -1
    return faced


@njit(cache=True, error_model="numpy")
def normalise(poses: np.ndarray, mirror: bool) -> np.ndarray:
    """Remove position, heading, size and playing hand. Rising and dipping are kept."""
    poses = face_forward(poses, mirror, CONTACT_POSE)
    chain = adult = height = 0.0
    for pose in range(POSES):
        height += (poses[pose, LEFT_HIP, 2] + poses[pose, RIGHT_HIP, 2]) / (2 * POSES)
        for right in range(2):
            for bone in range(len(SIZE_CHAIN) - 1):
                length = _span(poses, pose, SIZE_CHAIN[bone] + right, SIZE_CHAIN[bone + 1] + right)
                if math.isfinite(length):
                    chain, adult = chain + length, adult + _ADULT_BONES[bone]
    scale = adult / chain
    for pose in range(POSES):
        x = (poses[pose, LEFT_HIP, 0] + poses[pose, RIGHT_HIP, 0]) / 2
        y = (poses[pose, LEFT_HIP, 1] + poses[pose, RIGHT_HIP, 1]) / 2
        for node in range(_NODE_COUNT):
            poses[pose, node, 0] = (poses[pose, node, 0] - x) * scale
            poses[pose, node, 1] = (poses[pose, node, 1] - y) * scale
            poses[pose, node, 2] = (poses[pose, node, 2] - height) * scale
    return poses


@njit(cache=True, error_model="numpy")
def _span(poses: np.ndarray, pose: int, a: int, b: int) -> float:
    total = 0.0
    for axis in range(3):
        total += (poses[pose, a, axis] - poses[pose, b, axis]) ** 2
    return math.sqrt(total)


@njit(cache=True, error_model="numpy")
def graph_features(poses: np.ndarray, nodes: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """[frame, node, channel]: position and velocity, then each coordinate's low, middle and high.

    `knots` is [node, axis, (a, b, c, d)], or has no rows for the plain network. Low falls over
    a..b and high rises over c..d, so the three sum to 1. A missing node is all zeros.
    """
    channels = FUZZY_CHANNELS if len(knots) else PLAIN_CHANNELS
    graph = np.zeros((FRAMES, len(nodes), channels), np.float32)
    for frame in range(FRAMES):
        for column, node in enumerate(nodes):
            for axis in range(3):
                early, late = poses[2 * frame, node, axis], poses[2 * frame + 1, node, axis]
                place = (early + late) / 2
                if not math.isfinite(place):
                    continue
                graph[frame, column, axis] = place
                graph[frame, column, 3 + axis] = late - early
                if len(knots):
                    a, b = knots[column, axis, 0], knots[column, axis, 1]
                    c, d = knots[column, axis, 2], knots[column, axis, 3]
                    low = min(max((b - place) / max(b - a, 1e-6), 0.0), 1.0)
                    high = min(max((place - c) / max(d - c, 1e-6), 0.0), 1.0)
                    graph[frame, column, 6 + axis] = low
                    graph[frame, column, 9 + axis] = 1 - low - high
                    graph[frame, column, 12 + axis] = high
    return graph


@njit(cache=True, error_model="numpy")
def active_features(poses: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """[feature, (mean, maximum)] over time, flattened.

    The features are each node's speed and acceleration, and the sides and angle cosines of the
    triangles ankle-spine-ankle and wrist-head-wrist.
    """
    pooled = np.zeros((2 * len(nodes) + 6 * len(TRIANGLES), 2), np.float32)
    for frame in range(1, FRAMES):
        pose = 2 * frame + 1
        for column, node in enumerate(nodes):
            speed = change = 0.0
            for axis in range(3):
                velocity = poses[pose, node, axis] - poses[pose - 1, node, axis]
                earlier = poses[pose - 2, node, axis] - poses[pose - 3, node, axis]
                speed, change = speed + velocity**2, change + (velocity - earlier) ** 2
            _pool(pooled, 2 * column, math.sqrt(speed))
            _pool(pooled, 2 * column + 1, math.sqrt(change))
        row = 2 * len(nodes)
        for p, q, r in TRIANGLES:
            a, b, c = _span(poses, pose, q, r), _span(poses, pose, r, p), _span(poses, pose, p, q)
            for _ in range(3):
                _pool(pooled, row, a)
                _pool(pooled, row + 1, 1 + (b * b + c * c - a * a) / (2 * b * c))
                a, b, c, row = b, c, a, row + 2
    return pooled.ravel()


@njit(cache=True, error_model="numpy")
def _pool(pooled: np.ndarray, row: int, value: float) -> None:
    if math.isfinite(value):
        pooled[row, 0] += value / (FRAMES - 1)
        pooled[row, 1] = max(pooled[row, 1], value)
