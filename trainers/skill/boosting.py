"""The boosted ensemble: for each class, three rounds of that class against the rest."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from streamer.motion.skill.tam import Network

ROUNDS = 3


@dataclass
class Ensemble:
    # For each class, its networks and their say.
    members: list[list[tuple[Network, float]]]

    @classmethod
    def fit(cls, inputs: np.ndarray, labels: np.ndarray, classes: int, seed: int = 0) -> Self:
        random = np.random.default_rng(seed)
        return cls([_boost(inputs, (labels == k).astype(int), random) for k in range(classes)])

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """The soft form of the vote, which unlike a majority can be averaged over strokes."""
        scores = np.transpose(
            [
                np.average(
                    [network.probabilities(inputs)[:, 1] for network, _ in rounds],
                    weights=[say for _, say in rounds],
                    axis=0,
                )
                for rounds in self.members
            ]
        )
        return (scores + 1e-12) / (scores + 1e-12).sum(axis=1, keepdims=True)


def _boost(
    inputs: np.ndarray, labels: np.ndarray, random: np.random.Generator
) -> list[tuple[Network, float]]:
    count = len(labels)
    weights = np.full(count, 1 / count)
    rounds: list[tuple[Network, float]] = []
    for _ in range(ROUNDS):
        drawn = random.choice(count, count, p=weights) if rounds else np.arange(count)
        network = Network.fit(inputs[drawn], labels[drawn], 2, int(random.integers(2**31)))
        wrong = network.probabilities(inputs).argmax(axis=1) != labels
        error = weights[wrong].sum()
        if rounds and error >= 0.5:
            weights = np.full(count, 1 / count)
            continue
        error = min(max(error, 0.5 / count), 0.499)
        say = 0.5 * np.log((1 - error) / error)
        rounds.append((network, float(say)))
        weights = weights * np.exp(np.where(wrong, say, -say))
        weights /= weights.sum()
    return rounds
