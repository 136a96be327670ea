import tomllib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.motion.graph import NODES, REQUIRED
from streamer.motion.marker_sets import SHIPPED_SETS, describe, load_set, recognise
from streamer.motion.settings import MotionSettings
from streamer.sources.mocap import files

DEFAULTS = MotionSettings()
JOINTS = ("Acromion", "Epicondyle", "Styloid", "Trochanter", "Condyle", "Malleolus")
FOREIGN = ("Skull", *(f"{joint}_{side}" for joint in JOINTS for side in "LR"))


@pytest.mark.parametrize("path", sorted(SHIPPED_SETS.glob("*.toml")), ids=lambda path: path.stem)
def test_each_shipped_set_is_told_from_the_others_whatever_the_case_or_prefix(path):
    marker_set = load_set(path)
    labels = sorted({label for markers in marker_set.nodes.values() for label in markers})
    rig = recognise([f"Ann Lee:{label.upper()}" for label in labels], DEFAULTS)
    assert rig.name == marker_set.name == path.stem
    assert np.allclose(rig.weights[[NODES.index(node) for node in REQUIRED]].sum(axis=1), 1)


def test_a_collar_bone_named_shoulder_is_not_taken_for_the_shoulder():
    bones = ("Shoulder", "Arm", "ForeArm", "Hand", "UpLeg", "Leg", "Foot")
    names = ["Head", *(side + bone for side in ("Left", "Right") for bone in bones)]
    weights = recognise(names, DEFAULTS).weights
    assert names[weights[NODES.index("left_shoulder")].argmax()] == "LeftArm"


def test_the_racket_is_optional(rally):
    assert describe(rally.names, DEFAULTS) == {"marker_set": "plug-in-gait", "racket": True}
    bare = [name for name in rally.names if "Racket" not in name]
    assert describe(bare, DEFAULTS) == {"marker_set": "plug-in-gait", "racket": False}


def test_lacking_joints_are_named(rally):
    names = [name for name in rally.names if name not in ("LELB", "RANK")]
    with pytest.raises(StreamerError, match=r"plug-in-gait.*left_elbow, right_ankle"):
        recognise(names, DEFAULTS)


def test_two_people_in_one_message_are_refused(rally):
    with pytest.raises(StreamerError, match="2 people"):
        recognise([f"{who}:{name}" for who in "AB" for name in rally.names], DEFAULTS)


def test_a_draft_can_be_used_as_it_is_when_its_guesses_are_complete(tmp_path):
    (path := tmp_path / "lab.toml").write_text(describe(FOREIGN, DEFAULTS)["draft"])
    rig = recognise(FOREIGN, MotionSettings(marker_sets=(path,)))
    assert rig.name == "my-lab"
    assert FOREIGN[rig.weights[NODES.index("right_wrist")].argmax()] == "Styloid_R"


@given(st.lists(st.text(max_size=8).map(lambda text: f"head{text}"), max_size=6))
def test_any_labels_give_a_draft_that_loads(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("draft") / "lab.toml"
    path.write_text(describe(names, DEFAULTS)["draft"], encoding="utf-8")
    assert load_set(path).nodes.keys() >= set(REQUIRED)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('name = "x"\n[nodes]\nnose = ["A"]', "unknown nodes nose"),
        ('name = "x"\n[nodes]\nhead = { A = -1 }', "> 0"),
        ('version = 2\nname = "x"\n[nodes]', "version"),
        ("name = ", "lab.toml"),
    ],
)
def test_a_bad_set_names_its_fault(tmp_path, text, cause):
    (path := tmp_path / "lab.toml").write_text(text)
    with pytest.raises(StreamerError, match=cause):
        load_set(path)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("marker-files/ezc3d-testFiles/Qualisys.c3d", "anatomical"),
        ("marker-files/pyCGM/Sample_Static.c3d", "plug-in-gait"),
        ("marker-files/pyomeca/markers_analogs.c3d", None),
        ("tennis-mocap/data/jarua_Reves.bvh", "bvh"),
        ("thetis-skeletons/normal_oniFiles/ONI_EXPERTS/smash/p1.txt", "kinect"),
    ],
)
def test_real_files(data, file, name):
    assert describe(files.load(data / file).names, DEFAULTS)["marker_set"] == name


def test_a_draft_keeps_the_sides_apart():
    left, right = ["L.Knee.Medial", "lateral_knee_l", "LKNEOUTER"], ["R.Knee.Medial", "LatKneeR"]
    nodes = tomllib.loads(describe(left + right, MotionSettings())["draft"])["nodes"]
    assert (nodes["left_knee"], nodes["right_knee"]) == (left, right)
