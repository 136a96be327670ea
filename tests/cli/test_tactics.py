import json
from xml.etree import ElementTree

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from streamer.cli.tactics import command
from streamer.errors import StreamerError
from streamer.storage.memories import MemoryStore
from tests.forecast.matches import events, forecasts


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    path = tmp_path_factory.mktemp("tactics") / "memory.db"
    with MemoryStore(path) as store:
        forecasts(events(), store)
    return path


@pytest.fixture
def tactics(memory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.command()(command)
    return lambda *words: CliRunner().invoke(app, ["--memory", str(memory), *words])


def test_scores_are_drawn_side_by_side_and_nothing_is_written(tactics, memory, tmp_path):
    before = memory.read_bytes()
    study = json.loads(tactics("Player A", "--score", "0-40", "--score", "AD-40", "--json").stdout)
    first, second = (np.array(case["heatmap"]) for case in study["cases"])
    assert first.sum() == pytest.approx(1) and (first != second).any()
    distances = [shot["distance"] for shot in study["similar"]]
    assert len(distances) == 8 and distances == sorted(distances)
    assert all(shot["contact"][0] < 0 for shot in study["similar"])
    assert len(ElementTree.parse(tmp_path / "tactics.svg").findall("{*}g")) == 3
    assert memory.read_bytes() == before


def test_an_unseen_opponent_is_flagged_and_their_name_stays_text(tactics, tmp_path):
    result = tactics("Player A", "--opponent", "Player B", "--opponent", "<b>&")
    met, unseen = result.stdout.splitlines()[1:3]
    assert "not met" in unseen and "not met" not in met
    assert "v <b>&" in list(ElementTree.parse(tmp_path / "tactics.svg").getroot().itertext())


def test_the_first_strike_is_a_serve(tactics):
    hit, *_, bounce = json.loads(tactics("Player A", "--strike", "1", "--json").stdout)["incoming"]
    assert hit[2] > 2 and -6.4 < bounce[0] < 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["Nobody"], "knows 'Nobody'"),
        (["Djokovic"], "is it 'N.DJOKOVIC'?"),
        (["Player A", "--score", "20-0"], "no score"),
        (["Player A", "--score", "AD-0"], "no score"),
        (["Player A", "--shot", "12,1"], "no shot"),
        (["Player A", "--shot", "12,1 nan,1"], "leaves the court"),
        (["Player A", "--shot", "12,1 3,1"], "does not cross"),
        (["Player A", "--out", "court.gif"], "SVG"),
        (["Player A", "--memory", "absent.db"], "no memory store"),
    ],
)
def test_bad_input_names_its_cause(tactics, words, cause):
    error = tactics(*words).exception
    assert isinstance(error, StreamerError) and cause in str(error)
