"""Chooses each stroke's three key postures and its threshold."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import find_peaks

from streamer.vision.strokes.key_postures import (
    LAG,
    Book,
    Gaussians,
    Postures,
    bounded,
    distances,
    features,
    window_scores,
)
from streamer.vision.strokes.shapes import AFTER, BEFORE, KINDS, RATE, WINDOW
from trainers.postures.reels import Reel, join

ROUNDS, FOLDS = 4, 5
# Nine Gaussians gain nothing from more.
ENOUGH_REELS = 1500
# How far covariances move towards their diagonal, in samples' worth.
SHRINKAGE = 10
# How far they then move towards the usual posture's, which real masks need.
POOLING = 0.9
# Frames by which the middle posture may differ from the marked contact, and a spotted stroke too.
SLACK, TOLERANCE = 2, 4


def describe(shapes: np.ndarray) -> np.ndarray:
    """Each shape's features, then their change."""
    now = np.array([features(shape / np.float32(255)) for shape in shapes])
    return np.hstack([now, now - np.pad(now, ((LAG, 0), (0, 0)), constant_values=np.nan)[:-LAG]])


def fit(reels: list[Reel]) -> Book:
    film = join(reels[:: 1 + len(reels) // ENOUGH_REELS], WINDOW)
    vectors = describe(film.shapes)
    usual = _gaussians(vectors, np.arange(len(vectors))[:, None], None)
    return Book(strokes=fit_strokes(vectors, film, usual), usual=usual)


def fit_strokes(vectors: np.ndarray, film: Reel, usual: Gaussians | None) -> dict[str, Postures]:
    """Postures are measured against the `usual` one, or on their own as in the paper."""
    strokes: dict[str, Postures] = {}
    for index, kind in enumerate(KINDS):
        contacts = np.array([frame for frame, played in film.strokes if played == index])
        if len(contacts) >= FOLDS:
            postures = _align(vectors, contacts, usual)
            threshold = _calibrate(vectors, contacts, usual)
            strokes[kind] = Postures(postures.means, postures.precisions, threshold)
    return strokes


def match(table: np.ndarray, greedy: bool = False) -> tuple[float, tuple[int, int, int]]:
    """The mean distance and the frames of three postures, in order, in a cut [frame, 3] table.

    The paper is greedy: it takes each posture's best frame after the one before.
    """
    if greedy:
        first = int(table[:-2, 0].argmin())
        second = first + 1 + int(table[first + 1 : -1, 1].argmin())
    else:
        earlier = np.minimum.accumulate(table[:-2, 0])
        later = np.minimum.accumulate(table[:1:-1, 2])[::-1]
        second = 1 + int((earlier + table[1:-1, 1] + later).argmin())
        first = int(table[:second, 0].argmin())
    frames = first, second, second + 1 + int(table[second + 1 :, 2].argmin())
    return float(table[frames, range(3)].mean()), frames


def _align(vectors: np.ndarray, contacts: np.ndarray, usual: Gaussians | None) -> Gaussians:
    """Start at 20, 50 and 80% of a second round each contact, then refit and realign in turn."""
    frames = contacts[:, None] + np.rint(np.array([-0.3, 0, 0.3]) * RATE).astype(int)
    offsets = np.arange(-BEFORE, AFTER + 1)
    around = contacts[:, None] + offsets
    spans = (offsets < -SLACK, np.abs(offsets) < SLACK, offsets > SLACK)
    for _ in range(ROUNDS):
        table = _table(vectors[around.ravel()], _gaussians(vectors, frames, usual), usual)
        best = np.where(np.transpose(spans), table.reshape(*around.shape, 3), np.inf).argmin(1)
        frames = np.take_along_axis(around, best, 1)
    return _gaussians(vectors, frames, usual)


def _table(vectors: np.ndarray, postures: Gaussians, usual: Gaussians | None) -> np.ndarray:
    table = distances(vectors, postures.means, postures.precisions)
    return bounded(table - distances(vectors, usual.means, usual.precisions) if usual else table)


def _gaussians(vectors: np.ndarray, frames: np.ndarray, usual: Gaussians | None) -> Gaussians:
    means, precisions = [], []
    # Keeps a feature that never varies in training from dominating.
    floor = np.diag(1e-3 * np.nanvar(vectors[frames.ravel()], 0) + 1e-12)
    for posture in frames.T:
        samples = vectors[posture][~np.isnan(vectors[posture, -1])]
        if len(samples) < 2:  # The clips end too soon to show this posture.
            samples = vectors[~np.isnan(vectors[:, -1])]
        covariance = np.cov(samples.T)
        share = SHRINKAGE / (SHRINKAGE + len(samples))
        shrunk = (1 - share) * covariance + share * np.diag(np.diag(covariance)) + floor
        if usual:
            shrunk += POOLING * (np.linalg.inv(usual.precisions[0]) - shrunk)
        means.append(samples.mean(0).tolist())
        precisions.append(np.linalg.inv(shrunk).tolist())
    return Gaussians(means, precisions)


def _calibrate(vectors: np.ndarray, contacts: np.ndarray, usual: Gaussians | None) -> float:
    """The threshold with the best F1 on strokes that were left out, against chance matches."""
    true, chance = [], []
    for left_out in np.array_split(np.arange(len(contacts)), FOLDS):
        table = _table(vectors, _align(vectors, np.delete(contacts, left_out), usual), usual)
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
