import csv
import re

import numpy as np
import pytest

from streamer.bus.envelope import Envelope
from streamer.cli.report import command
from streamer.errors import StreamerError
from streamer.simulation import match
from streamer.storage.memories import MemoryStore
from streamer.storage.recording.writer import RecordingWriter
from streamer.storage.settings import RecordingSettings
from tests.motion.skill.test_processor import frames, run
from tests.sources.mocap import writers
from tests.trainers.skill import practice


def sections(page):
    return re.findall("<h2>(.*?)</h2>", page.read_text(encoding="utf-8"))


def rows(table):
    with table.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_rated_takes_give_every_section_but_placement(arm_model, tmp_path):
    practice.take(tmp_path / "takes/playera_1.trc", "beginner", 50)
    practice.take(tmp_path / "takes/playera_2.trc", "elite", 51)
    practice.take(tmp_path / "takes/playerb_1.trc", "elite", 52)
    command([tmp_path / "takes"], out=tmp_path, model=arm_model)
    assert sections(tmp_path / "playera.html") == [
        "Rules met and missed",
        "Stroke timeline",
        "Forehand swing path",
        "Swing-to-swing consistency",
        "The markers that matter",
        "Trend",
    ]
    assert "Trend" not in sections(tmp_path / "playerb.html")
    assert not re.search(
        r"https?:|src=|url\(|\bnan\b", (tmp_path / "playera.html").read_text("utf-8")
    )
    strokes = rows(tmp_path / "playera.csv")
    assert [row["rating"] for row in strokes] == ["beginner"] * 6 + ["elite"] * 6
    for row in strokes:
        assert (
            float(row["forward_swing_start_s"]) < float(row["contact_s"]) < float(row["finish_s"])
        )


def test_the_trend_reads_the_memory_and_leaves_it_alone(arm_model, tmp_path):
    with MemoryStore(tmp_path / "memory.db") as store:
        run(arm_model, frames("beginner", 50, source="last week"), store, "PlayerA")
        take = practice.take(tmp_path / "today.trc", "elite", 51)
        command(
            [take], out=tmp_path, model=arm_model, player="PlayerA", memory=tmp_path / "memory.db"
        )
        assert store.matches("PlayerA") == {"last week": 6}
    assert ">last week<" in (tmp_path / "PlayerA.html").read_text("utf-8")


def test_names_stay_text(arm_model, tmp_path):
    take = practice.take(tmp_path / "@<b>.trc", "elite", 51)
    command([take], out=tmp_path / "out", model=arm_model, player="=../<script>x")
    assert "<script>" not in (tmp_path / "out/script-x.html").read_text("utf-8")
    first = rows(tmp_path / "out/script-x.csv")[0]
    assert (first["player"], first["source"]) == ("'=../<script>x", "'@<b>.trc")


def test_a_recording_gives_each_player_what_there_is_for_them(tmp_path):
    with RecordingWriter(tmp_path / "match.mcap", RecordingSettings()) as writer:
        for message in match.messages(seconds=12, size=None):
            writer.write(Envelope(message), message.time)
    command([tmp_path / "match.mcap"], out=tmp_path)
    assert sections(tmp_path / "Player-B.html") == ["Placement"]
    worn = sections(tmp_path / "Player-A.html")
    assert {"Stroke timeline", "Serve swing path", "Placement"} <= set(worn)
    assert "Rules met and missed" not in worn
    serve = rows(tmp_path / "Player-A.csv")[0]
    assert 2.2 < float(serve["contact_height_m"]) < 3.3
    assert float(serve["racket_speed_m_s"]) > float(serve["hand_speed_m_s"])


def test_a_bad_take_is_named_and_does_not_stop_its_folder(arm_model, tmp_path, caplog):
    practice.take(tmp_path / "playera_1.trc", "elite", 51)
    static = writers.trc(tmp_path, ["Wand"], np.ones((5, 1, 3)), 100)
    command([tmp_path], out=tmp_path, model=arm_model)
    assert len(rows(tmp_path / "playera.csv")) == 6
    assert "take.trc: the skill model needs" in caplog.text
    with pytest.raises(StreamerError, match=r"take\.trc: the skill model needs"):
        command([static], out=tmp_path, model=arm_model)


def test_nothing_to_report_is_an_error(tmp_path):
    with pytest.raises(StreamerError, match="no strokes"):
        command([tmp_path], out=tmp_path)
