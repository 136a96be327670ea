import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer import court
from streamer.simulation import ball

START = (-12.0, 0.0, 1.0)


def reach(spin):
    return ball.fly(START, 0.0, 0.2, 28.0, spin).bounces[0].position[0] - START[0]


def test_drag_shortens_a_flight_and_topspin_shortens_it_more():
    up = 28 * math.sin(0.2)
    in_vacuum = 28 * math.cos(0.2) * (up + math.sqrt(up**2 + 2 * court.GRAVITY)) / court.GRAVITY
    assert reach(10) < reach(0) < reach(-4) < in_vacuum


def test_a_dropped_ball_bounces_as_high_as_the_rules_ask():
    path = ball.fly((3.0, 0.0, 2.54), 0.0, 0.0, 0.01, 0.0)
    after = path.positions[round(path.bounces[0].time / ball.STEP) :, 2]
    assert 1.3 < after.max() < 1.47


@given(st.floats(5, 12), st.floats(-4, 4), st.floats(22, 38), st.floats(3, 13))
def test_an_aimed_ball_clears_the_net_and_lands_on_its_target(x, y, speed, spin):
    path = ball.aim(START, (x, y), speed, spin, clearance=0.2)
    assert not path.netted
    assert path.bounces[0].position[:2] == pytest.approx((x, y), abs=0.25)


def test_a_netted_ball_drops_on_its_own_side():
    path = ball.into_net(START, 1.0, 30.0)
    assert path.netted
    assert -1 < path.bounces[0].position[0] < 0
