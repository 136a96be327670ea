import contextlib
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat
from scipy.spatial.transform import Rotation

from streamer.errors import StreamerError
from streamer.motion.graph import NODES
from streamer.sources.mocap import files, isolated
from streamer.sources.mocap.settings import MocapSettings
from streamer.sources.mocap.subjects import find_subjects
from streamer.sources.mocap.take import METRES, TURNS, upright
from tests.sources.mocap import writers
from trainers.strokes.idle import idle_motion

NAMES = ["Head", "Left hip", "Knee", "Toe"]
POINTS = np.random.default_rng(0).uniform(-90, 90, (20, 4, 3)).round(3)
POINTS[..., 2] += [1700, 900, 500, 100]
POINTS[3:6, 1] = POINTS[8, 3] = np.nan
BVH = """HIERARCHY
ROOT Hips {
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Chest
  {
    OFFSET 0 100 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 10 70 0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.008333
0 0 0 0 0 0 0 0 0
5 90 -7 20 30 40 50 60 70
0 0 0 0 0 0 0 0 0
"""


def bvh(folder, *_):
    (folder / "take.bvh").write_text(BVH)
    return folder / "take.bvh"


def kinect(folder, *_):
    joints = "".join(f"{10 * n} {700 - 100 * n} 3000\n" for n in range(15))
    (folder / "p1.txt").write_text("FRAME: 0\n" + "0 0 0\n" * 15 + "FRAME: 2\n" + joints)
    return folder / "p1.txt"


def assert_same(path):
    take = files.load(path)
    assert (take.names, take.rate) == (tuple(NAMES), 120)
    np.testing.assert_allclose(take.times, np.arange(20) / 120)
    np.testing.assert_allclose(take.points, POINTS / 1000, atol=1e-6)


@pytest.mark.parametrize("write", writers.ALL)
def test_every_format_gives_the_same_take(write, tmp_path):
    assert_same(write(tmp_path, NAMES, POINTS, 120))


@pytest.mark.parametrize("times", [True, False])
def test_qualisys_titles_and_times_are_optional(times, tmp_path):
    assert_same(writers.qualisys_tsv(tmp_path, NAMES, POINTS, 120, titles=False, times=times))


@pytest.mark.parametrize("write", writers.TEXT)
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: re.sub(r"(\d)\.(\d)", r"\1,\2", re.sub("[,\t]", ";", text)),
        lambda text: "Tuesday's practice\n\n" + text.replace("\n", "\n\n"),
        lambda text: text.rstrip("\n"),
    ],
)
def test_a_spreadsheet_may_have_saved_it_again(write, resave, tmp_path):
    path = write(tmp_path, NAMES, POINTS, 120)
    path.write_bytes(resave(path.read_text()).encode())
    assert_same(path)


def test_a_bare_array_takes_its_names_from_the_settings(tmp_path):
    savemat(tmp_path / "4D_1.mat", {"serve": POINTS.transpose(1, 2, 0)})
    assert files.load(tmp_path / "4D_1.mat").names == ("M1", "M2", "M3", "M4")
    take = files.load(tmp_path / "4D_1.mat", MocapSettings(names=tuple(NAMES)))
    assert (take.names, take.rate, take.scale) == (tuple(NAMES), 180, 0.001)
    with pytest.raises(StreamerError, match="4 markers, but 1 names"):
        files.load(tmp_path / "4D_1.mat", MocapSettings(names=("Head",)))


def test_settings_override_the_file(tmp_path):
    path = writers.trc(tmp_path, NAMES, POINTS, 120)
    take = files.load(path, MocapSettings(unit="cm", up="-z", rate=60))
    np.testing.assert_allclose(take.points[..., 2], -POINTS[..., 2] / 100, rtol=1e-6)
    assert take.times[-1] == pytest.approx(19 / 60)


def test_bvh_kinematics_match_scipy(tmp_path):
    take = files.load(bvh(tmp_path))
    hips = Rotation.from_euler("ZXY", [20, 30, 40], degrees=True)
    chest = hips * Rotation.from_euler("XYZ", [50, 60, 70], degrees=True)
    x, y, z = (hips.apply([0, 100, 0]) + np.array([5, 90, -7]) + chest.apply([10, 70, 0])) / 100
    assert (take.names, take.rate) == (("Hips", "Chest", "Chest_End"), 120)
    assert take.points[1, 2] == pytest.approx([x, -z, y], abs=1e-5)
    assert not np.isnan(take.points).any()


def test_kinect_frames_keep_their_numbers_and_zeros_are_gaps(tmp_path):
    take = files.load(kinect(tmp_path))
    assert take.times.tolist() == [0, 2 / 30]
    assert np.isnan(take.points[0]).all()
    assert take.points[1, take.names.index("right_foot"), 2] == pytest.approx(0.08)


