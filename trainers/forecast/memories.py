"""The two memories with gradients. streamer.forecast.memories is their twin for writing."""

import torch
from torch import Tensor, nn


class Tree(nn.Module):
    """The tree-LSTM cell, its 17 matrices side by side in three. Nodes are as in the runtime."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.k = k
        self.from_h = nn.Parameter(torch.randn(2 * k, 5 * k) / (2 * k) ** 0.5)
        self.from_u = nn.Parameter(torch.randn(2 * k, 3 * k) / (8 * k) ** 0.5)
        self.peephole = nn.Parameter(torch.randn(k, k) / (4 * k) ** 0.5)

    def parents(self, level: Tensor) -> Tensor:
        k = self.k
        pairs = level.unflatten(1, (-1, 2))
        h, u, newest = pairs.split([k, k, 1], -1)
        gates, output, candidate = (h.flatten(2) @ self.from_h).split([3 * k, k, k], -1)
        entry, left, right = (gates + u.flatten(2) @ self.from_u).sigmoid().chunk(3, -1)
        cell = left * u[:, :, 0] + right * u[:, :, 1] + entry * candidate.tanh()
        hidden = (output + cell @ self.peephole).sigmoid() * cell.tanh()
        merged = torch.cat([hidden, cell, newest.amax(2)], -1)
        # An empty node is all zeros, so the sum is a copy of the only child.
        return torch.where(newest.amin(2) > 0, merged, pairs.sum(2))

    def forward(self, level: Tensor) -> Tensor:
        """All the nodes above a whole level, root first."""
        levels: list[Tensor] = []
        while level.shape[1] > 1:
            level = self.parents(level)
            levels.insert(0, level)
        return torch.cat(levels, 1)


class Lstm(nn.Module):
    """One LSTM step from a blank cell, so that a read leaves nothing behind."""

    def __init__(self, inputs: int, k: int) -> None:
        super().__init__()
        self.gates = nn.Linear(inputs, 2 * k)
        self.candidate = nn.Linear(inputs, k)
        self.k = k

    def forward(self, x: Tensor) -> Tensor:
        entry, output = self.gates(x).sigmoid().split([self.k, self.k], -1)
        return output * (entry * self.candidate(x).tanh()).tanh()


class Reader(nn.Module):
    """Attention over a memory's rows, with a query made from the state and the rows' mean."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.query = Lstm(2 * k, k)

    def forward(self, state: Tensor, rows: Tensor, bias: Tensor | None = None) -> Tensor:
        query = self.query(torch.cat([state, rows.mean(1)], -1))
        scores = (rows * query.unsqueeze(1)).sum(-1)
        shares = (scores if bias is None else scores + bias).softmax(-1)
        return (rows * shares.unsqueeze(-1)).sum(1)


class Episodic(nn.Module):
    def __init__(self, k: int, leaves: int) -> None:
        super().__init__()
        self.k, self.leaves = k, leaves
        self.tree = Tree(k)
        self.reader = Reader(k)
        self.recency = nn.Parameter(torch.ones(1))

    def forward(self, state: Tensor, nodes: Tensor) -> Tensor:
        h, _, newest = nodes.split([self.k, self.k, 1], -1)
        newest = newest.squeeze(-1)
        # In a ring the newest leaf moves, so the read is told each node's age.
        youth = (newest - newest.amax(1, keepdim=True)) / self.leaves * self.recency
        return self.reader(state, h, torch.where(newest > 0, youth, -1e4))


class Semantic(nn.Module):
    def __init__(self, k: int, slots: int) -> None:
        super().__init__()
        # Identical slots would never diverge.
        self.start = nn.Parameter(torch.randn(slots, k) * 0.3)
        self.reader = Reader(k)
        self.writer = Lstm(k, k)

    def write(self, slots: Tensor, recalled: Tensor) -> Tensor:
        note = self.writer(recalled).unsqueeze(1)
        return slots + (slots * note).sum(-1, keepdim=True).softmax(1) * (note - slots)
