import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from streamer.motion.assembly import RATE, next_peak
from streamer.motion.graph import LEFT_WRIST, NODES, RIGHT_WRIST
from streamer.motion.takes import assemble, contact_times, resample


def markers_of(take, points):
    return resample(take.times, points, np.eye(len(take.names)))


@given(st.lists(st.floats(0.02, 0.03), min_size=3, max_size=40))
def test_irregular_frames_land_on_the_steady_clock(steps):
    times = 1000 + np.cumsum(steps)
    velocity = np.array([1.0, -2.0, 0.5])
    nodes = resample(times, 1 + (times - times[0])[:, None, None] * velocity, np.eye(1))
    assert np.allclose(nodes[:, 0], 1 + np.arange(len(nodes))[:, None] / RATE * velocity, atol=1e-5)


@given(arrays(np.float32, (30, 4, 3), elements=st.floats(width=32) | st.floats(-2, 2, width=32)))
def test_absurd_frames_never_make_an_infinite_node(points):
    assert not np.isinf(resample(np.arange(30) / 50, points, np.eye(4))).any()


def test_a_spike_is_removed_and_a_lasting_step_is_followed(rally):
    clean = markers_of(rally, rally.points)
    points = rally.points.copy()
    points[50, 3] += 0.5
    points[100:, 4] += 0.5
    mended = markers_of(rally, points)
    assert np.abs(mended[:, 3] - clean[:, 3]).max() < 0.01
    assert np.allclose(mended[110:, 4], clean[110:, 4] + 0.5, atol=0.01)


def test_a_short_gap_follows_the_trajectory_with_no_neighbour_in_view():
    times = np.arange(100) / RATE
    path = np.stack([1 + np.sin(3 * times), np.cos(3 * times), times], axis=1)[:, None]
    points = path.copy()
    points[50:54] = np.nan
    assert np.abs(resample(times[:54], points[:54], np.eye(1)) - path[:54]).max() < 0.04
    assert np.abs(resample(times, points, np.eye(1)) - path).max() < 0.01


def test_a_marker_lost_for_good_is_carried_by_its_neighbours_through_real_serves(real_serves):
    column = real_serves.names.index("RWRA")
    points = real_serves.points.copy()
    points[300:, column] = np.nan
    truth, filled = markers_of(real_serves, real_serves.points), markers_of(real_serves, points)
    errors = np.linalg.norm(filled - truth, axis=2)[600:, column]
    held = np.linalg.norm(truth[600:, column] - truth[599, column], axis=1)
    assert errors.mean() < 0.08 < 0.5 < held.mean()


def test_zeros_count_as_hidden_and_a_subject_who_leaves_is_lost(rally):
    points = rally.points.copy()
    points[200:] = 0
    nodes = assemble(rally.times, points, rally.names)
    assert np.abs(nodes[210, 0] - nodes[199, 0]).max() < 0.5
    assert np.isnan(nodes[320:]).all()


def test_peaks_are_each_wrists_fastest_moments():
    nodes = np.zeros((400, len(NODES), 3), np.float32)
    for wrist, sample, reach in (
        (RIGHT_WRIST, 100, 1),
        (RIGHT_WRIST, 120, 0.5),
        (LEFT_WRIST, 300, 1),
    ):
        nodes[:, wrist, 0] += reach * np.tanh((np.arange(400) - sample) / 4)
    assert next_peak(nodes, 0, 400, 400) == 2 * 100 + 1
    assert next_peak(nodes, 2 * 100 + 2, 400, 400) == 2 * 300
    assert next_peak(nodes, 2 * 300 + 1, 400, 400) == -1


def test_derived_contacts_of_real_serves(real_serves):
    nodes = assemble(real_serves.times, real_serves.points, real_serves.names)
    assert np.allclose(contact_times(nodes), [4.0, 7.64, 11.16, 14.9, 18.58], atol=0.06)
