import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from numba.core.dispatcher import Dispatcher

from streamer.bus.wire import to_json
from streamer.messages.tracking import Lineup, Player
from streamer.messages.video import Frame
from streamer.messages.vision import Calibration, Preview, Silhouette, Track, View
from streamer.vision.processor import MAX_CAMERAS, Vision
from streamer.vision.settings import VisionSettings
from tests.vision.stage import (
    CORNERS,
    Stage,
    elsewhere,
    frame_of,
    miss,
    overlap,
    rally,
    shifted,
    show,
)


@pytest.fixture
def vision():
    return Vision(VisionSettings())


def in_format(picture, pixels, index):
    y, u, v = frame_of(picture, 0).planes()
    planes = {
        "i420": [y, u, v],
        "nv12": [y, np.dstack([u, v])],
        "gray": [y],
        "bgr": [picture],
        "rgb": [picture[..., ::-1]],
    }[pixels]
    parts = tuple(memoryview(plane.tobytes()) for plane in planes)
    return replace(frame_of(picture, index), format=pixels, parts=parts)


def test_the_track_comes_first_and_silhouettes_fill_their_boxes(vision):
    picture, truth = Stage().draw(*rally(0))
    outputs = show(vision, picture, 0)
    assert list(map(type, outputs)) == [Track, Silhouette, Silhouette, View, Preview]
    for silhouette in outputs[1:3]:
        left, top, right, bottom = silhouette.person.box
        mask = np.reshape(silhouette.parts[0], (silhouette.height, silhouette.width))
        assert overlap(mask, truth[top:bottom, left:right]) > 0.75
        assert silhouette.hu == pytest.approx(
            cv2.HuMoments(cv2.moments(mask, True)).ravel(), abs=1e-9
        )


@pytest.mark.parametrize("scale", [1, 3])
@pytest.mark.parametrize("pixels", ["i420", "nv12", "gray", "bgr", "rgb"])
def test_every_format_is_tracked_and_previewed(vision, pixels, scale):
    stage, previews = Stage(), []
    for index in range(10):
        picture = cv2.resize(stage.draw(*rally(index))[0], None, fx=scale, fy=scale)
        outputs = list(vision.handle(in_format(picture, pixels, index)))
        previews += [(picture, output) for output in outputs if isinstance(output, Preview)]
    assert miss(outputs[0], rally(index)) < 0.6
    assert vision.mask("main").shape == picture.shape[:2]
    _, (picture, preview) = previews
    small = cv2.cvtColor(np.reshape(preview.parts[0], (-1, preview.width)), cv2.COLOR_YUV2BGR_I420)
    assert (
        pixels == "gray" or cv2.absdiff(small, cv2.resize(picture, small.shape[1::-1])).mean() < 4
    )
    assert np.reshape(preview.parts[1], (preview.mask_height, preview.mask_width)).any()


def test_outputs_repeat_and_ignore_the_future():
    runs = []
    for last in (rally(20), rally(70)):
        vision, stage = Vision(VisionSettings()), Stage()
        scenes = enumerate([*map(rally, range(20)), last])
        runs.append([show(vision, stage.draw(*people)[0], index) for index, people in scenes])
    assert runs[0][:-1] == runs[1][:-1]
    assert runs[0][-1] != runs[1][-1]


def test_time_may_leap_stand_still_or_go_back(vision):
    stage = Stage()
    for index, stamp in enumerate([0, 1, 2, 2, 2, 10**9, 10**9 + 1, -50, -49, -48]):
        assert miss(show(vision, stage.draw(*rally(index))[0], stamp)[0], rally(index)) < 0.6


def test_given_corners_follow_a_change_of_size(vision):
    stage = Stage(lines=False)
    vision.handle(Calibration(time=0, camera="main", landmarks=CORNERS))
    for index, scale in enumerate([1, 2, 2, 1]):
        picture = cv2.resize(stage.draw(*rally(index))[0], None, fx=scale, fy=scale)
        assert miss(show(vision, picture, index)[0], rally(index)) < 0.6


def test_cameras_are_limited(vision):
    for number in range(3 * MAX_CAMERAS):
        show(vision, elsewhere()[:32, :32].copy(), number, f"camera {number}")
    assert len(vision.status().facts) == MAX_CAMERAS


@given(
    st.sampled_from([16, 17, 65, 333, 2000]),
    st.sampled_from([16, 19, 130, 400]),
    st.lists(st.sampled_from([0, 255, 256]), min_size=2, max_size=4),
    st.sampled_from([0, 0.001, 0.3, 100]),
)
def test_any_picture_with_any_calibration_is_survived(width, height, fills, zoom):
    vision, random = Vision(VisionSettings()), np.random.default_rng(width)
    landmarks = {name: (x * zoom, y * zoom) for name, (x, y) in CORNERS.items()} if zoom else {}
    vision.handle(Calibration(time=0, camera="", landmarks=landmarks))
    for index, fill in enumerate(fills):
        picture = random.integers(fill % 256, min(fill + 1, 256), width * height, np.uint8)
        frame = Frame(
            time=index / 2, width=width, height=height, format="gray", parts=(picture.data,)
        )
        assert all(map(to_json, vision.handle(frame)))
        assert vision.mask("").shape == (height, width)


def test_nothing_compiles_after_warming_up(vision):
    def signatures():
        modules = [
            module for name, module in sys.modules.items() if name.startswith("streamer.vision")
        ]
        kernels = [item for module in modules for item in vars(module).values()]
        return {
            kernel: len(kernel.signatures) for kernel in kernels if isinstance(kernel, Dispatcher)
        }

    vision.warm_up()
    before, stage = signatures(), Stage()
    assert vision.status().facts == {}
    for settings in (
        VisionSettings(),
        VisionSettings(background="fixed", threshold=30, run_back=6),
    ):
        vision = Vision(settings)
        vision.handle(Lineup(time=0, near=Player(name="A")))
        vision.handle(Calibration(time=0, camera="main", landmarks=CORNERS))
        for index in range(60):
            picture = (
                elsewhere()
                if 30 < index < 45
                else shifted(stage.draw(*rally(index))[0], index % 5, 0)
            )
            list(
                vision.handle(
                    in_format(picture, ("i420", "nv12", "rgb")[min(index // 10, 2)], index)
                )
            )
    assert signatures() == before


def test_the_court_is_found_by_a_phone_held_upright(vision):
    picture = np.pad(Stage().draw(*rally(0))[0], ((390, 390), (0, 0), (0, 0)), "edge")
    assert any(isinstance(output, View) for output in show(vision, picture, 0))
