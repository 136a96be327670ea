"""Training examples: the peaks that the live worker would judge, each time varied anew."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from streamer.motion import graph
from streamer.motion.assembly import LOOK_AHEAD, RATE, next_peak
from streamer.motion.features import POSES, normalise, poses_at
from streamer.motion.strokes import KINDS
from streamer.motion.takes import wrist_speed
from trainers.strokes.data import Drill
from trainers.strokes.idle import idle_motion

NONE = len(KINDS)
# Seconds from a derived contact within which a peak is that stroke, and beyond which it is not.
SAME_STROKE = 0.25
CLEAR_OF_STROKE = 0.35
CLEAR_OF_JITTERY_STROKE = 0.6
# A peak this many seconds from any stroke, with this share of a stroke's speed, may be a gentle
# stroke of its own, and is left out.
OWN_SWING = 1.2
DOUBTFUL_SPEED = 0.38
# With few of these, the network learns them by heart and takes a new gait for a volley.
IDLE_TAKES = 1200
# A stroke can be told without any one of these.
_SPARE_NODES = (
    graph.HEAD,
    graph.LEFT_ELBOW,
    graph.RIGHT_ELBOW,
    *range(graph.LEFT_KNEE, graph.RIGHT_ANKLE + 1),
)
_LEGS = slice(graph.LEFT_KNEE, graph.RIGHT_ANKLE + 1)
# [node, bone]: the bones between the spine and each node. A bone is named by its outer node.
_PARENTS = np.arange(len(graph.NODES))
_PARENTS[[b for _, b in graph.EDGES]] = [a for a, _ in graph.EDGES]
_PARENTS[[graph.HEAD, graph.NECK, graph.SPINE]] = graph.NECK, graph.SPINE, graph.SPINE
_STEP = np.eye(len(_PARENTS))[_PARENTS] * (np.arange(len(_PARENTS)) != graph.SPINE)[:, None]
_PATHS = np.linalg.inv(np.eye(len(_PARENTS)) - _STEP).astype(np.float32)


class Example(NamedTuple):
    nodes: np.ndarray
    sample: int
    mirror: bool
    label: int
    # How often it is drawn, beside the others.
    weight: float


def examples_of(drills: list[Drill], random: np.random.Generator) -> list[Example]:
    """The other wrist's peaks are "none" too, which is how the network tells the playing hand."""
    examples = [example for drill in drills for example in _of_drill(drill)]
    for _ in range(IDLE_TAKES):
        nodes = idle_motion(random)
        examples += [Example(nodes, *peak, NONE, 0.012) for peak in _peaks(nodes)]
    return examples


def _peaks(nodes: np.ndarray) -> Iterator[tuple[int, bool]]:
    """Each peak's sample, and whether it is the left wrist's."""
    code = -1
    while (code := next_peak(nodes, code + 1, len(nodes), len(nodes))) >= 0:
        yield code // 2, code % 2 == 0


def _of_drill(drill: Drill) -> Iterator[Example]:
    left_handed, label = drill.hand == "left", KINDS.index(drill.kind)
    clear = CLEAR_OF_JITTERY_STROKE if drill.jittery else CLEAR_OF_STROKE
    trust = 0.35 if drill.jittery else 1.0
    speed = wrist_speed(drill.nodes, drill.hand)
    contacts = np.round(drill.contacts * RATE).astype(int)
    for contact in contacts.tolist():
        yield Example(drill.nodes, contact, left_handed, label, trust / 2)
        yield Example(drill.nodes, contact, not left_handed, NONE, 0.15)
    brisk = DOUBTFUL_SPEED * np.median(speed[contacts]) if len(contacts) else np.inf
    for sample, left in _peaks(drill.nodes):
        away = np.abs(contacts - sample).min(initial=len(speed)) / RATE
        if left != left_handed:
            weight = 0.15 if away <= SAME_STROKE else 0.08 * trust
            yield Example(drill.nodes, sample, left, NONE, weight)
        elif away <= SAME_STROKE:
            yield Example(drill.nodes, sample, left, label, trust / 2)
        elif away > clear and (away < OWN_SWING or speed[sample] < brisk):
            yield Example(drill.nodes, sample, left, NONE, 0.03 if drill.jittery else 0.2)


def plain_poses(examples: list[Example]) -> np.ndarray:
    return np.stack(
        [normalise(poses_at(e.nodes, e.sample, len(e.nodes), 1.0), e.mirror) for e in examples]
    )


def varied_poses(examples: list[Example], random: np.random.Generator) -> np.ndarray:
    """[example, pose, node, xyz], as another body, rig, tempo and footwork might have made them."""
    count = len(examples)
    paces = np.exp(random.normal(-0.04, 0.19, count)).tolist()
    shifts = random.integers(-4, 5, count).tolist()
    # Now and then the take ends soon after contact.
    ends = np.where(random.random(count) < 0.04, random.integers(5, LOOK_AHEAD, count), RATE)
    poses = np.stack(
        [
            normalise(
                poses_at(e.nodes, e.sample + shift, min(len(e.nodes), e.sample + end), pace),
                e.mirror,
            )
            for e, pace, shift, end in zip(examples, paces, shifts, ends.tolist(), strict=True)
        ]
    )

    def noise(spread: float | np.ndarray, *shape: int) -> np.ndarray:
        return spread * random.standard_normal((count, *shape), np.float32)

    missing = np.isnan(poses)
    poses[missing] = 0
    borrowers = random.random(count) < 0.15
    poses[borrowers, :, _LEGS] = np.roll(poses, 1, axis=0)[borrowers, :, _LEGS]
    nodes = len(graph.NODES)
    poses += _PATHS @ ((poses - poses[:, :, _PARENTS]) * noise(0.08, 1, nodes, 1))
    poses += noise(0.02, 1, nodes, 3)
    poses += noise(noise(0.008, 1, 1, 1), POSES, nodes, 3)
    turns = _rotations(noise(np.array([0.06, 0.06, 0.2], np.float32), 3))
    poses = (poses.reshape(count, -1, 3) @ turns).reshape(poses.shape)
    poses[missing] = np.nan
    blinded = np.flatnonzero(random.random(count) < 0.04)
    poses[blinded, :, random.choice(_SPARE_NODES, len(blinded))] = np.nan
    return poses


def _rotations(vectors: np.ndarray) -> np.ndarray:
    from scipy.spatial.transform import Rotation

    return Rotation.from_rotvec(vectors).as_matrix().astype(np.float32)
