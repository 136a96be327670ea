"""Real exports, against the values that their own tools give."""

import json

import numpy as np
import pytest

from streamer.errors import StreamerError
from streamer.sources.mocap import files
from streamer.sources.mocap.settings import MocapSettings


def test_every_export_reads_to_its_expected_values(data):
    for expected in json.loads((data / "marker-files/expected.json").read_text()):
        path = data / "marker-files" / expected["file"]
        assert files.accepts(path)
        if "MIPS" in expected["read_by"]:
            with pytest.raises(StreamerError, match="byte order"):
                files.load(path)
            continue
        found = files.describe(path)
        assert found["markers"] == expected["labels"], path
        assert (found["frames"], found["rate"]) == (expected["frames"], expected["rate"]), path
        assert 100 * found["missing_share"] == pytest.approx(expected["missing_pct"], abs=0.011)
        first = expected["first_valid"]
        take = files.load(path, MocapSettings(up="z"))
        scale = 1 if expected["units"] == "m" else 0.001
        point = take.points[first["frame"], take.names.index(first["label"])]
        assert point == pytest.approx(scale * np.array(first["xyz"]), abs=1e-5), path


@pytest.mark.parametrize(
    ("name", "up"),
    [("BMC/walk.trc", "y"), ("pyomeca/markers.trc", "z"), ("ezc3d-testFiles/Qualisys.c3d", "z")],
)
def test_the_up_axis_comes_from_the_body(data, name, up):
    assert files.load(data / "marker-files" / name).up == up


def test_two_players_become_two_subjects(data):
    path = data / "marker-files/kineticstoolkit/kinematics_tennis_serve_2players.c3d"
    first, second, *_ = files.read(path)
    assert (first.subject, second.subject) == ("Derrick", "Viktor")
    assert first.names == second.names
    assert len(first.names) == 39


def test_every_bvh_take_stands_upright_with_its_left_on_the_left(data):
    for path in (data / "tennis-mocap/data").glob("*.bvh"):
        take = files.load(path)
        at = dict(zip(take.names, take.points.transpose(1, 0, 2), strict=True))
        assert 1.2 < np.median(at["Head_End"][:, 2]) < 2.1
        forward = np.cross(at["LeftHip"] - at["RightHip"], [0, 0, 1])
        assert np.median((forward * (at["LeftAnkle_End"] - at["LeftAnkle"])).sum(axis=1)) > 0


def test_kinect_players_face_the_sensor_and_stand_on_the_floor(data):
    facing = []
    for path in data.glob("thetis-skeletons/*/*/forehandflat/*.txt"):
        take = files.load(path)
        at = dict(zip(take.names, np.nanmedian(take.points, axis=0), strict=True))
        facing.append(np.cross(at["left_hip"] - at["right_hip"], [0, 0, 1]) @ -at["torso"] > 0)
        assert abs(at["left_foot"][2]) < 0.6
    assert np.mean(facing) > 0.95
