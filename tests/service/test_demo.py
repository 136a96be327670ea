"""The demo, and the rerun of what it recorded."""

import json

import pytest

from streamer.storage.recording.reader import Recording
from tools.court import Court, streamer
from tools.recordings import record


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    files = "--memory", folder / "memory.db", "--record", folder / "demo.mcap"
    return folder, streamer("demo", "--seconds", 7, *files)


def test_it_shows_predictions_remembers_players_and_moves_the_heads(demo):
    folder, result = demo
    assert "Traceback" not in result.stderr
    assert all(word in result.stdout for word in ("/overlay", "forecast", "stroke", "p99"))
    listed = json.loads(
        streamer("memory", "list", "--json", "--memory", folder / "memory.db").stdout
    )
    assert [entry["player"] for entry in listed] == ["Player A", "Player B"]
    states = Recording(folder / "demo.mcap").messages(["head_state"])
    assert len({round(state.pan) for state in states}) > 3


def test_a_rerun_matches_until_a_setting_changes(demo):
    folder, _ = demo
    assert "forecast" in streamer("analyze", "--compare", folder / "demo.mcap").stdout
    (folder / "other.toml").write_text('[[heads]]\nname = "left"\nposition = [0, 20, 9]')
    other = streamer(
        "analyze", "--compare", folder / "demo.mcap", "--config", folder / "other.toml", check=False
    )
    assert other.returncode == 1
    assert "from steering at" in other.stdout


def test_with_raw_video_in_parts_the_tracks_repeat_too(tmp_path):
    from streamer.simulation import match

    clip = record(tmp_path / "clip.mcap", match.messages(0, 3, (640, 360), marker_rate=0))
    tables = '[recording]\non = true\nvideo = "raw"\npart_megabytes = 0.2\npath = "raw.mcap"'
    with Court(tmp_path, tables) as court:
        assert court.start().replay(clip).wait() == 0
    parts = sorted(tmp_path.glob("raw*.mcap"))
    assert len(parts) > 1
    assert " track" in streamer("analyze", "--compare", *parts).stdout
