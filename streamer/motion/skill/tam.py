"""The Topographic Attentive Mapping network (Williamson 2001; Hayashi et al. 2017), reconstructed.

Each input is a bump on a map of positions. A category holds a distribution over every map, and
one over the classes. After a wrong prediction, rising vigilance suppresses the categories that
usually match well, until the right class wins or a new category is needed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit

POSITIONS = 10
EPOCHS = 3
# The paper's α and λ. A category's `support` is its count of samples, n / α.
ALPHA = 1e-7
LAMBDA = 0.33
BIAS_RATE = 0.01
VIGILANCES = np.concatenate([[0.0], np.geomspace(0.1, 100, 31)])
# The right class must score this share of the winner's.
GOOD_ENOUGH = 0.8
MAX_CATEGORIES = 64
FLOOR = 1e-30


@dataclass
class Network:
    # Each input's range in training. It stays frozen, and later values are clipped to it.
    low: np.ndarray
    high: np.ndarray
    # [category, input, position] and [category, class]; each row sums to 1.
    weights: np.ndarray
    votes: np.ndarray
    # [category, input]: the usual match, which vigilance turns against the category.
    bias: np.ndarray
    support: np.ndarray
    # [category, input]: False where pruning has cut the link.
    links: np.ndarray

    @classmethod
    def blank(cls, low: np.ndarray, high: np.ndarray, classes: int, categories: int = 0) -> Self:
        shape = (categories, len(low))
        return cls(
            low=low,
            high=np.maximum(high, low + 1e-9),
            weights=np.full((*shape, POSITIONS), 1 / POSITIONS),
            votes=np.full((categories, classes), 1 / classes),
            bias=np.zeros(shape),
            support=np.zeros(categories),
            links=np.ones(shape, bool),
        )

    @classmethod
    def fit(cls, inputs: np.ndarray, labels: np.ndarray, classes: int, seed: int = 0) -> Self:
        network = cls.blank(np.fmin.reduce(inputs), np.fmax.reduce(inputs), classes)
        network.learn(inputs, labels, shuffled(len(labels), seed))
        return network

    def learn(
        self,
        inputs: np.ndarray,
        labels: np.ndarray,
        order: np.ndarray | None = None,
        room: int = MAX_CATEGORIES,
    ) -> None:
        """Take in samples one at a time, adding categories as needed while there is `room`."""
        count = len(self.support)
        roomy = self.blank(self.low, self.high, self.votes.shape[1], max(room, count))
        for name in _PER_CATEGORY:
            getattr(roomy, name)[:count] = getattr(self, name)
        count = _learn(
            self.maps(inputs),
            labels.astype(np.int64),
            np.arange(len(labels)) if order is None else order,
            count,
            roomy.weights,
            roomy.votes,
            roomy.bias,
            roomy.support,
        )
        vars(self).update(vars(roomy.only(np.arange(count))))

    def only(self, categories: np.ndarray) -> Self:
        """A copy with just these categories."""
        kept = {name: getattr(self, name)[categories] for name in _PER_CATEGORY}
        return type(self)(low=self.low, high=self.high, **kept)

    def maps(self, inputs: np.ndarray) -> np.ndarray:
        """[sample, input, position]. A missing input is flat, and so favours no category."""
        scaled = np.clip((inputs - self.low) / (self.high - self.low), 0, 1)
        return _maps(np.ascontiguousarray(scaled, np.float64))

    def matches(self, inputs: np.ndarray) -> np.ndarray:
        """[sample, category, input]: the log of each link's match, 0 being no better than flat."""
        return _matches(self.maps(inputs), self.weights)

    def activations(self, inputs: np.ndarray) -> np.ndarray:
        """[sample, category], as logs."""
        return (self.matches(inputs) * self.links).sum(axis=2)

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        return softmax(self.activations(inputs)) @ self.votes


_PER_CATEGORY = ("weights", "votes", "bias", "support", "links")


def shuffled(count: int, seed: int = 0) -> np.ndarray:
    """An order of learning: each sample once in every epoch."""
    shuffle = np.random.default_rng(seed).permutation
    return np.concatenate([shuffle(count) for _ in range(EPOCHS)])


def softmax(logs: np.ndarray) -> np.ndarray:
    shares = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)


