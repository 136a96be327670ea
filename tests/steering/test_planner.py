import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamer.steering.planner import best_step

SPEEDS = np.array([-40.0, -23, -11, -3, -1, 0, 1, 3, 11, 23, 40])
AHEAD = np.linspace(0.1, 1.1, 6)


def choose(distances, current=5, room=(-1e3, 1e3), top=np.inf):
    course = np.array([AHEAD, np.full(6, 0.15), distances + 0 * AHEAD])
    index = best_step(
        SPEEDS, current, SPEEDS[current], 200.0, course, room, top, (0.01, 1e-3), 0.05
    )
    return SPEEDS[index]


@given(st.integers(0, 10))
def test_a_course_at_the_present_speed_changes_nothing(current):
    assert choose(SPEEDS[current] * AHEAD, current) == SPEEDS[current]


@given(st.floats(-90, 90), st.floats(1, 50))
def test_from_rest_it_heads_for_the_target_within_its_top_speed(distance, top):
    speed = choose(distance, top=top)
    assert speed * distance >= 0 and abs(speed) <= top


@given(st.integers(5, 10))
def test_with_no_room_it_goes_no_further(current):
    assert choose(50.0, current, room=(-1e3, 0.0)) <= 0


def test_a_tiny_error_is_left_alone():
    assert choose(0.05) == 0 and choose(2.0) > 0
