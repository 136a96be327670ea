"""Chooses each stroke's three key postures and its threshold."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import find_peaks

from streamer.vision.strokes.key_postures import (
    FEATURE_SETS,
    Book,
    FeatureSet,
    Postures,
    distances,
    features,
    window_scores,
)
from streamer.vision.strokes.shapes import AFTER, BEFORE, KINDS, RATE, WINDOW
from trainers.postures.reels import Reel, join

ROUNDS, FOLDS = 4, 5
# How far covariances move towards their diagonal, in samples' worth.
SHRINKAGE = 10
# Frames by which the middle posture may differ from the marked contact, and a spotted stroke too.
SLACK, TOLERANCE = 2, 4


def fit(reels: list[Reel], chosen: FeatureSet = "both") -> Book:
    film = join(reels, WINDOW)
    vectors = np.array([features(shape / np.float32(255)) for shape in film.shapes])
    vectors = vectors[:, FEATURE_SETS[chosen]]
    strokes = {}
    for index, kind in enumerate(KINDS):
        contacts = np.array([frame for frame, played in film.strokes if played == index])
        if len(contacts) >= FOLDS:
            means, precisions = _align(vectors, contacts)
            threshold = _calibrate(vectors, contacts)
            strokes[kind] = Postures(means.tolist(), precisions.tolist(), threshold)
    return Book(features=chosen, strokes=strokes)


def _align(vectors: np.ndarray, contacts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Start at 20, 50 and 80% of a second round each contact, then refit and realign in turn."""
    frames = contacts[:, None] + np.rint(np.array([-0.3, 0, 0.3]) * RATE).astype(int)
    offsets = np.arange(-BEFORE, AFTER + 1)
    around = contacts[:, None] + offsets
    spans = (offsets < -SLACK, np.abs(offsets) < SLACK, offsets > SLACK)
    for _ in range(ROUNDS):
        means, precisions = _gaussians(vectors, frames)
        table = distances(vectors[around.ravel()], means, precisions).reshape(*around.shape, 3)
        best = np.where(np.transpose(spans), table, np.inf).argmin(1)
        frames = np.take_along_axis(around, best, 1)
    return _gaussians(vectors, frames)


def _gaussians(vectors: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    means, precisions = [], []
    # Keeps a feature that never varies in training from dominating.
    floor = np.diag(1e-3 * np.nanvar(vectors, 0) + 1e-12)
    for posture in frames.T:
        samples = vectors[posture][~np.isnan(vectors[posture, 0])]
        covariance = np.cov(samples.T)
        share = SHRINKAGE / (SHRINKAGE + len(samples))
        shrunk = (1 - share) * covariance + share * np.diag(np.diag(covariance)) + floor
        means.append(samples.mean(0))
        precisions.append(np.linalg.inv(shrunk))
    return np.array(means), np.array(precisions)


def _calibrate(vectors: np.ndarray, contacts: np.ndarray) -> float:
    """The threshold with the best F1 on strokes that were left out, against chance matches."""
    true, chance = [], []
    for left_out in np.array_split(np.arange(len(contacts)), FOLDS):
        table = distances(vectors, *_align(vectors, np.delete(contacts, left_out)))
        scores = window_scores(sliding_window_view(table, WINDOW, 0))
        true += [
            scores[c - BEFORE - SLACK : c - BEFORE + SLACK + 1].min() for c in contacts[left_out]
        ]
        dips = find_peaks(-scores, distance=RATE)[0]
        near = np.isin(dips + BEFORE, contacts[:, None] + np.arange(-TOLERANCE, TOLERANCE + 1))
        chance += scores[dips[~near]].tolist()
    candidates = np.sort(true)[: round(0.95 * len(true))]
    found = np.arange(1, len(candidates) + 1)
    false = np.searchsorted(np.sort(chance), candidates) / FOLDS
    return float(candidates[(2 * found / (found + false + len(true))).argmax()])
