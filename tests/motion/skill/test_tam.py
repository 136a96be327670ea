import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamer.motion.skill import tam
from streamer.motion.skill.tam import Network


def samples(seed, count, inputs, classes):
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=count)
    return random.normal(size=(count, inputs)) + labels[:, None], labels


@given(st.integers(0, 99), st.integers(1, 40), st.sampled_from([1, 4, 90, 600]), st.integers(2, 5))
def test_weights_and_votes_stay_distributions(seed, count, width, classes):
    inputs, labels = samples(seed, count, width, classes)
    network = Network.fit(inputs, labels, classes)
    np.testing.assert_allclose(network.weights.sum(axis=2), 1)
    np.testing.assert_allclose(network.votes.sum(axis=1), 1)
    np.testing.assert_allclose(network.probabilities(100 * inputs).sum(axis=1), 1)


@given(st.floats(-1, 2))
def test_a_map_is_the_normalised_bump(value):
    bump = np.exp(-0.5 * (10 * np.clip(value, 0, 1) - np.arange(1, 11) + 0.5) ** 2)
    network = Network.blank(np.zeros(2), np.ones(2), 2)
    maps = network.maps(np.array([[value, np.nan]]))[0]
    np.testing.assert_allclose(maps, [bump / bump.sum(), np.full(10, 0.1)])


def test_learning_one_sample_at_a_time_gives_the_same_network():
    inputs, labels = samples(0, 60, 5, 3)
    whole, online = (Network.blank(inputs.min(axis=0), inputs.max(axis=0), 3) for _ in range(2))
    whole.learn(inputs, labels)
    for row in range(60):
        online.learn(inputs[row : row + 1], labels[row : row + 1])
    np.testing.assert_array_equal(online.weights, whole.weights)


def test_vigilance_saves_categories(monkeypatch):
    inputs, labels = samples(1, 300, 4, 3)
    vigilant = Network.fit(inputs, labels, 3)
    monkeypatch.setattr(tam, "VIGILANCES", np.zeros(1))
    monkeypatch.setattr(tam, "_learn", tam._learn.py_func)
    careless = Network.blank(vigilant.low, vigilant.high, 3)
    careless.learn(inputs, labels)
    assert len(vigilant.support) < len(careless.support)


def test_categories_are_capped():
    inputs, _ = samples(2, 200, 3, 2)
    network = Network.blank(inputs.min(axis=0), inputs.max(axis=0), 2)
    network.learn(inputs, np.arange(200) % 2, room=3)
    assert len(network.support) == 3
