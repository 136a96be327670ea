import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import RepeatedStratifiedKFold

from streamer.motion.skill.tam import Network
from trainers.skill import validation
from trainers.skill.boosting import Ensemble
from trainers.skill.compact import fit_compact, one_rule_a_level
from trainers.skill.pruning import prune, rank_inputs
from trainers.skill.validation import Strokes, held_out, on_arrays


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_bounds_on_the_classic_sets(load):
    inputs, labels = load(return_X_y=True)
    accuracies, sizes = [], []
    for train, test in RepeatedStratifiedKFold(n_repeats=4, random_state=0).split(inputs, labels):
        known = inputs[train], labels[train]
        plain = Network.fit(*known, 3)
        models = plain, prune(plain, *known), Ensemble.fit(*known, 3)
        said = [model.probabilities(inputs[test]).argmax(axis=1) for model in models]
        accuracies.append((said == labels[test]).mean(axis=1))
        sizes.append([len(plain.support), plain.links.sum(), models[1].links.sum()])
    plain, pruned, boosted = np.mean(accuracies, axis=0)
    categories, links, links_left = np.mean(sizes, axis=0)
    assert min(plain, boosted) >= 0.92
    assert categories <= 12
    assert pruned >= plain - 0.04
    assert links_left <= links / 2


def test_the_petals_rank_first_on_iris():
    inputs, labels = load_iris(return_X_y=True)
    ranking = list(rank_inputs(Network.fit(inputs, labels, 3).matches(inputs), labels, 3))
    assert set(ranking[:2]) == {2, 3}


def test_a_level_with_two_styles_gets_more_rules():
    random = np.random.default_rng(0)
    corners = np.tile([[0, 0], [1, 1], [0, 1], [1, 0]], (5, 1))
    players = np.repeat(np.arange(20), 15)
    inputs = np.hstack([corners[players], np.zeros((300, 6))]) + random.normal(0, 0.1, (300, 8))
    strokes = Strokes([], inputs, players, corners.sum(axis=1) % 2, 2)
    model = fit_compact(strokes)
    assert 4 <= len(model.network.links) <= 10
    assert model.network.links.sum(axis=1).max() <= 5
    assert (model.probabilities(inputs).argmax(axis=1) == strokes.labels).mean() > 0.95


def test_knowing_the_player_does_not_pass_for_skill():
    passed = 0
    for seed in range(20):
        random, players = np.random.default_rng(seed), np.repeat(np.arange(12), 10)
        inputs = random.normal(size=(12, 20))[players] + random.normal(0, 0.1, (120, 20))
        strokes = Strokes([], inputs, players, np.arange(12) % 2, 2)
        passed += validation.beats_chance(
            strokes, held_out(strokes, on_arrays(one_rule_a_level), 3)
        )
    assert passed <= 2
