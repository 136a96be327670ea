import json
import shutil

import numpy as np
import pytest

from streamer.errors import StreamerError
from streamer.inference import SHIPPED, read_card
from streamer.messages.motion import Stroke
from streamer.motion.processor import Motion
from streamer.motion.settings import MotionSettings
from tools.evaluate import strokes as evaluation
from trainers.strokes import validation
from trainers.strokes.command import command
from trainers.strokes.data import load_drills, player_folds
from trainers.strokes.scoring import Result, event_f1, scores, spot

PLAYERS = ("jarua", "jpcardona", "mrios")


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    """Three players' forehands, backhands and serves, laid out as a user's own."""
    folder = tmp_path_factory.mktemp("takes")
    for word, kind in (("Derecha", "Forehand"), ("Reves", "backhand"), ("Servicio", "serve")):
        (folder / kind).mkdir()
        for player in PLAYERS:
            take = next((data / "tennis-mocap/data").glob(f"{player}_{word}*.bvh"))
            shutil.copy(take, folder / kind / f"{player}-again_1.bvh")
    return folder


@pytest.fixture(scope="module")
def drills(folder):
    return load_drills(folder)


def test_a_trained_model_spots_the_strokes_of_a_player_it_never_saw(drills):
    pairs = validation.held_out(drills, [{"mrios-again"}], MotionSettings(), steps=120)
    results = [Result(drill, spot(motion, drill.take)) for motion, drill in pairs]
    assert {result.drill.player for result in results} == {"mrios-again"}
    assert event_f1(results) > 0.85


def test_the_command_writes_a_model_that_the_worker_loads(folder, tmp_path, capsys):
    command(folder, tmp_path, variant="fuzzy", steps=10, folds=0)
    assert "The shipped model, on the 9 takes" in capsys.readouterr().out
    card = read_card(tmp_path / "strokes.onnx", "strokes")
    assert (len(card.settings["knots"]), len(card.settings["players"])) == (15, 3)
    Motion(MotionSettings(stroke_model=tmp_path / "strokes.onnx")).warm_up()


def test_players_new_to_the_shipped_model_are_scored_on_it(folder, capsys, monkeypatch):
    monkeypatch.setattr(evaluation, "IDLE_TAKES", 5)
    evaluation.command(folder, as_json=True, steps=10)
    report = json.loads(capsys.readouterr().out)
    assert report["model"].startswith("shipped, on the 3 players")
    assert report["held_out"]["event_f1"] > report["logistic_regression"]["event_f1"]


def test_the_shipped_card_lists_its_players_and_credits_its_data():
    card = read_card(SHIPPED / "strokes.onnx", "strokes")
    assert set(PLAYERS) < set(card.settings["players"])
    assert "CC BY-SA" in card.data and "THETIS" in card.data


def test_scores_count_a_wrong_kind_a_double_and_a_miss(drills):
    drill = next(drill for drill in drills if drill.kind == "serve")
    times = drill.contacts.tolist()

    def stroke(time, kind="serve"):
        return Stroke(
            time=time + 0.3,
            contact_time=time,
            kind=kind,
            player="",
            side=None,
            confidence=1,
            sensor="mocap",
        )

    strokes = [stroke(times[0], "smash"), stroke(times[1] + 0.2), *map(stroke, times[1:-1])]
    found = scores([Result(drill, strokes)])
    count = len(times)
    assert found["event_f1"] == pytest.approx((count - 2) / count, abs=1e-4)
    assert found["six_kinds"] == pytest.approx((count - 2) / (count - 1), abs=1e-4)
    assert found["recall"] == pytest.approx((count - 1) / count, abs=1e-4)


def test_folds_part_the_players(drills):
    assert sorted(len(fold) for fold in player_folds(drills, 2)) == [1, 2]
    assert set().union(*player_folds(drills, 9)) == {drill.player for drill in drills}


def test_a_take_with_two_names_is_left_out(data, tmp_path):
    for take in (data / "tennis-mocap/data").glob("jsgiraldo_*Reves.bvh"):
        shutil.copy(take, tmp_path)
    shutil.copy(data / "tennis-mocap/data/jsgiraldo_VDerecha.bvh", tmp_path)
    assert [drill.kind for drill in load_drills(tmp_path)] == ["backhand"]


def test_thetis_groups_and_hands(data, tmp_path):
    root = data / "thetis-skeletons/normal_oniFiles"
    for take in root.glob("*/fore*/p5.txt"):
        (copy := tmp_path / take.relative_to(root)).parent.mkdir(parents=True)
        shutil.copy(take, copy)
    drills = load_drills(tmp_path)
    assert {(d.player, d.hand) for d in drills} == {
        ("ONI_AMATEURS/p5", "left"),
        ("ONI_EXPERTS/p5", "right"),
    }
    assert np.median([len(drill.contacts) for drill in drills]) in (2, 2.5, 3)


def test_an_empty_folder_says_what_is_wanted(tmp_path):
    with pytest.raises(StreamerError, match="PLAYER_KIND"):
        load_drills(tmp_path)
