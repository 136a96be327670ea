"""Plays the matches through the runtime's own memories, and keeps snapshots to train on.

A shot reads the snapshot from before it, so batches can be drawn at random and still see nothing of
their future. The leaves and lower nodes are constants until the next replay. Gradients flow through
the tree's top levels and the last semantic write, whose weights are those of all the others.
"""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from streamer.forecast import habits
from streamer.forecast.memories import EpisodicMemory, write_semantic
from streamer.forecast.shots import Floats
from trainers.forecast.data import Shots
from trainers.forecast.memories import Episodic, Semantic
from trainers.forecast.network import Network
from trainers.forecast.recipes import Recipe

# Shots between snapshots, about four points.
_STRIDE = 16
_BATCH = 4096


@dataclass
class Snapshots:
    """Snapshot 0 is the empty memory."""

    # For each shot, the snapshots of its player, their opponent and the semantic memory.
    own: np.ndarray
    opponent: np.ndarray
    shared: np.ndarray
    # The tree's level below those that are read, and the running sums.
    levels: Tensor
    sums: Floats
    # The semantic memory before its latest write, and what that write is made from.
    slots: Tensor = field(default_factory=lambda: torch.empty(0))
    latest: Tensor = field(default_factory=lambda: torch.empty(0))
    # Each player's sums after the last match.
    careers: dict[str, Floats] = field(default_factory=dict)

    def inputs(self, network: Network, chosen: np.ndarray, table: Floats) -> dict[str, Tensor]:
        own, inputs = self.own[chosen], {}
        if network.episodic:
            inputs["nodes"] = network.episodic.tree(self.levels[own])
        if network.episodic and not network.recipe.side:
            read = habits.read_many(self.sums, own, self.opponent[chosen], table)
            inputs["habits"] = torch.from_numpy(read)
        if network.semantic:
            shared = torch.from_numpy(self.shared[chosen])
            written = network.semantic.write(self.slots[shared], self.latest[shared])
            inputs["slots"] = torch.where(
                shared[:, None, None] > 0, written, network.semantic.start
            )
        return inputs


def empty(network: Network, count: int) -> Snapshots:
    recipe, first = network.recipe, np.zeros((3, count), np.int64)
    return Snapshots(
        first[0],
        first[1],
        first[2],
        torch.zeros(1, 2**recipe.levels, 2 * recipe.state + 1),
        np.zeros((1, *habits.SHAPE), np.float32),
        torch.zeros(1, recipe.slots, recipe.state),
        torch.zeros(1, recipe.state),
    )


@torch.no_grad()
def replay(
    network: Network,
    shots: Shots,
    matches: list[np.ndarray],
    encoded: tuple[Floats, Floats, Floats],
    careers: dict[str, Floats],
) -> Snapshots:
    """`matches` holds each match's rows. `encoded` is each shot's features, state and leaf."""
    table, states, leaves = encoded
    snapshots = empty(network, len(shots))
    episodic, semantic = network.episodic, network.semantic
    if episodic:
        _replay_players(network.recipe, episodic, shots, matches, table, leaves, careers, snapshots)
    if episodic and semantic:
        _replay_semantic(episodic, semantic, shots.answered, matches, states, snapshots)
    return snapshots


def _replay_players(
    recipe: Recipe,
    episodic: Episodic,
    shots: Shots,
    matches: list[np.ndarray],
    table: Floats,
    leaves: Floats,
    careers: dict[str, Floats],
    snapshots: Snapshots,
) -> None:
    answered = shots.answered
    from_h, from_u, peephole = (p.detach().numpy() for p in episodic.tree.parameters())
    trees: dict[str, EpisodicMemory] = defaultdict(
        lambda: EpisodicMemory(recipe.leaves, (from_h, from_u, peephole))
    )
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros(habits.SHAPE, np.float32))
    for name, career in careers.items():
        sums[name][habits.CAREER] = career
    levels, totals = [snapshots.levels[0].numpy()], [snapshots.sums[0]]
    for rows in matches:
        pair = np.concatenate([shots.player[rows], shots.opponent[rows]])
        names, who = np.unique(pair, return_inverse=True)
        who, whom = who.reshape(2, -1)
        # Nothing is carried from one nameless player to the next.
        trees.pop("", None)
        sums.pop("", None)
        for name in names:
            sums[name][habits.MATCH] = 0
        first = len(levels) + np.arange(len(rows)) // _STRIDE * len(names)
        snapshots.own[rows], snapshots.opponent[rows] = first + who, first + whom
        for start in range(0, len(rows), _STRIDE):
            chunk = rows[start : start + _STRIDE]
            for n, name in enumerate(names.tolist()):
                levels.append(trees[name].nodes[2**recipe.levels : 2 << recipe.levels].copy())
                totals.append(sums[name].copy())
                played = chunk[(who[start : start + _STRIDE] == n) & answered[chunk]]
                trees[name].write(leaves[played])
                if not recipe.side:
                    both = np.ones((len(played), 2), bool)
                    habits.add(sums[name], table[played], leaves[played], both)
    snapshots.levels, snapshots.sums = torch.from_numpy(np.array(levels)), np.array(totals)
    snapshots.careers = {str(name): total[habits.CAREER] for name, total in sums.items() if name}


def _replay_semantic(
    episodic: Episodic,
    semantic: Semantic,
    answered: np.ndarray,
    matches: list[np.ndarray],
    states: Floats,
    snapshots: Snapshots,
) -> None:
    nodes = torch.cat([episodic.tree(part) for part in snapshots.levels.split(_BATCH)])
    batches = zip(
        torch.from_numpy(states).split(_BATCH),
        torch.from_numpy(snapshots.own).split(_BATCH),
        strict=True,
    )
    recalled = torch.cat([episodic(state, nodes[own]) for state, own in batches])
    notes = semantic.writer(recalled).numpy()
    start = semantic.start.detach().numpy()
    kept, latest = [start], [0]
    for rows in matches:
        slots, played, done = start.copy(), rows[answered[rows]], 0
        for first in range(_STRIDE, len(rows), _STRIDE):
            if before := int(np.searchsorted(played, rows[first])):
                write_semantic(slots, notes[played[done : before - 1]])
                done = before - 1
                snapshots.shared[rows[first : first + _STRIDE]] = len(kept)
                kept.append(slots.copy())
                latest.append(played[done])
    snapshots.slots, snapshots.latest = torch.from_numpy(np.array(kept)), recalled[latest]
