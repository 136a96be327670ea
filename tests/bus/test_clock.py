import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.bus.clock import SenderClock

TIMES = np.arange(0, 60, 0.02)


def mapped(sent, arrivals, replay=False):
    """Times as processors get them, and as steering does."""
    clock = SenderClock(sent[0], arrivals[0])
    offsets, leads = np.array(
        [clock.map(*pair, replay) for pair in zip(sent, arrivals, strict=True)]
    ).T
    return sent + offsets, sent + offsets - leads


@given(st.floats(-1e9, 1e9), st.floats(-1e-4, 1e-4))
def test_a_clock_that_is_far_off_and_drifts_maps_to_the_present_without_the_jitter(offset, drift):
    jitter = np.random.default_rng(0).exponential(0.004, len(TIMES))
    steady, present = mapped(TIMES * (1 + drift) + offset, TIMES + jitter)
    assert np.abs(present - TIMES)[100:].max() < 0.003
    assert np.abs(np.diff(steady) - 0.02).max() < 0.0002


def test_a_message_that_was_held_up_keeps_its_true_age():
    arrivals = TIMES.copy()
    arrivals[1000:1025] = arrivals[1025]
    assert mapped(TIMES + 7200, arrivals)[1] == pytest.approx(TIMES, abs=1e-6)


@pytest.mark.parametrize("step", [-7200, -30, 30, 7200])
def test_a_clock_that_is_set_is_followed(step):
    steady, present = mapped(TIMES + step * (TIMES > 20), TIMES)
    assert present[TIMES > 21.2] == pytest.approx(TIMES[TIMES > 21.2], abs=0.01)
    assert steady[-1] == pytest.approx(TIMES[-1], abs=0.01)


@pytest.mark.parametrize(("speed", "replay"), [(10, False), (10, True), (0.25, True)])
def test_a_sender_at_another_speed_keeps_its_intervals(speed, replay):
    steady, present = mapped(TIMES, TIMES / speed, replay)
    assert np.diff(steady) == pytest.approx(0.02, abs=1e-4)
    assert present == pytest.approx(TIMES / speed, abs=1e-6)
