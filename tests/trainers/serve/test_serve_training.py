import numpy as np
import openpyxl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from streamer.config import Config
from streamer.errors import StreamerError
from streamer.inference import read_card
from streamer.messages.motion import Markers, Serve, ServeLabel
from streamer.motion.processor import Motion
from streamer.motion.serves import Inputs, Window, cut_window
from streamer.motion.settings import LabSettings, MotionSettings
from streamer.simulation import match
from streamer.simulation.serves import NAMES, serves
from tools.evaluate.serve import labelled
from trainers.serve.command import command
from trainers.serve.examples import arrays_of, example_of
from trainers.serve.folder import Label, read_table
from trainers.serve.networks import PRESETS, LandingNetwork, OutcomeNetwork
from trainers.serve.recording import read_recording
from trainers.serve.validation import Verdict, export
from trainers.strokes.scoring import frames, outputs_of


def save(path, serve):
    """As Bath has them: 301 frames of unnamed markers, in millimetres."""
    savemat(path, {"data": 1000 * serve.points[110:411].transpose(1, 2, 0)})


@pytest.fixture(scope="module")
def played():
    return list(serves(1, 150))


@pytest.fixture(scope="module")
def model(played, tmp_path_factory):
    folder = tmp_path_factory.mktemp("serves")
    rows = ["File;Outcome;X;Y"]
    for number, serve in enumerate(played[:120]):
        save(folder / f"take{number}.mat", serve)
        x, y = serve.landing or ("", "")
        rows.append(f"take{number};{serve.outcome.title()};{x};{y}")
    (folder / "outcomes.csv").write_text("\n".join(rows))
    command(folder, folder / "out", folds=2, simulated=True)
    return folder / "out/serve.onnx"


def answer(motion, serve, names=NAMES):
    (found,) = outputs_of(Serve, motion, frames(names, serve.times, serve.points[:, : len(names)]))
    return found


def test_the_paper_presets_have_the_papers_sizes():
    windows = torch.zeros(1, 301, 75, 3)
    for network, size, outputs in ((OutcomeNetwork, 7_352_835, 3), (LandingNetwork, 180_290, 2)):
        built = network(PRESETS["paper"], windows)
        assert sum(p.numel() for p in built.parameters() if p.requires_grad) == size
        with torch.no_grad():
            assert built(windows).shape == (1, outputs)


def test_a_trained_model_answers_new_serves_before_they_land(model, played):
    motion = Motion(MotionSettings(serve_model=model, simulated_serves=True))
    landed = [(serve, answer(motion, serve)) for serve in played[120:] if serve.landing]
    truth = np.array([serve.landing for serve, _ in landed])
    misses = np.array([found.landing for _, found in landed]) - truth
    assert np.abs(misses).mean() < 0.6 * np.abs(truth - truth.mean(axis=0)).mean()
    assert all(found.simulated and found.time < serve.end_time for serve, found in landed)


def test_a_serve_from_the_far_end_lands_at_the_near_end(model, played):
    near, far = (
        answer(
            Motion(MotionSettings(serve_model=model, simulated_serves=True, lab=lab)), played[-1]
        )
        for lab in (LabSettings(), LabSettings(heading=180))
    )
    assert (near.side, far.side) == ("near", "far")
    assert np.allclose(near.landing, np.negative(far.landing), atol=0.02)


def test_a_simulated_model_needs_consent(model):
    with pytest.raises(StreamerError, match="simulated_serves"):
        Motion(MotionSettings(serve_model=model))


def test_another_rig_is_measured_but_not_predicted(model, played):
    motion = Motion(MotionSettings(serve_model=model, simulated_serves=True))
    found = answer(motion, played[0], NAMES[:41])
    assert (found.outcome, found.landing, found.speed_of) == (None, None, "racket")


