"""Pruning by fuzzy entropy: fewer categories, fewer inputs, fewer links."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from streamer.motion.skill.tam import Network, softmax

# A cut may cost this much of the unpruned network's training accuracy.
TOLERANCE = 0.01
# The share of the samples below which a category may go.
SMALL = 0.05
# The share of one class at which a category needs no more inputs.
PURE = 0.8


@njit(cache=True)
def class_masses(
    shares: np.ndarray, factors: np.ndarray, labels: np.ndarray, classes: int
) -> np.ndarray:
    """[input, category, class]: how many samples fall to each category, given one more input.

    `shares` is each sample's activations so far, and `factors` is [input, sample, category].
    """
    inputs, samples, categories = factors.shape
    masses = np.zeros((inputs, categories, classes))
    for i in range(inputs):
        for sample in range(samples):
            total = 0.0
            for j in range(categories):
                total += shares[sample, j] * factors[i, sample, j]
            for j in range(categories):
                masses[i, j, labels[sample]] += shares[sample, j] * factors[i, sample, j] / total
    return masses


def rank_inputs(matches: np.ndarray, labels: np.ndarray, classes: int) -> Iterator[int]:
    """Inputs one by one: each leaves the lowest fuzzy entropy when joined to those before it."""
    factors = np.exp(matches.transpose(2, 0, 1), order="C")
    ranking: list[int] = []
    chosen = np.zeros(matches.shape[:2])
    for _ in factors:
        masses = class_masses(softmax(chosen), factors, labels, classes) + 1e-12
        entropy = -(masses * np.log2(masses / masses.sum(axis=2, keepdims=True))).sum(axis=(1, 2))
        entropy[ranking] = np.inf
        ranking.append(int(entropy.argmin()))
        chosen += matches[..., ranking[-1]]
        yield ranking[-1]


def prune(network: Network, inputs: np.ndarray, labels: np.ndarray) -> Network:
    """A smaller copy that is about as accurate on these samples."""
    matches, classes = network.matches(inputs), network.votes.shape[1]

    def accuracy(links: np.ndarray, votes: np.ndarray, kept: np.ndarray) -> float:
        scores = softmax((matches[:, kept] * links[kept]).sum(axis=2)) @ votes[kept]
        return float((scores.argmax(axis=1) == labels).mean())

    links, votes = network.links.copy(), network.votes.copy()
    kept, says = np.arange(len(votes)), votes.argmax(axis=1)
    needed = accuracy(links, votes, kept) - TOLERANCE

    for category in np.argsort(network.support, kind="stable"):
        others = kept[kept != category]
        small = network.support[category] < SMALL * network.support.sum()
        if small and says[category] in says[others] and accuracy(links, votes, others) >= needed:
            kept = others

    links[:] = False
    ranking = []
    for best in rank_inputs(matches, labels, classes):
        ranking.append(best)
        links[:, best] = True
        if accuracy(links, votes, kept) >= needed:
            break

    unfinished = set(kept.tolist())
    for depth in range(1, len(ranking) + 1):
        shares = softmax(matches[:, kept][..., ranking[:depth]].sum(axis=2))
        masses = shares.T @ np.eye(classes)[labels]
        for category, mass in zip(kept.tolist(), masses, strict=True):
            if category in unfinished and mass[says[category]] >= PURE * mass.sum():
                cut_links, cut_votes = links.copy(), votes.copy()
                cut_links[category, ranking[depth:]] = False
                cut_votes[category] = np.eye(classes)[says[category]]
                if accuracy(cut_links, cut_votes, kept) >= needed:
                    links, votes = cut_links, cut_votes
                    unfinished.remove(category)

    pruned = network.only(kept)
    pruned.links, pruned.votes = links[kept], votes[kept]
    return pruned
