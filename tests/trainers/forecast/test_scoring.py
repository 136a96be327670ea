import numpy as np
import pytest

from streamer.forecast import heatmap
from streamer.forecast import shots as col
from trainers.forecast import data, scoring
from trainers.forecast.baselines import running_averages

COUNT = 6000


@pytest.fixture
def drawn():
    """Replies drawn from a known heat map, in 30 matches."""
    random = np.random.default_rng(0)
    heat = random.dirichlet(np.ones(heatmap.CELLS)).astype(np.float32)
    cells = random.choice(heatmap.CELLS, COUNT, p=heat)
    rows = np.zeros((COUNT, col.WIDTH), np.float32)
    x, y = heatmap.cell_centres()
    rows[:, col.REPLY + col.BOUNCE], rows[:, col.REPLY + col.BOUNCE + 1] = x[cells], y[cells]
    rows[:, col.OUTCOME] = random.integers(0, 3, COUNT)
    names = np.full(COUNT, "Player A")
    match = np.repeat(np.arange(30), COUNT // 30).astype(str)
    return data.Shots(rows, match, match, names, names, names, np.ones(COUNT, bool)), heat


def test_the_true_heat_map_is_calibrated_and_gains_what_theory_says(drawn):
    shots, heat = drawn
    uniform = np.full((2, heatmap.CELLS), 1 / heatmap.CELLS)
    outcome = np.random.default_rng(1).random((COUNT, 3))
    outcome[:, 0] = shots.rows[:, col.OUTCOME] == 0
    answers = scoring.Answers(np.tile(heat, (COUNT, 1)), outcome)
    scores, spans = (f(shots, answers, uniform) for f in (scoring.score, scoring.intervals))
    assert scores["gain_bits"] == pytest.approx(heat @ np.log2(heat * heatmap.CELLS), abs=0.04)
    assert (scores["inside_50"], scores["inside_80"]) == pytest.approx((0.5, 0.8), abs=0.02)
    assert (scores["auc_winner"], scores["auc_error"]) == pytest.approx((1, 0.5), abs=0.03)
    assert all(low <= scores[name] <= high for name, (low, high) in spans.items())


def test_the_fixed_heat_map_is_seen_from_the_hitters_end(drawn):
    shots, heat = drawn
    shots.rows[:, col.LEFT_HANDED] = 1
    right, left = scoring.fixed_heat(shots).reshape(2, heatmap.ROWS, heatmap.COLUMNS)
    np.testing.assert_allclose(left.ravel(), heat, atol=0.008)
    np.testing.assert_array_equal(right, left[:, ::-1])


def test_running_averages_hold_nothing_of_their_own_shot(drawn):
    shots, _ = drawn
    train = np.arange(COUNT) < 100
    before = running_averages(shots, train)
    shots.rows[200:, col.REPLY + col.BOUNCE] += 3
    after = running_averages(shots, train)
    np.testing.assert_allclose(before[:201], after[:201], atol=1e-5)
    assert after[-1].max() > 2
