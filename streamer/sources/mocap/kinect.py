"""Kinect skeletons as THETIS has them: `FRAME: n`, then a line of millimetres for each joint."""

import re
from pathlib import Path

import numpy as np

from streamer.errors import StreamerError
from streamer.sources.mocap.sheet import parse_rows, read_text
from streamer.sources.mocap.take import Raw

LIMBS = ("elbow", "foot", "hand", "hip", "knee", "shoulder")
JOINTS = [
    "head",
    *(f"left_{joint}" for joint in LIMBS),
    "neck",
    *(f"right_{joint}" for joint in LIMBS),
    "torso",
]
FEET = [JOINTS.index("left_foot"), JOINTS.index("right_foot")]
FRAME = re.compile(r"FRAME:[ \t]*(\d{1,9})", re.IGNORECASE)
RATE = 30
# Millimetres from the floor to the foot joint, which sits at the ankle.
ANKLE_HEIGHT = 80


def read_kinect(path: Path) -> Raw:
    text = read_text(path)
    numbers = np.array(FRAME.findall(text), np.float64)
    rows = parse_rows(FRAME.sub("", text).splitlines(), 1, 3)
    if len(rows) != len(numbers) * len(JOINTS):
        raise StreamerError(
            f"its {len(numbers)} frames have {len(rows)} joints, not {len(JOINTS)} each: "
            "the file is cut short or damaged"
        )
    points = rows.reshape(-1, len(JOINTS), 3)
    points[~points.any(axis=2)] = np.nan
    # The origin is the sensor. Put it on the floor, as the first second of tracking shows it.
    feet = points[:, FEET, 1].min(axis=1)
    if len(feet := feet[np.isfinite(feet)][:RATE]):
        points[..., 1] -= np.median(feet) - ANKLE_HEIGHT
    return Raw(
        format="Kinect skeleton",
        names=JOINTS,
        points=points,
        rate=RATE,
        unit="mm",
        up="y",
        frame_numbers=numbers,
    )
