import os

from streamer.messages.graphics import Graphics
from streamer.messages.tracking import Lineup, Player
from streamer.messages.vision import Calibration
from streamer.storage import state


def test_the_last_per_key_comes_back_whatever_the_key(tmp_path):
    names = ["../../up", "a/b", "a_b"]
    for time in (1, 2):
        for name in names:
            assert (
                state.save(
                    tmp_path, Calibration(time=time, camera=name, landmarks={})
                ).parent.parent
                == tmp_path
            )
    assert sorted((kept.camera, kept.time) for kept in state.load(tmp_path)) == [
        (name, 2) for name in names
    ]


def test_yesterdays_players_are_not_todays(tmp_path):
    for message in (Lineup(time=0, near=Player(name="A")), Graphics(time=0)):
        os.utime(state.save(tmp_path, message), (0, 0))
    assert state.load(tmp_path) == [Graphics(time=0)]


def test_a_damaged_file_costs_only_itself(tmp_path, caplog):
    state.save(tmp_path, Lineup(time=0)).write_text("{")
    state.save(tmp_path, Graphics(time=0))
    assert state.load(tmp_path) == [Graphics(time=0)]
    assert "lineup" in caplog.text