def test_baths_layout_with_labels_that_mean_nothing_is_not_trusted(played, tmp_path, capsys):
    book = openpyxl.Workbook()
    book.active.append(["Serve Number", "Result"])
    random = np.random.default_rng(0)
    for number, serve in enumerate(played[:30], 1):
        save(tmp_path / f"4D_{number}.mat", serve)
        book.active.append([number, str(random.choice(["In", "In", "Out", "Net"]))])
    book.save(tmp_path / "Data Labels.xlsx")
    command(tmp_path, tmp_path / "out", folds=2)
    assert "No model beats the baseline" in capsys.readouterr().out
    assert read_card(tmp_path / "out/serve.onnx", "serve").settings["trusted"] == []


def test_a_window_sees_nothing_past_its_cut_off(played):
    example = example_of("", NAMES, played[0].times, played[0].points)
    window = Window(frames=8, rate=40, cut_off=-0.1)
    changed = example.markers.copy()
    changed[example.peak - 4 :, :, :2] += 1
    before, after = (cut_window(m, example.peak, window)[0] for m in (example.markers, changed))
    assert np.array_equal(before, after)


def test_a_recording_is_labelled_by_the_feed_unless_the_coach_says_otherwise():
    messages = list(match.messages(seconds=8, size=None))
    shot = next(match.points()).shots[0]
    config = Config(motion=MotionSettings(lab=LabSettings()))
    (by_feed,) = read_recording(messages, config)
    assert (by_feed.server, by_feed.outcome, by_feed.hand) == ("playera", "in", "right")
    assert np.allclose(np.abs(by_feed.landing), np.abs(shot.path.bounces[0].position[:2]), atol=0.2)

    assert not read_recording([*messages, ServeLabel(time=9, outcome="let")], config)
    markers = [message for message in messages if isinstance(message, Markers)]
    assert not read_recording(markers, config)
    (by_coach,) = read_recording([*markers, ServeLabel(time=9, outcome="net")], config)
    assert (by_coach.outcome, by_coach.landing) == ("net", None)


def test_a_table_as_a_spreadsheet_saves_it(tmp_path):
    (path := tmp_path / "t.csv").write_text(
        "Serves\n\nFILE;outcome;x;y\na;IN;5,5;-1\n\nb;net;;\nc;\n"
    )
    assert list(read_table(path)) == [Label("a", "in", "", 5.5, -1.0), Label("b", "net")]


@pytest.mark.parametrize(
    ("row", "cause"), [("a,ace,,", "'ace'"), ("a,in,550,100", "metres"), ("a,in,far,1", "'far'")]
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (path := tmp_path / "t.csv").write_text(f"file,outcome,x,y\n{row}\n")
    with pytest.raises(StreamerError, match=f"line 2.*{cause}"):
        list(read_table(path))


@given(st.text(alphabet='ain,;"\n-.1e', max_size=30))
def test_any_table_reads_or_is_refused(tmp_path_factory, text):
    (path := tmp_path_factory.mktemp("table") / "t.csv").write_text(f"file,outcome,x,y\n{text}")
    try:
        assert {label.outcome for label in read_table(path)} <= {"in"}
    except StreamerError as error:
        assert "t.csv" in str(error)


def test_both_networks_run_as_onnx(played, tmp_path):
    preset = PRESETS["small"]._replace(epochs=(1, 1))
    markers, arrays = arrays_of([labelled(serve) for serve in played[:30]], preset.window)
    verdicts = {"outcome": Verdict({}, "bilstm", True), "landing": Verdict({}, "cnn", True)}
    inputs = Inputs(markers=markers, window=preset.window)
    export(arrays, preset, verdicts, inputs, tmp_path / "serve.onnx", data="", simulated=True)
    settings = MotionSettings(serve_model=tmp_path / "serve.onnx", simulated_serves=True)
    found = answer(Motion(settings), played[-1])
    assert sum(found.outcome.values()) == pytest.approx(1, abs=1e-3)
    assert np.allclose(found.landing, np.nanmean(arrays.landings, axis=0), atol=2)
