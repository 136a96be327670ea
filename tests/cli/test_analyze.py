import json
import os
from pathlib import Path

import pytest

from streamer.simulation import match
from tools.court import streamer
from tools.recordings import ball_only, record

GOLDEN = Path(__file__).with_name("golden.jsonl")
MATCH = "courtvision/ball_trajectory/wta_roland_garros_2020SD084_ball_trajectory.csv"
TAKE = "tennis-mocap/data/jarua_Derecha_18seg.bvh"


def lines(*arguments):
    return [json.loads(line) for line in streamer("analyze", *arguments).stdout.splitlines()]


def flat(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, item in items for name, leaf in flat(item, f"{path}.{key}").items()}


def test_the_golden_replay(tmp_path):
    """After a change that is meant to alter results: STREAMER_REFRESH=1 pytest -k golden."""
    recording = record(tmp_path / "golden.mcap", match.messages(0, 6, (960, 540)), video="raw")
    output = streamer("analyze", recording).stdout
    assert streamer("analyze", recording).stdout == output
    sampled, last = [], {}
    for line in map(json.loads, output.splitlines()):
        stream = line["topic"], line.get("head")
        steady = line["topic"] in ("track", "camera", "flight")
        if not steady or line["time"] >= last.get(stream, 0) + 0.99:
            last[stream] = line["time"]
            sampled.append({k: v for k, v in line.items() if k not in ("heatmap", "path")})
    if os.environ.get("STREAMER_REFRESH"):
        GOLDEN.write_text("".join(json.dumps(line) + "\n" for line in sampled))
    golden = [json.loads(line) for line in GOLDEN.read_text().splitlines()]
    assert {"track", "stroke", "forecast", "camera"} <= {line["topic"] for line in golden}
    # Another processor rounds differently.
    assert flat(sampled) == {
        name: pytest.approx(value, rel=0.02, abs=0.05) if type(value) in (int, float) else value
        for name, value in flat(golden).items()
    }


def test_a_match_gives_forecasts_and_aims_and_is_remembered_once(tmp_path, data):
    memory = "--memory", tmp_path / "memory.db"
    results = lines(data / MATCH, *memory)
    assert {line["source"] for line in results} == {Path(MATCH).name}
    assert len({line["head"] for line in results if line["topic"] == "camera"}) == 2
    forecasts = [line for line in results if line["topic"] == "forecast"]
    assert {line["stage"] for line in forecasts} == {"hit", "net", "bounce"}
    listed = json.loads(streamer("memory", "list", "--json", *memory).stdout)
    assert {entry["player"] for entry in listed} == {line["player"] for line in forecasts}
    assert lines(data / MATCH, *memory, "--topic", "forecast") == forecasts
    assert json.loads(streamer("memory", "list", "--json", *memory).stdout) == listed


def test_a_clip_and_a_take_together(tmp_path, data):
    clip = data / "rallies/video_input6.mp4"
    corners = json.loads((data / "rallies/labels.json").read_text())["clips"][clip.name]["corners"]
    options = "--corners", " ".join(f"{x},{y}" for x, y in corners), "--masks", tmp_path
    results = lines(clip, data / TAKE, "--together", "--player", "Player A", *options)
    tracks = [line for line in results if line["topic"] == "track"]
    assert [track["frame"] for track in tracks] == list(range(len(list(tmp_path.glob("*.png")))))
    assert {(p["side"], p["x"] > 0) for p in tracks[50]["players"]} == {
        ("near", False),
        ("far", True),
    }
    strokes = {(s["source"], s["kind"], s["player"]) for s in results if s.get("sensor") == "mocap"}
    assert strokes == {(Path(TAKE).name, "forehand", "Player A")}


def test_a_bad_file_costs_only_itself(tmp_path):
    (tmp_path / "bad.bvh").write_text("HIERARCHY\n")
    good = record(tmp_path / "good.mcap", ball_only(6))
    result = streamer("analyze", tmp_path / "bad.bvh", good, "--topic", "forecast", check=False)
    assert result.returncode == 1
    assert "bad.bvh" in result.stderr
    assert json.loads(result.stdout.splitlines()[0])["source"] == "good.mcap"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["missing.mp4"], "does not exist"),
        (["notes.docx"], "no recording, video"),
        (["notes.mcap"], "not an MCAP"),
        (["notes.docx", "--topic", "strokes"], "no topic 'strokes'"),
        (["notes.docx", "--corners", "1,2 3,4"], "far-left"),
    ],
)
def test_a_mistake_gets_one_clear_line(tmp_path, arguments, words):
    for name in ("notes.docx", "notes.mcap"):
        (tmp_path / name).write_text("Dear coach,")
    result = streamer("analyze", tmp_path / arguments[0], *arguments[1:], check=False)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (1, "", 1)
    assert words in result.stderr
