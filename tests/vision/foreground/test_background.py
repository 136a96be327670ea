import cv2
import numpy as np
import pytest

from streamer.vision.processor import Vision
from streamer.vision.settings import VisionSettings
from tests.vision.stage import RATE, RED, Stage, elsewhere, frame_of, overlap, rally, shifted, show
from tools.evaluate.foreground import SHAKE, f_measures


@pytest.fixture
def vision():
    return Vision(VisionSettings())


def overlaps(vision, scenes):
    results = []
    for index, (picture, truth) in enumerate(scenes):
        show(vision, picture, index)
        results.append(overlap(vision.mask("main"), truth) if truth.any() else 1.0)
    return np.array(results)


@pytest.mark.parametrize(("lines", "settled"), [(True, 0), (False, RATE)])
def test_players_on_clay_from_the_first_frame_leave_no_ghost(vision, lines, settled):
    stage = Stage(lines=lines)
    assert overlaps(vision, (stage.draw(*rally(i)) for i in range(50)))[settled:].min() > 0.75


@pytest.mark.parametrize("lines", [True, False])
def test_a_player_who_stands_still_is_kept(vision, lines):
    stage = Stage(lines=lines)
    scenes = [stage.draw()] * 5 + [stage.draw((-13, i / 10 - 2, RED)) for i in range(20)]
    assert overlaps(vision, scenes + scenes[-1:] * 25 * RATE)[-1] > 0.8


@pytest.mark.parametrize("shade", [0.8, 0.55])
def test_shadows_are_background(vision, shade):
    stage = Stage()
    scenes = [stage.draw()] + [stage.draw(*rally(i), shade=shade) for i in range(60)]
    assert np.median(overlaps(vision, scenes)) > 0.75


@pytest.mark.parametrize(
    "light",
    [
        lambda i, x: 1 - 0.2 * (i % 2),
        lambda i, x: 1 - 0.5 * np.clip((i - 10) / 15, 0, 1),
        lambda i, x: 1 - 0.4 * np.clip(i / 20 - x, 0, 1),
    ],
    ids=["flicker", "dimming", "cloud"],
)
def test_changes_of_light_are_background(vision, light):
    stage, across = Stage(), np.linspace(0, 1, 640)[:, None]
    scenes = (stage.draw(*rally(i)) for i in range(100))
    lit = (((p * light(i, across)).astype(np.uint8), truth) for i, (p, truth) in enumerate(scenes))
    assert overlaps(vision, lit).min() > 0.7


def test_a_shaking_pole_is_background(vision):
    stage, shifts = Stage(), np.random.default_rng(0).uniform(-5, 5, (50, 2))
    scenes = ([shifted(image, *shifts[i]) for image in stage.draw(*rally(i))] for i in range(50))
    assert np.median(overlaps(vision, scenes)) > 0.65


def test_a_cut_is_forgotten_within_a_second(vision):
    stage = Stage()
    for index in range(20 + RATE // 2):
        show(vision, stage.draw(*rally(index))[0] if index < 20 else elsewhere(), index)
    picture = elsewhere()
    picture[100:160, 300:330] = 255
    show(vision, picture, index + 1)
    assert overlap(vision.mask("main"), (picture == 255).all(axis=2) * np.uint8(255)) > 0.85


def test_the_papers_method_is_a_threshold_and_an_opening():
    vision, stage = Vision(VisionSettings(background="fixed", threshold=25)), Stage(lines=False)
    first, second = stage.draw()[0], stage.draw(*rally(9), shade=0.6)[0]
    show(vision, first, 0)
    for index in range(1, 200):
        show(vision, second, index)
    before, after = (frame_of(picture, 0).planes()[0] for picture in (first, second))
    changed = (cv2.absdiff(before, after) > 25) * np.uint8(255)
    expected = cv2.morphologyEx(changed, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    np.testing.assert_array_equal(vision.mask("main"), expected)


@pytest.mark.parametrize(
    ("name", "shake", "least"),
    [("highway", 0, 0.92), ("highway", SHAKE, 0.92), ("illumination", 0, 0.75)],
)
def test_f_measure_on_real_sequences(data, name, shake, least):
    assert f_measures(data / "backgrounds" / name, shake, baselines=False)["ours"] > least
