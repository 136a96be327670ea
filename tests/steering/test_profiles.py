import tomllib

import pytest

from streamer.errors import StreamerError
from streamer.steering.profiles import SHIPPED, profile_of
from streamer.steering.settings import HeadSettings


def mine(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "profiles.toml").write_text(text, encoding=encoding)
    return profile_of(HeadSettings(name="a", profile="mine", profiles=path))


@pytest.mark.parametrize("name", sorted(tomllib.loads(SHIPPED.read_text()).keys() - {"version"}))
def test_each_shipped_profiles_zoom_converts_both_ways(name):
    profile = profile_of(HeadSettings(name="a", profile=name))
    assert profile.travel(profile.magnification(37.0)) == pytest.approx(37.0)
    assert profile.magnification(100) == profile.magnifications[-1]


def test_users_add_a_profile_by_saying_how_it_differs(tmp_path):
    profile = mine(tmp_path, '[mine]\r\nlike = "brc-x400"\r\npan_sign = -1\r\n', "utf-8-sig")
    assert (profile.pan_sign, profile.field, profile.pan_speeds[-1]) == (-1, 70, 101)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no profile 'mine'"),
        ("[mine", "cannot read"),
        ("version = 2", "version 1"),
        ("field = 60", "heading"),
        ('[mine]\nlike = "other"', "not a profile"),
        ("[mine]\nfield = 60", "units_per_degree"),
        ('[mine]\nlike = "onvif"\nfeild = 60', "feild"),
        ('[mine]\nlike = "onvif"\npan_speeds = [2, 1]', "pan_speeds must be a list that rises"),
        ('[mine]\nlike = "onvif"\nfield = nan', "field"),
    ],
)
def test_a_bad_profile_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(StreamerError, match=cause):
        mine(tmp_path, text)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"simulated": True, "protocol": "visca", "host": "camera.invalid"}, "loopback"),
        ({"simulated": True}, "needs a protocol"),
        ({"role": "end"}, "subject"),
        ({"pan_limits": (10, -10)}, "lowest"),
    ],
)
def test_bad_settings_are_refused(fields, cause):
    with pytest.raises(ValueError, match=cause):
        HeadSettings(name="a", **fields)
