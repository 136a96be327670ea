"""MSS-GAN's two memories, as they are written. The network reads them."""

import math

import numba
import numpy as np

from streamer.forecast.shots import Floats


@numba.njit(cache=True, fastmath=True)
def _accumulate(total: Floats, vector: Floats, matrix: Floats) -> None:
    for i in range(len(vector)):
        for j in range(len(total)):
            total[j] += vector[i] * matrix[i, j]


@numba.njit(cache=True, fastmath=True)
def _sigmoid(x: float) -> float:
    return 1 / (1 + math.exp(min(-x, 30.0)))


@numba.njit(cache=True, fastmath=True)
def _merge(nodes: Floats, parent: int, from_h: Floats, from_u: Floats, peephole: Floats) -> None:
    """The tree-LSTM cell. Its gates are, in order: input, left, right, output, candidate."""
    k = len(peephole)
    left, right, out = nodes[2 * parent], nodes[2 * parent + 1], nodes[parent]
    if not (left[2 * k] and right[2 * k]):
        only = left if left[2 * k] else right
        for j in range(len(out)):
            out[j] = only[j]
        return
    gates = np.zeros(5 * k, np.float32)
    for i, child in enumerate((left, right)):
        _accumulate(gates, child[:k], from_h[i * k :])
        _accumulate(gates[: 3 * k], child[k : 2 * k], from_u[i * k :])
    for j in range(k):
        kept = _sigmoid(gates[k + j]) * left[k + j] + _sigmoid(gates[2 * k + j]) * right[k + j]
        out[k + j] = kept + _sigmoid(gates[j]) * (2 * _sigmoid(2 * gates[4 * k + j]) - 1)
    _accumulate(gates[3 * k : 4 * k], out[k : 2 * k], peephole)
    for j in range(k):
        out[j] = _sigmoid(gates[3 * k + j]) * (2 * _sigmoid(2 * out[k + j]) - 1)
    out[2 * k] = max(left[2 * k], right[2 * k])


@numba.njit(cache=True)
def _write(
    nodes: Floats, leaves: Floats, written: int, size: int, cell: tuple[Floats, Floats, Floats]
) -> None:
    k, base = leaves.shape[1], len(nodes) // 2
    stale = np.empty(len(leaves), np.int64)
    for n in range(len(leaves)):
        stale[n] = base + (written + n) % size
        for j in range(k):
            nodes[stale[n], j] = leaves[n, j]
        nodes[stale[n], 2 * k] = written + n + 1
    while len(stale) and stale[0] > 1:
        for n in range(len(stale)):
            stale[n] //= 2
            if n == 0 or stale[n] != stale[n - 1]:
                _merge(nodes, stale[n], *cell)


class EpisodicMemory:
    """A ring of a player's last `size` shots, as the leaves of a binary tree-LSTM.

    Node i has children 2i and 2i + 1. It holds h, u, and the number of its newest shot (0 while it
    is empty). A write recomputes only the new leaves' ancestors.
    """

    def __init__(self, size: int, cell: tuple[Floats, Floats, Floats]) -> None:
        self.size, self.cell = size, cell
        self.written = 0
        self.nodes = np.zeros((2 << (size - 1).bit_length(), 2 * len(cell[2]) + 1), np.float32)

    def write(self, leaves: Floats) -> None:
        _write(self.nodes, leaves, self.written, self.size, self.cell)
        self.written += len(leaves)

    def top(self, levels: int) -> Floats:
        """The nodes of the top levels, root first."""
        return self.nodes[1 : 1 << levels]


@numba.njit(cache=True, fastmath=True)
def write_semantic(slots: Floats, notes: Floats) -> None:
    """Blend each note into the slots that most resemble it."""
    for note in notes:
        shares = np.zeros(len(slots), np.float32)
        _accumulate(shares, note, slots.T)
        most, total = shares.max(), 0.0
        for s in range(len(slots)):
            shares[s] = np.exp(shares[s] - most)
            total += shares[s]
        for s in range(len(slots)):
            for j in range(len(note)):
                slots[s, j] += shares[s] / total * (note[j] - slots[s, j])
