import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer import court
from streamer.errors import StreamerError
from streamer.messages.vision import Calibration, View
from streamer.vision.calibration.geometry import CourtMap, Lens
from streamer.vision.processor import Vision
from streamer.vision.settings import ViewSettings, VisionSettings
from tests.vision.stage import CORNERS, RATE, Stage, elsewhere, miss, rally, shifted, show

TURNED = {name: (x + 40 + 0.05 * y, y + 25 - 0.03 * x) for name, (x, y) in CORNERS.items()}


@pytest.fixture
def vision():
    return Vision(VisionSettings())


def views(outputs):
    return [message for message in outputs if isinstance(message, View)]


def corner_error(view, corners):
    return max(np.hypot(*np.subtract(view.landmarks[name], corners[name])) for name in corners)


def play(vision, stage, indices, change=lambda picture: picture):
    return [m for i in indices for m in show(vision, change(stage.draw(*rally(i))[0]), i)]


@given(st.floats(-0.5, 0.1), st.floats(-12, 12), st.floats(-6, 6))
def test_pixels_and_metres_are_inverses(distortion, x, y):
    mapping = CourtMap.through(CORNERS, Lens((640, 360), distortion))
    again = CourtMap.of(msgspec.json.decode(msgspec.json.encode(mapping.view(0, "")), type=View))
    np.testing.assert_allclose(again.to_court(mapping.to_pixels((x, y))), (x, y), atol=1e-6)


@pytest.mark.parametrize("corners", [CORNERS, TURNED])
def test_the_court_is_found_in_the_first_frame(vision, corners):
    (view,) = views(play(vision, Stage(corners), range(1)))
    assert corner_error(view, corners) < 1.5
    assert vision.status().problem is None


def test_no_court_is_reported_until_one_appears(vision):
    for index in range(10):
        assert show(vision, elsewhere(), index)[0].players == []
    assert "no court found" in vision.status().problem
    assert views(play(vision, Stage(), range(10, 10 + RATE)))
    assert vision.status().problem is None


def test_any_four_crossings_calibrate_a_court_with_no_visible_lines(vision):
    stage, names = (
        Stage(lines=False),
        ["near-t", "near-left-corner", "near-right-singles", "far-left-service"],
    )
    landmarks = {name: tuple(stage.mapping.to_pixels(court.LANDMARKS[name])) for name in names}
    vision.handle(Calibration(time=0, camera="main", landmarks=landmarks))
    assert corner_error(views(play(vision, stage, range(30)))[0], CORNERS) < 0.1
    assert miss(show(vision, stage.draw(*rally(30))[0], 30)[0], rally(30)) < 0.5
    assert "no painted lines" in vision.status().problem


def test_dragged_corners_are_used_until_they_are_withdrawn(vision):
    stage, dragged = Stage(), CORNERS | {"near-left-corner": (91.0, 288.0)}
    play(vision, stage, range(3))
    for start, landmarks, expected in ((3, dragged, dragged), (40, {}, CORNERS)):
        vision.handle(Calibration(time=0, camera="main", landmarks=landmarks))
        (view,) = views(play(vision, stage, range(start, start + 37)))
        assert corner_error(view, expected) < 1.5


@pytest.mark.parametrize(
    ("names", "order", "cause"),
    [
        (list(CORNERS), (1, 0, 3, 2), "check their order"),
        (list(CORNERS), (0, 1, 3, 2), "check their order"),
        (list(CORNERS), (0, 0, 0, 0), "check their order"),
        (
            ["far-left-corner", "far-left-singles", "far-right-corner", "near-t"],
            range(4),
            "one line",
        ),
    ],
)
def test_impossible_landmarks_are_refused(vision, names, order, cause):
    landmarks = dict(zip(names, (list(CORNERS.values())[i] for i in order), strict=True))
    with pytest.raises(StreamerError, match=cause):
        vision.handle(Calibration(time=0, camera="main", landmarks=landmarks))
    with pytest.raises(StreamerError, match=cause):
        Vision(VisionSettings(views={"main": ViewSettings(landmarks=landmarks)}))


@pytest.mark.parametrize(
    ("landmarks", "cause"),
    [({"middle": (1, 1)}, "unknown landmark"), ({"far-t": (1, 1)}, "four or more")],
)
def test_unknown_or_too_few_landmarks_are_refused(landmarks, cause):
    with pytest.raises(ValueError, match=cause):
        Calibration(time=0, camera="main", landmarks=landmarks)


def test_a_knocked_camera_is_calibrated_again_within_a_second(vision):
    vision.handle(Calibration(time=0, camera="main", landmarks=CORNERS))
    play(vision, Stage(), range(20))
    stage = Stage(TURNED)
    assert corner_error(views(play(vision, stage, range(20, 20 + RATE)))[-1], TURNED) < 1.5
    assert miss(show(vision, stage.draw(*rally(45))[0], 45)[0], rally(45)) < 0.5
    assert vision.status().problem is None


def test_a_nudge_moves_the_view_and_not_the_players(vision):
    stage = Stage()
    play(vision, stage, range(10))
    outputs = play(vision, stage, range(10, 100), lambda picture: shifted(picture, 8, -6))
    assert (
        corner_error(views(outputs)[-1], {n: (x + 8, y - 6) for n, (x, y) in CORNERS.items()}) < 5
    )
    assert miss(show(vision, shifted(stage.draw(*rally(100))[0], 8, -6), 100)[0], rally(100)) < 0.5


def test_a_lost_court_is_reported_and_yields_no_players(vision):
    stage = Stage()
    play(vision, stage, range(20))
    for index in range(20, 50):
        track = show(vision, elsewhere(), index)[0]
    assert track.players == []
    assert "has moved" in vision.status().problem
    play(vision, stage, range(50, 65))
    assert miss(show(vision, stage.draw(*rally(65))[0], 65)[0], rally(65)) < 0.5
    assert vision.status().problem is None


def test_after_a_restart_the_saved_view_beats_corners_from_before_a_move(vision):
    saved = Stage(TURNED).mapping.view(0, "main")
    vision.handle(Calibration(time=0, camera="main", landmarks=CORNERS))
    vision.handle(saved)
    assert views(play(vision, Stage(TURNED), range(1)))[0].landmarks == saved.landmarks
