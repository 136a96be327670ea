import pytest

from streamer.steering.axis import Axis
from streamer.steering.controller import TAKEOVER


def turning(acceleration):
    axis = Axis((40.0,), 0.0, acceleration, (-900, 900))
    axis.report(0.0, 0.0)
    axis.command(1, 0.0)
    return axis


def test_a_reply_that_was_read_late_is_not_a_takeover():
    axis = turning(5000)
    # The third is stamped half-way through a pause of 0.6 s.
    for stamp, true in (0.05, 0.05), (0.1, 0.1), (0.45, 0.15), (0.76, 0.76), (0.81, 0.81):
        axis.report(stamp, 40 * true)
        assert abs(axis.strayed) < TAKEOVER
    axis.report(1.2, 40 * 0.86)
    axis.report(1.25, 40 * 1.25)
    assert abs(axis.strayed) < TAKEOVER


def test_a_heavy_head_that_is_slow_to_stop_is_not_a_takeover():
    axis = turning(20)
    for report in range(1, 100):
        time = report / 20
        if time == pytest.approx(2):
            axis.command(0, time)
        axis.report(time, 10 * min(time, 2) ** 2 + (40 - 10 * max(4 - time, 0) ** 2) * (time > 2))
        assert abs(axis.strayed) < TAKEOVER
