import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from streamer.forecast.memories import EpisodicMemory, write_semantic
from trainers.forecast.memories import Semantic, Tree

K = 6


def twins(size):
    torch.manual_seed(0)
    tree = Tree(K).requires_grad_(False)
    return tree, EpisodicMemory(size, tuple(weight.numpy() for weight in tree.parameters()))


def rebuilt(tree, leaves, size):
    ring = np.zeros((1, 1 << (size - 1).bit_length(), 2 * K + 1), np.float32)
    for n, leaf in enumerate(leaves):
        ring[0, n % size] = [*leaf, *[0] * K, n + 1]
    return tree(torch.from_numpy(ring))[0].numpy()


@given(st.integers(2, 40), st.lists(st.integers(0, 50), max_size=6))
def test_the_runtime_tree_equals_the_trainers(size, writes):
    tree, memory = twins(size)
    leaves = np.random.default_rng(0).normal(size=(sum(writes), K)).astype(np.float32)
    for part in np.split(leaves, np.cumsum(writes, dtype=int)):
        memory.write(part)
    whole = rebuilt(tree, leaves, size)
    np.testing.assert_allclose(memory.nodes[1 : len(whole) + 1], whole, atol=1e-5)


def test_a_write_to_the_papers_tree_touches_one_leaf_and_eleven_ancestors():
    tree, memory = twins(1100)
    leaves = np.random.default_rng(0).normal(size=(2500, K)).astype(np.float32)
    for leaf in leaves:
        before = memory.nodes.copy()
        memory.write(leaf[None])
    assert (memory.nodes != before).any(1).sum() == 12
    np.testing.assert_allclose(memory.top(3), rebuilt(tree, leaves, 1100)[:7], atol=1e-5)


@torch.no_grad()
def test_the_runtime_semantic_write_equals_the_trainers():
    torch.manual_seed(0)
    semantic, recalled = Semantic(K, 5), torch.randn(20, K)
    ours, theirs = semantic.start.numpy().copy(), semantic.start[None]
    write_semantic(ours, semantic.writer(recalled).numpy())
    for read in recalled:
        theirs = semantic.write(theirs, read[None])
    np.testing.assert_allclose(ours, theirs[0], atol=1e-5)
