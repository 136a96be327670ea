from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.court import LANDMARKS
from streamer.errors import StreamerError
from streamer.messages.steering import Aim, HeadCalibration, HeadMode, Mount
from streamer.steering.aiming import TOUR, fit_mount
from streamer.steering.geometry import sight, to_court, to_head, wrap
from tests.steering.court import Court, standing

tilts = st.floats(-10, 10)
positions = st.tuples(st.floats(-35, -15) | st.floats(15, 35), st.floats(-15, 15), st.floats(2, 12))
mounts = st.builds(Mount, positions, st.floats(-179, 179), tilts, tilts)
MOUNT = Mount((-24.0, 6.0, 3.0), 20.0, 2.0, -1.0)


def marks_from(mount, names=TOUR):
    return {name: to_head(mount, *sight(mount.position, *LANDMARKS[name])) for name in names}


@given(mounts, st.floats(-179, 179), st.floats(-60, 60))
def test_the_two_frames_convert_both_ways(mount, pan, tilt):
    assert to_court(mount, *to_head(mount, pan, tilt)) == pytest.approx((pan, tilt), abs=1e-6)


@given(mounts, st.sampled_from([TOUR, TOUR[:4]]))
def test_any_mount_is_found(mount, names):
    found, residual = fit_mount(marks_from(mount, names))
    assert found.position == pytest.approx(mount.position, abs=0.01)
    assert abs(wrap(found.facing - mount.facing)) < 0.01 and residual < 0.01


def test_a_shaky_hand_shows_in_the_residual():
    hand = Random(0)
    marks = {
        name: (hand.gauss(pan, 0.1), hand.gauss(tilt, 0.1))
        for name, (pan, tilt) in marks_from(MOUNT).items()
    }
    found, residual = fit_mount(marks)
    assert found.position == pytest.approx(MOUNT.position, abs=0.5)
    assert 0.02 < residual < 0.2


def test_bad_marks_are_refused_with_their_cause():
    good = marks_from(MOUNT)
    in_line = [name for name in LANDMARKS if name.startswith("far") and LANDMARKS[name][0] > 11]
    for marks, cause in (
        (marks_from(MOUNT, TOUR[:3]), "four landmarks"),
        (marks_from(MOUNT, in_line), "in line"),
        (dict.fromkeys(TOUR, (1.0, 2.0)), "hardly moved"),
        (good | {"near-t": good["far-t"]}, "disagree"),
        ({name: (-pan, tilt) for name, (pan, tilt) in good.items()}, "pan_sign"),
    ):
        with pytest.raises(StreamerError, match=cause):
            fit_mount(marks)


def test_guided_aiming_calibrates_a_head_that_then_steers_after_a_restart():
    court = Court(simulated=False)

    def step(name):
        return court.send(Aim(time=court.now, head="a", step=name))[-1]

    court.run(1)
    assert step("mark").problem == "aiming has not begun"
    aiming = step("begin")
    assert "four landmarks" in step("finish").problem
    while aiming.next:
        pan, tilt = marks_from(MOUNT)[aiming.next]
        court.command(nudge=(pan - court.pose[0], tilt - court.pose[1]))
        court.run(5)
        aiming = step("mark")
    result = step("finish")
    assert not result.active and result.residual < 0.2
    assert not court.of(HeadMode)[-1].hold

    restarted = Court(simulated=False)
    restarted.send(*court.of(HeadCalibration))
    restarted.run(6, standing(12, -3))
    wanted = to_head(MOUNT, *sight(MOUNT.position, 12, -3, 1.1))
    assert restarted.pose[:2] == pytest.approx(wanted, abs=0.5)


def test_a_simulated_heads_calibration_is_not_used_for_a_real_one():
    court = Court(simulated=False)
    court.send(HeadCalibration(time=0, head="a", simulated=True, mount=MOUNT))
    assert "calibrate" in court.steering.status().problem
