import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader

from streamer.bus.envelope import Envelope
from streamer.errors import StreamerError
from streamer.messages.tracking import Ball, Lineup
from streamer.messages.video import Frame
from streamer.simulation import match
from streamer.storage.recording.reader import Recording, without_later_parts
from streamer.storage.recording.writer import RecordingWriter
from streamer.storage.settings import RecordingSettings
from tools.recordings import ball_only, record


def outline(messages):
    return [(m.stream.topic, round(m.time, 4), getattr(m, "x", None)) for m in messages]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return record(tmp_path_factory.mktemp("recording") / "match.mcap", ball_only(6))


def test_it_reads_back_and_the_mcap_library_agrees(whole):
    assert outline(Recording(whole).messages()) == outline(ball_only(6))
    with whole.open("rb") as file:
        assert make_reader(file).get_summary().statistics.message_count == len(
            outline(ball_only(6))
        )


def test_parts_read_as_one_and_each_reads_alone(tmp_path):
    first = record(tmp_path / "match.mcap", ball_only(20), part_megabytes=0.02)
    parts = sorted(tmp_path.iterdir())
    assert len(parts) > 2
    assert outline(Recording(first).messages()) == outline(ball_only(20))
    assert without_later_parts(parts) == [first]
    assert any(isinstance(m, Lineup) for m in Recording(Recording(first).parts[-1]).messages())


def test_a_part_ends_with_age_too(tmp_path, monkeypatch):
    monkeypatch.setattr("streamer.storage.recording.writer.PART_FLUSHES", 4)
    assert len(Recording(record(tmp_path / "match.mcap", ball_only(6))).parts) == 2


def test_what_a_restarted_service_restored_is_read(tmp_path):
    path = tmp_path / "restart.mcap"
    with RecordingWriter(path, RecordingSettings()) as writer:
        writer.write(Envelope(Ball(time=1)), 1)
        writer.write(Envelope(Lineup(time=2), restored=True), 2)
    assert [envelope.restored for envelope in Recording(path).envelopes()] == [False, True]


def test_an_offset_begins_with_who_is_playing(whole):
    messages = list(Recording(whole).messages(offset=4.001))
    assert any(isinstance(m, Lineup) and m.time == 4.001 for m in messages)
    later = [m for m in ball_only(6) if isinstance(m, Ball) and m.time > 4.001]
    assert outline(m for m in messages if isinstance(m, Ball)) == outline(later)


@pytest.mark.parametrize("size", [(640, 360), (320, 180)])
def test_video_is_small_and_looks_the_same_from_any_offset(tmp_path, size):
    frames = [m for m in match.messages(0, 5, size, marker_rate=0) if isinstance(m, Frame)]
    path = record(tmp_path / "video.mcap", frames)
    assert path.stat().st_size < len(frames) * size[0] * size[1] / 50
    again = list(Recording(path).messages(offset=2.99))
    assert [frame.index for frame in again] == list(range(75, 125))
    assert np.abs(again[-1].planes()[0].astype(int) - frames[-1].planes()[0]).mean() < 3


def test_odd_sizes_and_a_change_of_size_are_recorded(tmp_path):
    frames = [
        Frame(time=n, width=w, height=h, format="bgr", parts=(memoryview(bytes(3 * w * h)),))
        for n, (w, h) in enumerate([(33, 17), (33, 17), (64, 48)])
    ]
    again = Recording(record(tmp_path / "odd.mcap", frames)).messages()
    assert [(frame.width, frame.height) for frame in again] == [(32, 16), (32, 16), (64, 48)]


@given(st.floats(0.3, 1))
def test_a_file_cut_anywhere_gives_its_whole_beginning(whole, share):
    cut = whole.with_name("cut.mcap")
    cut.write_bytes(whole.read_bytes()[: int(share * whole.stat().st_size)])
    read = outline(Recording(cut).messages())
    assert read == outline(Recording(whole).messages())[: len(read)]
    assert read[-1][1] > 6 * share - 1.6


@given(st.floats(0, 0.9999), st.integers(1, 255))
def test_a_damaged_byte_never_gives_wrong_messages(whole, place, flip):
    content = bytearray(whole.read_bytes())
    content[int(place * len(content))] ^= flip
    (damaged := whole.with_name("damaged.mcap")).write_bytes(content)
    with contextlib.suppress(StreamerError):
        assert set(outline(Recording(damaged).messages())) <= set(
            outline(Recording(whole).messages())
        )


def test_a_recording_is_never_replaced(whole):
    with pytest.raises(StreamerError, match="never replaced"):
        record(whole, [])
