import json
from functools import cache

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from streamer.config import Config
from streamer.errors import StreamerError
from streamer.forecast import shots as col
from streamer.forecast.features import features
from streamer.forecast.model import Model
from streamer.inference import SHIPPED, read_card
from streamer.messages.tracking import Play, RallyEnd
from streamer.sources.tracking.courtvision import dataset
from tests.forecast.matches import changed, events, forecasts, only
from trainers.forecast import export, recipes
from trainers.forecast.batches import Batches
from trainers.forecast.command import command, latest
from trainers.forecast.data import OWN, join, load, points_of, tabulate
from trainers.forecast.fitting import Fit
from trainers.forecast.gan import Discriminator
from trainers.forecast.network import Network
from trainers.forecast.training import Training

TINY = ["side=16", "width=2", "state=4", "leaves=16", "slots=3", "draws=2", "epochs=1"]


@cache
def shots():
    return join([tabulate(points_of(events(s)), OWN, None) for s in (0, 1)])


def fit(folder, recipe, **options):
    return Fit(recipe, shots(), latest(shots()), folder, **options).run()


def one_step(recipe, folder, count=32):
    """The names of the weights that moved."""
    torch.manual_seed(0)
    table = shots()[shots().answered][np.arange(count)]
    network = Network(recipe, players=2)
    judge = Discriminator(recipe) if recipe.adversarial else None
    batches = Batches(network, table, [])
    batches.remember({})
    rows = np.arange(count)[-recipe.batch :]
    training = Training(batches, rows, 1, recipe.rate, folder / "unused.pt", judge)
    assert np.isfinite(training.step(rows, np.full(len(rows), 2), np.random.default_rng(0)))
    weights = [*network.named_parameters(), *(judge.named_parameters("judge") if judge else ())]
    return network, {name for name, w in weights if w.grad is not None and w.grad.any()}


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    return folder, fit(folder, recipes.choose("live", None, ["epochs=8", "batch=32", "width=104"]))


def test_the_card_scores_a_match_that_was_held_out(live):
    _, card = live
    assert card.settings["matches"] == ["simulated-0"] and card.simulated
    assert card.settings["left_handed"] == ["Player B"]
    assert card.scores["model"]["across_at_bounce_m"] < 0.6
    assert "gain_bits" in card.scores["fixed_heat_map"]
    assert card.scores["intervals"] is None, "one match gives no interval over matches"


def test_the_processor_forecasts_as_the_trainer_does(live):
    path = live[0] / "forecast.onnx"
    network = Network(recipes.choose("live", None, ["width=104"])).eval()
    export.read_weights(network, path)
    batches = Batches(network, shots(), [])
    batches.remember({})
    first = np.flatnonzero(shots().match == "simulated-1")[:1]
    with torch.no_grad():
        heat = network(batches.inputs(first, col.rewind(shots().rows[first], 0))).heat.softmax(1)
    row = shots().rows[first[0]]
    mirrored = (row[col.FACING] < 0) != (row[col.LEFT_HANDED] == 1)
    served = np.array(forecasts(events(1), model=path)[0].heatmap)[:, :: -1 if mirrored else 1]
    np.testing.assert_allclose(served.ravel(), heat[0], rtol=0.05, atol=1e-3)


def test_feet_are_used_only_by_a_model_that_was_trained_with_them(live):
    feetless = changed(events(1), players=[])
    assert forecasts(feetless) == forecasts(events(1))
    path = live[0] / "forecast.onnx"
    assert forecasts(feetless, model=path) != forecasts(events(1), model=path)


def test_a_snapshot_holds_nothing_of_its_shots_future():
    torch.manual_seed(0)
    network, seen = Network(recipes.PRESETS["live"]), []
    chosen = np.arange(len(shots()))[:-20]
    for shift in (0, 2):
        table = shots()[np.arange(len(shots()))]
        table.rows[chosen[-1] :, col.REPLY : col.OUTCOME] += shift
        batches = Batches(network, table, [])
        batches.remember({})
        seen.append(batches.snapshots.inputs(network, chosen, features(table.rows[chosen])))
    assert all(torch.equal(seen[0][name], seen[1][name]) for name in ("nodes", "habits", "slots"))
    assert seen[0]["habits"].any()


def test_training_resumes_where_it_stopped(tmp_path, monkeypatch):
    recipe = recipes.choose("live", None, ["epochs=3", "width=8", "refresh=1"])
    whole = fit(tmp_path / "whole", recipe)
    save = Training._save

    def interrupted(self, epoch):
        save(self, epoch)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Training, "_save", interrupted)
        with pytest.raises(KeyboardInterrupt):
            fit(tmp_path / "parts", recipe)
    assert fit(tmp_path / "parts", recipe).scores == whole.scores
    with pytest.raises(StreamerError, match="other data or settings"):
        fit(tmp_path / "parts", recipes.choose("live"))


