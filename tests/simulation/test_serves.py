import numpy as np
import pytest

from streamer.simulation.serves import NAMES, outcome_of, serves


def test_serves_repeat_by_seed_and_have_every_outcome():
    played = list(serves(5, 16))
    assert np.array_equal(played[0].points, next(serves(5, 16)).points)
    assert played[0].points.shape[1:] == (len(NAMES), 3) == (75, 3)
    assert {serve.outcome for serve in played} == {"in", "out", "net"}
    assert all((serve.landing is None) == (serve.outcome == "net") for serve in played)


def test_the_ball_goes_where_the_racket_faces():
    landed = [serve for serve in serves(1, 40) if serve.landing]
    left, right = NAMES.index("RacketLeft"), NAMES.index("RacketRight")
    contact = np.abs(landed[0].times - 1.8).argmin()
    turned_left = [s.points[contact, right, 0] - s.points[contact, left, 0] for s in landed]
    assert np.corrcoef(turned_left, [serve.landing[1] for serve in landed])[0, 1] > 0.8


@pytest.mark.parametrize(
    ("server_y", "landing", "outcome"),
    [
        (-1, (6.41, 2), "in"),
        (1, (5, -4), "in"),
        (1, (5, 2), "out"),
        (-1, (7, 2), "out"),
        (1, (-0.2, 0), "net"),
    ],
)
def test_outcomes(server_y, landing, outcome):
    assert outcome_of(server_y, landing) == outcome
