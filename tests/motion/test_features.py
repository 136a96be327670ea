import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from streamer.motion import graph
from streamer.motion.features import active_features, graph_features, normalise, poses_at
from streamer.motion.takes import assemble

ALL = np.arange(len(graph.NODES))


@pytest.fixture(scope="module")
def poses(rally, shots):
    nodes = assemble(rally.times, rally.points, rally.names)
    return poses_at(nodes, round(100 * shots[1][0]), len(nodes), 1.0)


@given(st.floats(-180, 180), st.floats(-20, 20), st.floats(0.7, 1.4))
def test_position_heading_and_size_are_removed(poses, heading, shift, size):
    turn = Rotation.from_euler("z", heading, degrees=True).as_matrix()
    moved = (size * poses @ turn + shift).astype(np.float32)
    assert np.allclose(normalise(moved, False), normalise(poses, False), atol=1e-3)


def test_a_left_hander_and_left_handed_axes_look_the_same_as_the_original(poses):
    reflected = poses * np.array([1, -1, 1], np.float32)
    left_hander = np.ascontiguousarray(reflected[:, graph.MIRROR])
    assert np.allclose(normalise(left_hander, True), normalise(poses, False), atol=1e-5)
    assert np.allclose(normalise(reflected, False), normalise(poses, False), atol=1e-5)


@given(st.lists(st.floats(-1, 1, width=32), min_size=4, max_size=4).map(sorted))
def test_memberships_are_a_partition_even_with_equal_knots(poses, corners):
    knots = np.tile(np.array(corners, np.float32), (len(ALL), 3, 1))
    features = graph_features(normalise(poses, False), ALL, knots)
    place, low, middle, high = (features[..., start : start + 3] for start in (0, 6, 9, 12))
    assert np.allclose(low + middle + high, 1, atol=1e-5)
    assert min(low.min(), middle.min(), high.min()) >= -1e-6
    assert (low[place < corners[0] - 1e-4] == 1).all()
    assert (high[place > corners[3] + 1e-4] == 1).all()


def test_a_missing_node_is_masked_and_spoils_no_other(poses):
    lame = poses.copy()
    lame[:, graph.LEFT_ANKLE] = np.nan
    plain = np.zeros((0, 3, 4), np.float32)
    whole, masked = (graph_features(normalise(p, False), ALL, plain) for p in (poses, lame))
    assert not masked[:, graph.LEFT_ANKLE].any()
    assert np.allclose(masked[:, graph.RIGHT_WRIST], whole[:, graph.RIGHT_WRIST], atol=0.03)


def test_active_features_of_a_known_motion(poses):
    sliding = np.zeros_like(poses)
    sliding[:, graph.LEFT_ANKLE, 0], sliding[:, graph.RIGHT_ANKLE, 1] = 3, 4
    sliding[:, :, 2] = 0.1 * np.arange(len(poses))[:, None]
    means = active_features(sliding, ALL[:1])[::2]
    speed, acceleration = means[:2]
    assert (speed, acceleration) == pytest.approx((0.1, 0), abs=1e-5)
    # Each side, then one more than the cosine of the angle that faces it.
    assert means[2:8] == pytest.approx([4, 1.6, 5, 1, 3, 1.8], abs=1e-5)
