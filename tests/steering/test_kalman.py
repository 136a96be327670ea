import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.steering.players import Goal, Player


def watch(player, path, start, end):
    for frame in range(round(start * 25), round(end * 25) + 1):
        player.see(frame / 25, 12.0, path(frame / 25), (0.1, 0.05))
    return player


def running(speed):
    return watch(Player(12.0), lambda time: speed * time, 0, 1)


@given(st.floats(-6, 6))
def test_a_run_is_carried_on(speed):
    assert running(speed).at(1.1)[1] == pytest.approx(1.1 * speed, abs=0.1)


@given(st.floats(-4, 4), st.floats(1.5, 3), st.booleans())
def test_the_path_runs_from_the_player_to_a_sure_goal(y, seconds, tracked):
    player, now = running(0.0), 1.0 if tracked else 2.0
    doubt = player.at(now + seconds)[2]
    player.chase(Goal(12.0, y, 0.001, 0.001), now, now + seconds, now)
    assert player.at(now)[1] == pytest.approx(0, abs=0.06)
    assert player.at(now + seconds)[1] == pytest.approx(y, abs=0.25)
    assert player.at(now + seconds)[2] < doubt / 5


@pytest.mark.parametrize(
    ("ball", "leaning", "stance"), [(3, 0, 2.2), (-3, 0, -2.2), (0, 0.5, 0.8), (0, -0.5, -0.8)]
)
def test_a_player_keeps_to_their_side_of_the_ball_or_else_takes_a_forehand(ball, leaning, stance):
    player = running(0.0)
    player.chase(Goal(12.0, ball, 0.2, 0.2, reach=0.8, leaning=leaning), 1.0, 2.5, 1.0)
    assert player.at(2.5)[1] == pytest.approx(stance, abs=0.25)


def test_late_news_of_a_chase_is_as_good_as_early_news():
    def path(time):
        return 2 * max(time - 1.1, 0) ** 2

    goal, early, late = Goal(12.0, 2.0, 0.2, 0.2), running(0.0), running(0.0)
    early.chase(goal, 1.1, 2.2, 1.0)
    for player in early, late:
        watch(player, path, 1.04, 1.8)
    late.chase(goal, 1.1, 2.2, 1.8)
    assert late.at(2.2) == pytest.approx(early.at(2.2), abs=0.02)
