from itertools import combinations

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from streamer.vision.strokes.key_postures import FARTHEST, MIRRORED, features, log_odds
from streamer.vision.strokes.shapes import BEFORE, GRID, WINDOW, normalise
from trainers.postures.key_postures import match

# The distances to the serve's three postures that Connaghan, Ó Conaire, Kelly and O'Connor report
# in "Recognition of Tennis Strokes using Key Postures" (ISSC 2010), by the stroke played.
SERVES = """
    2.7 7.7 24.3   3.0 4.5 14.3   4.4 3.2 7.7   5.9 7.3 3.8   5.9 9.2 6.6   6.5 2.6 2.7
    6.6 6.3 4.7   6.8 3.4 6.5   7.7 7.5 2.6   8.8 5.7 11.6   9.9 10.0 12.3   19.4 9.6 6.9"""
FOREHANDS = """
    10.0 21.9 5011   14.6 15.4 117.3   16.7 64.4 297   19.8 16.1 36.1   25.0 17.3 3.6
    31.3 11.1 22.2   42.4 3 179   44.3 7.4 24.0"""
BACKHANDS = """
    11.0 6.0 195   16.2 16.1 4.6   16.9 10.9 57.7   18.0 17.1 63.2   29.6 11.0 117
    32.7 16.2 173   38.2 12.5 21.6   38.2 15.9 28.8   39.4 8.9 32.8   40.9 15.2 602.34"""
PAPER_THRESHOLD = 12.5


def called_serves(strokes):
    """By the cut-clip matcher and by the streaming one, which must agree."""
    calls = []
    for distances in np.array(strokes.split(), float).reshape(-1, 3):
        table = np.full((WINDOW, 3), 1e4)
        table[[BEFORE - 4, BEFORE, BEFORE + 3], range(3)] = distances
        calls.append(match(table, greedy=True)[0] <= PAPER_THRESHOLD)
        assert calls[-1] == (log_odds(table.T, PAPER_THRESHOLD) >= 0)
    return calls


def test_the_papers_thirty_decisions_are_reproduced_with_its_one_mistake():
    assert called_serves(SERVES) == [True] * 12
    assert called_serves(FOREHANDS) == [False] * 8
    assert called_serves(BACKHANDS) == [False, True] + [False] * 8


@given(arrays(float, st.tuples(st.integers(3, 9), st.just(3)), elements=st.floats(0, FARTHEST)))
def test_joint_matching_is_the_best_ordered_match(table):
    best = min(table[frames, range(3)].mean() for frames in combinations(range(len(table)), 3))
    for greedy in (False, True):
        score, (first, second, third) = match(table, greedy)
        assert first < second < third
        assert score >= best - 1e-9 if greedy else score == pytest.approx(best)


def figure(scale=1, margin=0):
    mask = np.zeros((100 * scale, 80 * scale), np.uint8)
    for start, end, width in (((30, 10), (35, 90), 14), ((32, 25), (70, 15), 6)):
        cv2.line(mask, np.multiply(start, scale), np.multiply(end, scale), 255, width * scale)
    return np.pad(mask, ((margin, 0), (0, margin)))


def test_only_the_signed_moments_and_hus_seventh_see_a_mirror():
    shape = normalise(figure())
    assert features(shape[:, ::-1].copy()) == pytest.approx(features(shape) * MIRRORED, abs=1e-6)
    assert np.abs(features(shape)[MIRRORED < 0]).min() > 0.005


@given(st.integers(1, 8), st.integers(0, 60))
def test_a_shape_does_not_depend_on_size_or_place(scale, margin):
    assert np.abs(normalise(figure(scale, margin)) - normalise(figure())).mean() < 0.02


@given(arrays(np.uint8, st.tuples(st.integers(0, 200), st.integers(0, 40))))
def test_any_mask_gives_a_finite_shape(mask):
    shape = normalise(mask)
    assert shape.shape == (GRID, GRID)
    assert np.isfinite(shape).all()
    assert shape.min() >= 0
