import json
import subprocess
import sys

import pytest

from streamer.errors import StreamerError
from streamer.motion.skill.model import load_model
from streamer.motion.skill.processor import SkillRater
from streamer.motion.skill.settings import SkillSettings
from tests.motion.skill.test_processor import frames, run
from tests.trainers.skill import practice
from trainers.skill import validation
from trainers.skill.command import command
from trainers.skill.compact import fit_compact
from trainers.skill.data import public_set
from trainers.skill.levels import order_levels, read_levels


def test_nine_markers_and_three_levels(arm_model):
    model = load_model(arm_model / "skill.tam")
    assert model.levels == ["beginner", "middle", "elite"]
    assert model.beats_chance
    assert len(model.importance) == 9
    card = json.loads((arm_model / "skill.json").read_bytes())
    assert card["scores"]["players"] == 9
    assert card["settings"]["rules"] == list(map(str, model.rules))


def test_it_says_when_it_does_not_beat_chance_and_then_rates_nobody(tmp_path, capsys):
    practice.club(tmp_path, plays_like=lambda _, number: list(practice.LEVELS)[number])
    command(tmp_path, out=tmp_path / "model")
    assert "does not beat chance" in capsys.readouterr().out
    assert not run(tmp_path / "model", frames("elite", 50))
    assert "chance" in SkillRater(SkillSettings(model=tmp_path / "model")).status().problem


def test_it_needs_no_training_extra():
    check = "import sys, trainers.skill.command; print({'torch', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


@pytest.fixture
def takes(tmp_path):
    for name in ("a_1.bvh", "a_2.bvh", "B/first.bvh"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    return tmp_path


def levels_in(folder, text):
    (folder / "levels.csv").write_text(text)
    return read_levels(folder, folder / "levels.csv")


@pytest.mark.parametrize(
    "text",
    [
        "file,player,level\na_1.bvh,a,elite\na_2,A,elite\nB\\first.bvh,B,beginner",
        "Our squad\n\nLevel;Player\nElite;a\n\nBEGINNER ;B\n",
    ],
)
def test_a_table_may_list_files_or_only_players(takes, text):
    assert [(take.path.stem, take.player, take.level) for take in levels_in(takes, text)] == [
        ("a_1", "a", "elite"),
        ("a_2", "a", "elite"),
        ("first", "B", "beginner"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,level\na_1,elite\na_2,beginner", "line 3: a is both elite and beginner"),
        ("file,level\na_3,elite", "no takes are named a_3"),
        ("player,level,hand\na,elite,both", "not left or right"),
        ("player,rank\na,elite", "no column level"),
    ],
)
def test_a_faulty_table_is_refused_with_the_cause(takes, text, cause):
    with pytest.raises(StreamerError, match=cause):
        levels_in(takes, text)


def test_levels_are_ranked_by_name_number_or_option():
    assert order_levels({"10", "3.5", "4"}, ()) == ["3.5", "4", "10"]
    assert order_levels({"red", "green"}, ["Red", "Green"]) == ["red", "green"]
    with pytest.raises(StreamerError, match="--levels"):
        order_levels({"red", "green"}, ())


@pytest.mark.parametrize(("name", "tells"), [("thetis-skeletons", True), ("tennis-mocap", False)])
def test_held_out_players_of_the_public_sets(data, name, tells):
    strokes = public_set(data / name, "forehand").strokes
    evidence = validation.held_out(strokes, fit_compact, repeats=3)
    assert validation.beats_chance(strokes, evidence) == tells
    assert (validation.player_accuracy(strokes, evidence).mean() >= 0.8) == tells
