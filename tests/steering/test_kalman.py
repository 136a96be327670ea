import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.steering.players import MODEL, Goal, Player


def running(speed):
    player = Player(12.0)
    for frame in range(26):
        player.see(frame / 25, 12.0, speed * frame / 25, (0.1, 0.05))
    return player


def test_the_models_table_is_its_first_step_repeated():
    (move, noise), (moved, spread) = MODEL[1], MODEL[0]
    for _ in range(700):
        moved, spread = move @ moved, move @ spread @ move.T + noise
    assert np.allclose(MODEL[700], (moved, spread))


@given(st.floats(-6, 6))
def test_a_run_is_carried_on(speed):
    assert running(speed).at(1.1)[1] == pytest.approx(1.1 * speed, abs=0.1)


@given(st.floats(-4, 4), st.floats(-6, 6), st.floats(1.3, 3))
def test_the_path_runs_from_the_player_to_a_sure_goal(speed, y, time):
    player = running(speed)
    doubt = player.at(time)[2]
    player.head_for(Goal(time, 12.0, y, 0.001, 0.001), 1.0)
    assert player.at(time)[1] == pytest.approx(y, abs=0.01)
    assert player.at(time)[2] < doubt / 10


def test_a_player_stays_on_their_own_side_of_the_ball():
    for ball, stance in (3.0, 2.2), (-3.0, -2.2):
        player = running(0.0)
        player.head_for(Goal(2.2, 12.0, ball, 0.2, 0.2, reach=0.8), 1.0)
        assert player.at(2.2)[1] == pytest.approx(stance, abs=0.1)
