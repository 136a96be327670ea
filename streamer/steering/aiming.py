"""Finds where a head stands, and how it lies, from aiming it at court landmarks."""

from collections.abc import Mapping
from math import atan2, degrees

import numpy as np

from streamer.court import LANDMARKS
from streamer.errors import StreamerError
from streamer.messages.steering import Mount
from streamer.steering.geometry import Angles, angles_of, direction_of, sight, to_court, wrap

# The landmarks to ask for, in order. Any four will do, if no three of them are in line.
TOUR = (
    "far-left-corner",
    "far-right-corner",
    "near-right-corner",
    "near-left-corner",
    "near-t",
    "far-t",
)
# A fit that misses by more degrees than this comes from a wrong landmark or a wrong profile.
WORST_RESIDUAL = 1.0


def next_landmark(marks: Mapping[str, Angles]) -> str | None:
    return next((name for name in TOUR if name not in marks), None)


def fit_mount(marks: Mapping[str, Angles]) -> tuple[Mount, float]:
    """The mount that explains the head's own angles to each landmark, and the RMS miss."""
    if len(marks) < 4:
        raise StreamerError(f"aim at four landmarks or more; {len(marks)} marked so far")
    values = _first_guess(marks)
    for _ in range(8):
        misses = _misses(values, marks)
        slopes = [(_misses(values + 1e-4 * unit, marks) - misses) / 1e-4 for unit in np.eye(6)]
        values -= np.linalg.lstsq(np.transpose(slopes), misses)[0]
    each = np.linalg.norm(_misses(values, marks).reshape(-1, 3), axis=1)
    residual = float(np.sqrt(np.mean(each**2)))
    mount = _mount(values)
    if not (residual < WORST_RESIDUAL and np.abs(values[:3]).max() < 100):
        raise StreamerError(
            f"the marks disagree by {residual:.1f} degrees, most at {list(marks)[each.argmax()]}: "
            "aim again, and check that the profile is this camera's"
        )
    if mount.position[2] <= 0:
        raise StreamerError(
            "the marks put the head under the court: left and right are as seen from the near end, "
            "or else the profile's pan_sign is wrong"
        )
    return mount, residual


def _mount(values: np.ndarray) -> Mount:
    x, y, z, facing, pitch, roll = values.tolist()
    return Mount((x, y, z), wrap(facing), wrap(pitch), wrap(roll))


def _misses(values: np.ndarray, marks: Mapping[str, Angles]) -> np.ndarray:
    """For each mark, the aimed direction less the landmark's, which is in degrees when small."""
    mount = _mount(values)
    aimed = [direction_of(*to_court(mount, *angles)) for angles in marks.values()]
    true = [direction_of(*sight(mount.position, *LANDMARKS[name])) for name in marks]
    return np.degrees(np.subtract(aimed, true)).ravel()


def _first_guess(marks: Mapping[str, Angles]) -> np.ndarray:
    """Directions to points on a plane are a homography of it, whose columns give the pose."""
    ground = np.array([(*LANDMARKS[name], 1.0) for name in marks])
    rays = np.array([direction_of(*angles) for angles in marks.values()])
    if np.linalg.matrix_rank(_equations(ground, ground)) < 8:
        raise StreamerError("too many of the marked landmarks are in line: add one off that line")
    if np.linalg.svd(rays)[1][-1] < 1e-3:
        raise StreamerError("the head hardly moved between marks: aim it at each landmark in turn")
    homography = np.linalg.svd(_equations(rays, ground))[2][-1].reshape(3, 3)
    homography *= np.sign(np.sum(rays * (ground @ homography.T)))
    along, across, offset = homography.T / np.linalg.norm(homography[:, :2], axis=0).mean()
    left, _, right = np.linalg.svd([along, across, np.cross(along, across)])
    # Its columns are the head's forward, left and up, in the court frame.
    rotation = left @ right
    facing, pitch = angles_of(*rotation[:, 0])
    roll = degrees(atan2(rotation[2, 1], rotation[2, 2]))
    return np.array([*(-rotation @ offset), facing, pitch, roll])


def _equations(rays: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Linear in the homography H: each ray crossed with H times its ground point is zero."""
    crosses = np.cross(np.eye(3), rays[:, None])
    return np.einsum("nij,nk->nijk", crosses, ground).reshape(-1, 9)
