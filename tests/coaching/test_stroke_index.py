import csv

import pytest

from streamer.coaching.stroke_index import StrokeIndex, time_code
from streamer.errors import StreamerError
from streamer.messages.motion import Stroke
from streamer.messages.system import Tick


def stroke(contact, player="Player A", kind="forehand"):
    return Stroke(
        time=contact + 1,
        source="a.mp4",
        kind=kind,
        contact_time=contact,
        player=player,
        side="near",
        confidence=0.9,
        sensor="video",
    )


def write(path, *messages):
    with StrokeIndex(path) as index:
        for message in messages:
            index.add(message)
    return path.read_text(encoding="utf-8-sig")


def test_the_table_is_in_time_order_and_holds_no_formula(tmp_path):
    text = write(tmp_path / "a.CSV", stroke(3725.5, '=1+1,"é"'), Tick(time=0), stroke(2))
    rows = list(csv.DictReader(text.splitlines()))
    assert [(row["time_code"], row["seconds"], row["player"]) for row in rows] == [
        ("00:00:02.000", "2.000", "Player A"),
        ("01:02:05.500", "3725.500", '\'=1+1,"é"'),
    ]


def test_a_name_cannot_break_out_of_its_cue(tmp_path):
    text = write(tmp_path / "a.vtt", stroke(0.2, "<b>A\n\n1 --> 2", "backhand_volley"))
    assert text == (
        "WEBVTT\n\n1\n00:00:00.000 --> 00:00:00.800\n&lt;b&gt;A 1 --&gt; 2: backhand volley\n"
    )


def test_time_codes_round_up_into_the_next_minute():
    assert time_code(59.9996) == "00:01:00.000"


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(StreamerError, match=r"\.csv or a \.vtt"):
        StrokeIndex(tmp_path / "a.txt")
