"""BVH: a skeleton and its joint angles, turned into joint positions."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from streamer.errors import StreamerError
from streamer.sources.mocap.sheet import number, parse_rows, read_text
from streamer.sources.mocap.take import METRES, Raw, check_size

MOTION = re.compile(r"^\s*MOTION\s+Frames\s*:\s*(\d{1,10})\s+Frame\s*Time\s*:\s*(\S+)", re.I | re.M)
CHANNELS = {f"{axis}{kind}" for axis in "xyz" for kind in ("position", "rotation")}
# Metres. A skeleton of any other height in every known unit is scaled to USUAL_HEIGHT.
HEIGHTS = (1.0, 2.4)
USUAL_HEIGHT = 1.75


@dataclass
class Joint:
    name: str
    parent: int
    offset: tuple[float, ...] = (0.0, 0.0, 0.0)
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Raw:
    text = read_text(path)
    motion = MOTION.search(text)
    if not motion:
        raise StreamerError("it has no MOTION section with Frames and Frame Time")
    joints = parse_hierarchy(text[: motion.start()])
    lines = text[motion.end() :].splitlines()
    first_line = text.count("\n", 0, motion.end()) + 1
    values = parse_rows(lines, first_line, sum(len(joint.channels) for joint in joints))
    # Exporters are often one out.
    if len(values) < int(motion[1]) - 1:
        raise StreamerError(f"it is cut short: {len(values)} of its {motion[1]} frames are there")
    check_size(len(values), len(joints), len(text))
    period = number(motion[2], "Frame Time")
    return Raw(
        format="BVH",
        names=[joint.name for joint in joints],
        points=joint_positions(joints, values),
        rate=_rate(period),
        unit=_unit(joints),
        up="y",
        zero_is_missing=False,
    )


def parse_hierarchy(text: str) -> list[Joint]:
    """Joints, parents first. An end site is named after its joint, as `Head_End`."""
    joints: list[Joint] = []
    open_joints = [-1]
    for line in re.sub(r"[{}]", r"\n\g<0>\n", text).splitlines():
        word, *rest = line.split() or [""]
        word, inside = word.upper(), open_joints[-1]
        if word in ("ROOT", "JOINT"):
            joints.append(Joint(" ".join(rest), inside))
        elif word == "END" and inside >= 0:
            joints.append(Joint(f"{joints[inside].name}_End", inside))
        elif word == "{" and joints:
            open_joints.append(len(joints) - 1)
        elif word == "}" and inside >= 0:
            open_joints.pop()
        elif word == "OFFSET" and inside >= 0 and len(rest) == 3:
            joints[inside].offset = tuple(number(value, "an OFFSET") for value in rest)
        elif word == "CHANNELS" and inside >= 0 and CHANNELS.issuperset(map(str.lower, rest[1:])):
            joints[inside].channels = [channel.lower() for channel in rest[1:]]
        elif word and joints:
            raise StreamerError(f"its hierarchy has a stray line: {line.strip()[:120]!r}")
    if len(open_joints) > 1 or not any(joint.channels for joint in joints):
        raise StreamerError("its hierarchy is incomplete")
    return joints


@np.errstate(over="ignore", invalid="ignore")
def joint_positions(joints: list[Joint], values: np.ndarray) -> np.ndarray:
    """Forward kinematics for all frames at once. Frames run along the last axis, for speed."""
    frames = len(values)
    columns = iter(np.ascontiguousarray(values.T, np.float32))
    positions = np.zeros((len(joints) + 1, 3, frames), np.float32)
    # Each joint's three axes in the world. The extra last entry is the world itself.
    axes = {-1: list(np.eye(3, dtype=np.float32)[:, :, None])}
    for index, joint in enumerate(joints):
        parent = axes[joint.parent]
        own = list(parent)
        shift: list = list(joint.offset)
        for channel, column in zip(joint.channels, columns, strict=False):
            axis = "xyz".index(channel[0])
            if channel.endswith("position"):
                shift[axis] = column
            else:
                angle = column * np.float32(np.pi / 180)
                cos, sin, a, b = np.cos(angle), np.sin(angle), (axis + 1) % 3, (axis + 2) % 3
                own[a], own[b] = cos * own[a] + sin * own[b], cos * own[b] - sin * own[a]
        axes[index] = own
        positions[index] = positions[joint.parent] + sum(parent[k] * shift[k] for k in range(3))
    return positions[:-1].transpose(2, 0, 1)


def _rate(period: float) -> float:
    """Frame Time is rounded: 0.008333 means 120 Hz."""
    rate = 1 / period if period > 1e-9 else 0.0
    return float(round(rate)) if abs(rate - round(rate)) < 5e-4 * rate else rate


def _unit(joints: list[Joint]) -> float:
    """BVH states no unit, so take the one that gives the skeleton a person's height."""
    rest = np.zeros((len(joints), 3))
    for index, joint in enumerate(joints):
        if joint.parent >= 0:
            rest[index] = rest[joint.parent] + joint.offset
    height = float(np.ptp(rest, axis=0).max())
    fitting = (unit for unit in METRES.values() if HEIGHTS[0] <= unit * height <= HEIGHTS[1])
    return next(fitting, USUAL_HEIGHT / height if height > 1e-3 else METRES["cm"])
