"""Scores on players who were held out of training."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, Self, TypeVar

import numpy as np

from streamer.motion.skill.features import Feature
from streamer.motion.skill.model import evidence_of
from streamer.motion.skill.tam import softmax

FOLDS = 5
# To beat chance, a model must score this far above it, and shuffled levels this seldom as well.
MARGIN = 0.1
SIGNIFICANCE = 0.05
SHUFFLES = 20_000


class Classifier(Protocol):
    def probabilities(self, inputs: np.ndarray) -> np.ndarray: ...


Fitted = TypeVar("Fitted", bound=Classifier)


@dataclass(frozen=True)
class Strokes:
    features: list[Feature]
    # [stroke, feature], each stroke's player, and each player's level.
    inputs: np.ndarray
    players: np.ndarray
    levels: np.ndarray
    classes: int

    @property
    def labels(self) -> np.ndarray:
        return self.levels[self.players]

    def of_players(self, chosen: np.ndarray) -> Self:
        rows, numbers = chosen[self.players], np.cumsum(chosen) - 1
        players = numbers[self.players[rows]]
        return replace(self, inputs=self.inputs[rows], players=players, levels=self.levels[chosen])

    def with_features(self, chosen: np.ndarray) -> Self:
        features = [self.features[column] for column in np.flatnonzero(chosen)]
        return replace(self, features=features, inputs=self.inputs[:, chosen])


def on_arrays(fit: Callable[[np.ndarray, np.ndarray, int], Fitted]) -> Callable[[Strokes], Fitted]:
    return lambda strokes: fit(strokes.inputs, strokes.labels, strokes.classes)


def held_out(strokes: Strokes, fit: Callable[[Strokes], Classifier], repeats: int) -> np.ndarray:
    """[repeat, stroke, level]: log probabilities, from models that never saw the player."""
    evidence = np.empty((repeats, len(strokes.inputs), strokes.classes))
    for repeat in range(repeats):
        folds = _folds(strokes.levels, seed=repeat)
        for fold in np.unique(folds):
            rows = folds[strokes.players] == fold
            model = fit(strokes.of_players(folds != fold))
            evidence[repeat, rows] = evidence_of(model.probabilities(strokes.inputs[rows]))
    return evidence


def by_player(strokes: Strokes, evidence: np.ndarray) -> np.ndarray:
    """[repeat, player, level]: the mean over each player's strokes."""
    members = np.eye(len(strokes.levels))[strokes.players]
    return (members / members.sum(axis=0)).T @ evidence


def balanced_accuracy(truth: np.ndarray, said: np.ndarray) -> np.ndarray:
    """The mean of each level's recall, for each row of `said`."""
    weights = 1 / (np.bincount(truth)[truth] * len(np.unique(truth)))
    return (said == truth) @ weights


def player_accuracy(strokes: Strokes, evidence: np.ndarray) -> np.ndarray:
    """For each repeat."""
    return balanced_accuracy(strokes.levels, by_player(strokes, evidence).argmax(axis=2))


def stroke_accuracy(strokes: Strokes, evidence: np.ndarray) -> float:
    return float(balanced_accuracy(strokes.labels, evidence.argmax(axis=2)).mean())


def luck(strokes: Strokes, evidence: np.ndarray) -> float:
    """How often the same answers score as well when dealt to the players at random."""
    truth = strokes.levels
    answers = np.eye(strokes.classes)[by_player(strokes, evidence).argmax(axis=2)].mean(axis=0)
    weights = 1 / np.bincount(truth)[truth]
    dealt = np.random.default_rng(0).permuted(np.tile(np.arange(len(truth)), (SHUFFLES, 1)), axis=1)
    real = answers[np.arange(len(truth)), truth] @ weights
    return round(float((answers[dealt, truth] @ weights >= real - 1e-9).mean()), 2)


def beats_chance(strokes: Strokes, evidence: np.ndarray) -> bool:
    above = player_accuracy(strokes, evidence).mean() - 1 / strokes.classes
    return bool(above >= MARGIN and luck(strokes, evidence) <= SIGNIFICANCE)


def best_temperature(strokes: Strokes, evidence: np.ndarray) -> float:
    """What makes held-out players' probabilities most honest. It never sharpens them."""
    means, everyone = by_player(strokes, evidence), np.arange(len(strokes.levels))

    def likelihood(temperature: float) -> float:
        return float(np.log(softmax(means / temperature)[:, everyone, strokes.levels]).mean())

    return round(float(max(np.geomspace(1, 10, 25), key=likelihood)), 3)


def _folds(levels: np.ndarray, seed: int) -> np.ndarray:
    """Each player's fold. Levels are dealt evenly, so no fold's absence tilts its training."""
    shuffled = np.random.default_rng(seed).permutation(len(levels))
    order = shuffled[np.argsort(levels[shuffled], kind="stable")]
    sizes = np.bincount(levels)
    folds = np.empty(len(levels), int)
    folds[order] = np.arange(len(levels)) % min(FOLDS, max(2, sizes[sizes > 0].min()))
    return folds
