import numpy as np

from streamer.messages.tracking import Lineup, Player
from streamer.motion.roster import Roster, on_court
from streamer.motion.settings import LabSettings, MotionSettings, SubjectSettings

LINEUP = Lineup(time=0, near=Player(name="Player A"), far=Player(name="Player B", hand="left"))
ORIGIN = np.zeros(3)


def identify(subject, lineup=None, **settings):
    roster = Roster(MotionSettings(**settings))
    roster.lineup = lineup or roster.lineup
    return roster.identify(subject, ORIGIN)


def test_an_unnamed_subject_goes_by_their_label_or_their_end():
    assert identify("s1") == ("s1", False, None, None)
    assert identify("", lab=LabSettings(x=-11)) == ("near", False, "near", None)


def test_the_lineup_names_whoever_stands_at_an_end():
    assert identify("s1", LINEUP, lab=LabSettings(x=11)) == ("Player B", True, "far", "left")
    assert identify("s1", LINEUP) == ("s1", False, None, None)


def test_a_name_finds_its_end_and_outranks_the_place():
    assert identify("player b", LINEUP) == ("Player B", True, "far", "left")
    assert identify("Player B", LINEUP, lab=LabSettings(x=-11)) == (
        "Player B",
        True,
        "near",
        "left",
    )


def test_a_subjects_own_settings_come_first():
    subjects = {"s1": SubjectSettings(player="Coach", side="far", hand="right")}
    assert identify("s1", LINEUP, subjects=subjects, player="X") == ("Coach", True, "far", "right")
    assert identify("s2", subjects=subjects, player="X", hand="left") == ("X", True, None, "left")


def test_the_lab_is_turned_and_then_moved():
    lab = LabSettings(x=-10, y=1, heading=90)
    assert np.allclose(on_court(np.array([2.0, 0, 1]), lab), [-10, 3, 1])