def test_fine_tuning_keeps_what_the_shipped_model_knew(tmp_path):
    shipped = Model(SHIPPED / "forecast.onnx")
    card = fit(tmp_path, recipes.choose("live", None, ["epochs=2"]), start=shipped)
    assert set(card.settings["players"]) == {*shipped.design.players, "Player A", "Player B"}
    assert "CourtVision" in card.data and "own recordings" in card.data
    assert card.scores["model"]["across_at_bounce_m"] < 0.3


def test_fine_tuning_does_not_resume_a_run_from_scratch(tmp_path):
    recipe = recipes.choose("live", None, ["epochs=1"])
    fit(tmp_path, recipe)
    with pytest.raises(StreamerError, match="other data or settings"):
        fit(tmp_path, recipe, start=Model(SHIPPED / "forecast.onnx"))


def test_a_name_is_one_player_however_it_is_spelt():
    table = shots()[np.arange(len(shots()))]
    table.player[-40:] = np.char.upper(table.player[-40:])
    assert set(table.spelt_alike(["A, Player"]).player) == {"A, Player", "Player B"}


def test_points_may_share_an_id_and_end_late():
    plays = only(Play | RallyEnd, events())
    expected = tabulate(points_of(plays), OWN, None).rows
    one_id = [replace(event, point="1") for event in plays]
    ends_last = sorted(plays, key=lambda event: isinstance(event, RallyEnd))
    for messages in (one_id, ends_last):
        np.testing.assert_array_equal(tabulate(points_of(messages), OWN, None).rows, expected)


def test_a_folders_other_files_are_left_out(tmp_path, capsys):
    rows = [f"{m.time},{m.stage},{m.x},{m.y},{m.strike}" for m in only(Play, events())]
    (tmp_path / "match.csv").write_text("\n".join(["time,mark,x,y,strike", *rows]))
    (tmp_path / "notes.txt").write_text("Windy.")
    assert load(tmp_path, Config()).answered.sum() > 20
    assert "notes.txt" in capsys.readouterr().err


def test_the_image_gan_adapts_to_each_player_and_runs_in_the_processor(tmp_path):
    card = fit(tmp_path, recipes.choose("compact", None, TINY))
    assert set(card.settings["adapted"]) == {"Player A", "Player B"}
    own = forecasts(events(1)[:60], model=tmp_path / "forecast.onnx")
    assert all(np.sum(forecast.heatmap) == pytest.approx(1) for forecast in own)
    plain = json.loads((tmp_path / "forecast.json").read_bytes())
    plain["settings"]["adapted"] = {}
    (tmp_path / "forecast.json").write_text(json.dumps(plain))
    assert forecasts(events(1)[:60], model=tmp_path / "forecast.onnx") != own


@pytest.mark.parametrize(
    ("ablation", "learning"),
    [
        ("generator", ""),
        ("gan", "judge.real"),
        ("no-memory", "judge.real judge.shot_class"),
        ("episodic-shared", "judge.real judge.shot_class episodic.tree"),
        ("episodic", "judge.real judge.shot_class episodic.tree"),
        ("shared", "judge.real judge.shot_class episodic.tree semantic.writer"),
    ],
)
def test_an_ablation_trains_its_parts_and_no_others(ablation, learning, tmp_path):
    _, moved = one_step(recipes.choose("compact", ablation, TINY), tmp_path)
    parts = ("judge.real", "judge.shot_class", "episodic.tree", "semantic.writer")
    assert [part for part in parts if any(n.startswith(part) for n in moved)] == learning.split()


def test_the_papers_sizes_train_export_and_run_in_the_processor(tmp_path):
    recipe = recipes.choose("paper", None, ["batch=2"])
    network, moved = one_step(recipe, tmp_path, count=3)
    assert 30e6 < sum(weight.numel() for weight in network.parameters()) < 37e6
    assert {"perception.join.weight", "response.layers.0.weight"} <= moved
    Fit(recipe, shots(), latest(shots()), tmp_path).export(network, "forecast", {}, {})
    made = forecasts(events()[:30], model=tmp_path / "forecast.onnx")
    assert np.sum(made[-1].heatmap) == pytest.approx(1)


@pytest.mark.parametrize(
    "changes", [["side=100"], ["epochs=0"], ["colour=red"], ["episodic=false"]]
)
def test_a_bad_recipe_names_its_cause(changes):
    with pytest.raises(StreamerError, match=changes[0].split("=")[0]):
        recipes.choose("compact", None, changes)


def test_the_command_refits_on_real_matches_and_says_whose_scores_it_shows(data, tmp_path):
    for match in dataset.matches(data)[-2:]:
        (tmp_path / match.path.name).symlink_to(match.path)
    command(tmp_path, tmp_path / "out", epochs=1, changes=["width=8"], refit=True)
    card = read_card(tmp_path / "out" / "forecast.onnx", "forecast")
    assert len(card.settings["matches"]) == 2 and "CourtVision" in card.data
    assert card.scores["same_recipe_with_a_hold_out"]["replies"] > 100
