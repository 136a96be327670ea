"""Fits the simulated players' strokes: python -m tools.fit_strokes TENNIS_MOCAP_FOLDER

Each stroke is the mean direction of every bone at a few times round contact, over four players.
"""

import json
from pathlib import Path

import numpy as np
import typer
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from streamer.simulation import body
from streamer.sources.mocap.files import load

CREDIT = (
    "Fitted to Tennis-MoCap (Pulgarin-Giraldo et al. 2017, doi:10.1007/978-3-319-52277-7_38), "
    "CC BY-SA 3.0"
)
TAKES = {"forehand": "Derecha", "backhand": "Reves", "serve": "Servicio"}
# Fast swingers, whose backhands are all two-handed.
PLAYERS = ("adorozco", "jarua", "jduribe", "jpcardona")
TIMES = (-1.4, -1.1, -0.9, -0.7, -0.55, -0.4, -0.3, -0.2, -0.12, -0.06, 0.0)
TIMES += (0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8)
# The players hit this far to the right of the lab's x axis.
HEADING = np.radians(115)
_SPELLING = {"pelvis": "Hips", "head": "Head_End", "hand": "Wrist_End", "toe": "Ankle_End"}
# The takes have no racket.
JOINTS, PARENTS = body.JOINTS[:-1], body.PARENTS[:-1]


def label(joint: str) -> str:
    return "".join(_SPELLING.get(word, word.title()) for word in joint.split("_"))


def swings(path: Path, kind: str) -> list[np.ndarray]:
    """Each swing's [time, bone, xyz] directions. The takes have 100 frames a second."""
    take = load(path)
    joints = take.points[:, [take.names.index(label(joint)) for joint in JOINTS]]
    joints = gaussian_filter1d(body.turned(joints, np.full(len(joints), HEADING)), 1.5, axis=0)
    wrist = joints[:, body.INDEX["right_wrist"]]
    speed = np.linalg.norm(gaussian_filter1d(wrist, 2, axis=0, order=1), axis=1)
    peaks, _ = find_peaks(speed, height=0.65 * np.percentile(speed, 99.5), distance=120)
    found = []
    for peak in peaks[(peaks > 160) & (peaks < len(speed) - 110)]:
        # The ball is met just after the wrist is fastest or, in a serve, highest.
        highest = peak - 20 + wrist[peak - 20 : peak + 20, 2].argmax()
        contact = highest + 2 if kind == "serve" else peak + 4
        poses = joints[contact + np.rint(np.array(TIMES) * 100).astype(int)]
        found.append(body.unit(poses[:, 1:] - poses[:, PARENTS]))
    return found


def main(folder: Path) -> None:
    strokes = {}
    for kind, word in TAKES.items():
        paths = [path for name in PLAYERS for path in sorted(folder.rglob(f"{name}_{word}*.bvh"))]
        if not paths:
            raise typer.BadParameter(f"{folder} holds no {word} takes")
        mean = np.mean([swing for path in paths for swing in swings(path, kind)], axis=0)
        strokes[kind] = body.unit(mean).round(2).tolist()
    fitted = {"version": 1, "credit": CREDIT, "times": TIMES, "strokes": strokes}
    Path(body.__file__).with_name("strokes.json").write_text(
        json.dumps(fitted, separators=(",", ":")) + "\n"
    )


if __name__ == "__main__":
    typer.run(main)