@pytest.mark.parametrize("up", TURNS)
def test_turning_upright_never_mirrors(up):
    turn = upright(np.eye(3, dtype=np.float32), 1, up)
    assert np.linalg.det(turn) == 1
    assert turn["xyz".index(up[-1]), 2] == (-1 if "-" in up else 1)


@pytest.mark.parametrize("up", TURNS)
@pytest.mark.parametrize("true_unit", ["mm", "cm", "m"])
def test_a_known_body_settles_the_up_axis_and_a_wrong_unit(up, true_unit, tmp_path):
    body = idle_motion(np.random.default_rng(0))[:20, : NODES.index("racket_handle")]
    turned = body @ upright(np.eye(3, dtype=np.float32), 1, up).T / METRES[true_unit]
    take = files.load(writers.trc(tmp_path, NODES[: body.shape[1]], turned, 100))
    assert (take.up, take.scale) == (up, METRES[true_unit])
    np.testing.assert_allclose(take.points, body, atol=1e-3)


@pytest.mark.parametrize("mark", ":_")
@pytest.mark.parametrize("people", [("A", "B"), ("Player_1", "Player_2"), ("Player_A", "B")])
def test_prefixes_tell_subjects_apart(mark, people):
    labels = tuple(f"{side}_P{n}" for side in "LR" for n in range(12))
    names = [f"{who}{mark}{label}" for who in people for label in labels]
    assert [(s.name, s.labels) for s in find_subjects(names)] == [(who, labels) for who in people]
    assert [s.name for s in find_subjects(names, people[1:])] == [people[1]]
    with pytest.raises(StreamerError, match=f"'{people[0]}'"):
        find_subjects(names, ["PlayerC"])


def test_sides_are_not_subjects_and_props_join_their_player():
    assert len(find_subjects([f"{side}_{n}" for side in "LR" for n in range(20)])) == 1
    (player,) = find_subjects([*(f"PlayerA:P{n}" for n in range(12)), "Racket:Top", "Racket:P1"])
    assert player.labels[-2:] == ("Top", "Racket:P1")


def test_a_repeated_label_fills_the_gaps_of_the_first(tmp_path):
    path = writers.trc(tmp_path, ["Head", "Hip", "Hip", "Toe"], POINTS, 120)
    message = list(files.read(path))[4]
    assert message.names == ("Head", "Hip", "Toe")
    found = np.frombuffer(message.parts[0], np.float32).reshape(3, 3)
    np.testing.assert_allclose(found, POINTS[4, [0, 2, 3]] / 1000, atol=1e-6)


def test_other_tables_are_left_to_other_readers(tmp_path):
    (tmp_path / "points.csv").write_text("frame,time,x,y\n1,0.1,2,3\n")
    assert not files.accepts(tmp_path / "points.csv")


@pytest.mark.parametrize("write", [*writers.ALL, bvh, kinect])
def test_a_file_cut_short_is_refused(write, tmp_path):
    path = write(tmp_path, NAMES, np.tile(POINTS, (5, 1, 1)), 120)
    whole = path.read_bytes()
    binary = write in (writers.c3d, writers.qualisys_mat)
    path.write_bytes(whole[: len(whole) * 4 // 5 if binary else whole.rindex(b"\n", 0, -30) + 5])
    with pytest.raises(StreamerError, match=f"{path.name}.*cut short"):
        files.load(path)


def test_too_many_markers_are_refused(tmp_path):
    path = writers.trc(tmp_path, [f"P{n}" for n in range(1025)], np.ones((1, 1025, 3)), 100)
    with pytest.raises(StreamerError, match="limit is 1024"):
        files.load(path)


def test_a_small_file_cannot_unfold_into_a_huge_take(tmp_path):
    path = writers.trc(tmp_path, [f"P{n}" for n in range(1000)], np.ones((1, 1000, 3)), 100)
    path.write_text(path.read_text() + "2\n" * 90_000)
    with pytest.raises(StreamerError, match="too short"):
        files.load(path)


def test_a_crashed_helper_is_replaced(tmp_path):
    path = writers.c3d(tmp_path, NAMES, POINTS, 120)
    isolated._helper(isolated.os.getpid()).kill()
    with pytest.raises(StreamerError, match="damaged"):
        files.load(path)
    assert_same(path)


@pytest.mark.parametrize("write", [*writers.ALL, bvh, kinect])
@settings(max_examples=30)
@given(
    edits=st.lists(
        st.tuples(st.floats(0, 0.999), st.sampled_from(b'\0\xff\n\t,"{}-9e ')), max_size=4
    )
)
def test_damage_gives_a_take_or_a_clear_error(write, edits, tmp_path_factory):
    path = write(tmp_path_factory.mktemp("take"), NAMES, POINTS[:2], 120)
    data = bytearray(path.read_bytes())
    for place, value in edits:
        data[int(place * len(data))] = value
    path.write_bytes(data)
    with contextlib.suppress(StreamerError):
        assert not np.isinf(files.load(path).points).any()
