"""The default variant: a network small enough to read.

Fuzzy entropy picks five inputs, and the network is then learnt afresh on those alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from streamer.motion.skill.tam import Network, shuffled
from trainers.skill.pruning import prune, rank_inputs
from trainers.skill.validation import Strokes, held_out, on_arrays, stroke_accuracy

MAX_CONDITIONS = 5
MAX_RULES = 10
# This share of the strokes at each end is left outside an input's range, as likely glitches.
TRIM = 0.02
# As in learning, the flat start of a category counts for this many samples.
PRIOR = 4
# More than one rule for a level must gain this much on held-out players.
WORTHWHILE = 0.05


@dataclass
class Compact:
    columns: list[int]
    network: Network

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return self.network.probabilities(inputs[:, self.columns])


def one_rule_a_level(inputs: np.ndarray, labels: np.ndarray, classes: int) -> Compact:
    columns = _best_inputs(_prototypes(inputs, labels, classes), inputs, labels)
    network = _prototypes(inputs[:, columns], labels, classes)
    network.learn(inputs[:, columns], labels, shuffled(len(labels)), room=0)
    return Compact(columns, network)


def several_rules_a_level(inputs: np.ndarray, labels: np.ndarray, classes: int) -> Compact:
    """For a level that can be played in more than one way."""
    columns = _best_inputs(Network.fit(inputs, labels, classes), inputs, labels)
    inputs = inputs[:, columns]
    network = _prototypes(inputs, labels, classes)
    network.learn(inputs, labels, shuffled(len(labels)), room=MAX_RULES)
    return Compact(columns, prune(network, inputs, labels))


def choose(strokes: Strokes) -> Callable[[np.ndarray, np.ndarray, int], Compact]:
    """The simpler of the two, unless these players, held out in turn, speak for the other."""
    if np.bincount(strokes.levels, minlength=strokes.classes).min() < 2:
        return one_rule_a_level
    simple, rich = (
        stroke_accuracy(strokes, held_out(strokes, on_arrays(fit), repeats=1))
        for fit in (one_rule_a_level, several_rules_a_level)
    )
    return several_rules_a_level if rich > simple + WORTHWHILE else one_rule_a_level


def fit_compact(strokes: Strokes) -> Compact:
    return on_arrays(choose(strokes))(strokes)


def _best_inputs(network: Network, inputs: np.ndarray, labels: np.ndarray) -> list[int]:
    ranking = rank_inputs(network.matches(inputs), labels, network.votes.shape[1])
    return list(islice(ranking, MAX_CONDITIONS))


def _prototypes(inputs: np.ndarray, labels: np.ndarray, classes: int) -> Network:
    """A category for each class, which has learnt from that class alone."""
    low, high = np.quantile(inputs, [TRIM, 1 - TRIM], axis=0)
    network = Network.blank(low, high, classes, categories=classes)
    members = np.eye(classes)[labels]
    network.support = members.sum(axis=0)
    learnt = np.tensordot(members, network.maps(inputs), (0, 0)) + PRIOR * network.weights
    network.weights = learnt / learnt.sum(axis=2, keepdims=True)
    network.votes = np.eye(classes)
    return network