@njit(cache=True)
def _maps(scaled: np.ndarray) -> np.ndarray:
    maps = np.empty((len(scaled), scaled.shape[1], POSITIONS))
    for sample in range(len(scaled)):
        for i, value in enumerate(scaled[sample]):
            # Neighbouring values of a Gaussian differ by a ratio that shrinks by e at each step.
            missing = np.isnan(value)
            ratio, shrink = (1.0, 1.0) if missing else (np.exp(POSITIONS * value - 1), 1 / np.e)
            height, total = 1.0, 0.0
            for h in range(POSITIONS):
                maps[sample, i, h] = height
                height, ratio, total = height * ratio, ratio * shrink, total + height
            for h in range(POSITIONS):
                maps[sample, i, h] *= 1 / total
    return maps


@njit(cache=True)
def _overlap(bumps: np.ndarray, weights: np.ndarray, count: int, out: np.ndarray) -> None:
    for j in range(count):
        for i in range(bumps.shape[0]):
            total = FLOOR
            for h in range(POSITIONS):
                total += bumps[i, h] * weights[j, i, h]
            out[j, i] = total


@njit(cache=True)
def _matches(maps: np.ndarray, weights: np.ndarray) -> np.ndarray:
    count, inputs, _ = weights.shape
    out = np.empty((len(maps), count, inputs))
    for sample in range(len(maps)):
        _overlap(maps[sample], weights, count, out[sample])
        for j in range(count):
            for i in range(inputs):
                out[sample, j, i] = np.log(POSITIONS * out[sample, j, i])
    return out


@njit(cache=True)
def _attend(
    overlap: np.ndarray, bias: np.ndarray, vigilance: float, count: int, out: np.ndarray
) -> None:
    """Each category's activation, over the strongest's. A plain product would underflow."""
    top = -np.inf
    for j in range(count):
        logs, product = 0.0, 1.0
        for i in range(overlap.shape[1]):
            product *= overlap[j, i] / (1 + vigilance * vigilance * bias[j, i])
            if product < 1e-200:
                logs, product = logs + np.log(product), 1.0
        out[j] = logs + np.log(product)
        top = max(top, out[j])
    for j in range(count):
        out[j] = np.exp(out[j] - top)


@njit(cache=True)
def _share_credit(activation: np.ndarray, votes: np.ndarray, label: int, count: int) -> bool:
    """If the right class does well enough, turn activations into each category's share of it."""
    best = right = 0.0
    for k in range(votes.shape[1]):
        score = 0.0
        for j in range(count):
            score += activation[j] * votes[j, k]
        best = max(best, score)
        right = score if k == label else right
    if not count or right < GOOD_ENOUGH * best:
        return False
    for j in range(count):
        activation[j] *= votes[j, label] / right
    return True


@njit(cache=True)
def _learn(
    maps: np.ndarray,
    labels: np.ndarray,
    order: np.ndarray,
    count: int,
    weights: np.ndarray,
    votes: np.ndarray,
    bias: np.ndarray,
    support: np.ndarray,
) -> int:
    room, inputs, _ = weights.shape
    # How many samples the flat prior is worth: more inputs need broader tuning.
    prior = LAMBDA ** (1 / inputs) / (1 - LAMBDA ** (1 / inputs))
    overlap, credit = np.empty((room, inputs)), np.empty(room)
    for sample in order:
        bumps, label = maps[sample], labels[sample]
        _overlap(bumps, weights, min(count + 1, room), overlap)
        for vigilance in VIGILANCES:
            _attend(overlap, bias, vigilance, count, credit)
            if _share_credit(credit, votes, label, count):
                break
        else:
            if count == room:
                continue
            vigilance = 0.0
            credit[:count] = 0.0
            credit[count] = 1.0
            count += 1
        for j in range(count):
            if credit[j] < 1e-9:
                continue
            support[j] += credit[j] * (1 - ALPHA * support[j])
            rate = credit[j] / (prior + support[j])
            for i in range(inputs):
                for h in range(POSITIONS):
                    weights[j, i, h] += rate * (bumps[i, h] - weights[j, i, h])
                attended = overlap[j, i] / (1 + vigilance * vigilance * bias[j, i])
                bias[j, i] += BIAS_RATE * credit[j] * (attended - bias[j, i])
            for k in range(votes.shape[1]):
                votes[j, k] += credit[j] / (1 + support[j]) * ((k == label) - votes[j, k])
    return count
