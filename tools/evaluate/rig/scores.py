"""How well contacts were framed. Every crew is judged in the same picture, whatever its zoom."""

from collections.abc import Callable, Sequence
from math import atan, degrees, radians, tan

import numpy as np

from streamer.simulation.pinhole import Pinhole
from streamer.steering.director import AIM_HEIGHT, PLAYER_HEIGHT
from streamer.steering.profiles import ASPECT
from streamer.steering.settings import GANTRY, HeadSettings
from tools.evaluate.rig.clips import LEAD_IN, Clip
from tools.evaluate.rig.stage import SLOT, Crew, Setup, film, picture_height

SIZE = (1920, 1080)
HALF_SHOULDERS = 0.3


def view(
    rows: np.ndarray, time: float, place: tuple[float, float], size: tuple[int, int]
) -> Pinhole:
    """A filmed head's picture at a time, zoomed so that a player at `place` is half its height."""
    times = np.arange(len(rows)) * SLOT
    pan, tilt = (float(np.interp(time, times, rows[:, axis])) for axis in (0, 1))
    field = 2 * degrees(atan(ASPECT * tan(radians(picture_height(*place) / 2))))
    return Pinhole(GANTRY, pan, tilt, field, size)


def score(
    clips: Sequence[Clip], setup: Setup, hire: Callable[[Sequence[HeadSettings]], Crew]
) -> dict[str, float]:
    """Over every contact but the serve: the mean distance of the player from the picture's centre
    in picture heights, its standard error, and the share with the player or the ball cut off.
    Jerk is the RMS from the serve on, in degrees a second cubed.
    """
    errors, missed, jerks = [], [], []
    for clip in clips:
        poses = film(clip, setup, hire)
        for hit in clip.hits[1:]:
            rows = poses[hit.side if setup.role == "follow" else setup.role]
            x, y = clip.place(hit.side, hit.time)
            body = [
                (x, y + edge, z)
                for edge in (-HALF_SHOULDERS, HALF_SHOULDERS)
                for z in (0, PLAYER_HEIGHT)
            ]
            points = np.array([(x, y, AIM_HEIGHT), hit.ball, *body])
            offsets = view(rows, hit.time, (x, y), SIZE).project(points) - np.divide(SIZE, 2)
            errors.append(np.hypot(*offsets[0]) / SIZE[1])
            missed.append((np.abs(offsets) > np.divide(SIZE, 2)).any())
        for rows in poses.values():
            speeds = rows[round(LEAD_IN / SLOT) :, 3:]
            jerks += np.hypot(*np.diff(speeds, 2, axis=0).T / SLOT**2).tolist()
    return {
        "centring_error": float(np.mean(errors)),
        "standard_error": float(np.std(errors) / np.sqrt(len(errors))),
        "missed_share": float(np.mean(missed)),
        "jerk": float(np.sqrt(np.mean(np.square(jerks)))),
        "contacts": len(errors),
    }
