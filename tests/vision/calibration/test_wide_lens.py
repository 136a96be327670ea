"""A simulated club camera: 2.8 m up, with a wide lens, and play on the next court."""

import cv2
import numpy as np
import pytest

from streamer import court
from streamer.messages.vision import Calibration, View
from streamer.simulation import match
from streamer.simulation.pinhole import Pinhole
from streamer.simulation.scene import Scene
from streamer.vision.calibration.geometry import Lens
from streamer.vision.processor import Vision
from streamer.vision.settings import VisionSettings
from tests.vision.stage import RATE, show

LENS = Lens((960, 540), -0.25)
# The ideal picture is larger, as the lens draws its edges in.
CAMERA, BORDER = Pinhole((-18, 0, 2.8), 0, -14, 114, (1440, 810)), (240, 135)
NEAR_HALF = ["near-left-corner", "near-right-corner", "near-left-service", "near-right-service"]


def pixels(name):
    return LENS.bend(CAMERA.project(np.array([*court.LANDMARKS[name], 0])) - BORDER)


@pytest.fixture(scope="module")
def film():
    scene, point, times = Scene(CAMERA), next(match.points()), np.arange(5 * RATE) / RATE
    sources = (LENS.straighten(np.mgrid[:960, :540].T) + BORDER).astype(np.float32)
    pictures = []
    for bodies, ball in zip(point.bodies_at(times), point.ball_at(times), strict=True):
        both_courts = np.concatenate([bodies, bodies * (-0.7, 1, 1) + (0, 14.6, 0)])
        ideal = cv2.cvtColor(scene.draw(both_courts, ball), cv2.COLOR_YUV2BGR_I420)
        pictures.append(cv2.remap(ideal, sources, None, cv2.INTER_LINEAR))
    feet = sorted(
        (athlete.places(times)[:, :2] for athlete in point.athletes), key=lambda f: f[0, 0]
    )
    return pictures, np.stack(feet, axis=1)


@pytest.mark.parametrize("given", [[], NEAR_HALF], ids=["found", "four crossings"])
def test_the_lens_is_fitted_and_the_next_court_ignored(film, given):
    (pictures, feet), vision = film, Vision(VisionSettings())
    vision.handle(
        Calibration(time=0, camera="main", landmarks={n: tuple(pixels(n)) for n in given})
    )
    outputs = [show(vision, picture, index) for index, picture in enumerate(pictures)]

    (view,) = (message for message in outputs[0] if isinstance(message, View))
    assert view.distortion == pytest.approx(LENS.distortion, abs=0.05)
    assert max(np.abs(view.landmarks[name] - pixels(name)).max() for name in court.LANDMARKS) < 3
    # The far player is too small to be seen until they move.
    tracks = [track for track, *_ in outputs[2 * RATE :]]
    assert not any(track.others for track in tracks)
    errors = np.abs([[(p.x, p.y) for p in track.players] for track in tracks] - feet[2 * RATE :])
    near, far = np.percentile(errors, 90, axis=0)
    assert near.max() < 0.5
    # From so low, a metre of depth at the far baseline is about one pixel.
    assert far[0] < 3 and far[1] < 0.6
