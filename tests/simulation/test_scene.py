import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamer.simulation import match
from streamer.simulation.pinhole import Pinhole
from streamer.simulation.scene import Scene

BODIES = next(match.points()).bodies_at(np.array([3.0]))[0]
NO_BALL = np.full(3, np.nan)


def test_a_camera_pans_right_and_tilts_up():
    camera = Pinhole((0, 0, 0), pan=90, tilt=45, size=(101, 51))
    assert camera.project(np.array([0, -5, 5])) == pytest.approx((50, 25))
    column, row = camera.project(np.array([-1, -5, 6]))
    assert column > 50 and row < 25


def test_things_are_drawn_where_they_project_and_leave_no_trace():
    scene, ball = Scene(Pinhole()), np.array([-4.0, 2.0, 1.0])
    empty = scene.draw(BODIES[:0], NO_BALL)
    changed = scene.draw(BODIES, ball) != empty
    for spot in (ball, *BODIES[:, 0]):
        column, row = scene.camera.project(spot).round().astype(int)
        assert changed[row, column]
    assert changed.mean() < 0.02
    assert np.array_equal(scene.draw(BODIES[:0], NO_BALL), empty)


@settings(max_examples=40)
@given(
    st.tuples(st.floats(-30, 30), st.floats(-15, 15), st.floats(0.2, 20)),
    st.floats(-180, 180),
    st.floats(-89, 89),
    st.floats(1, 100),
)
def test_any_camera_gets_a_picture(position, pan, tilt, field):
    picture = Scene(Pinhole(position, pan, tilt, field, (96, 54))).draw(BODIES, np.ones(3))
    assert picture.shape == (81, 96)
