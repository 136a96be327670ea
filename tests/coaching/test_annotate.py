import numpy as np
import pytest

from streamer.coaching.annotate import AnnotatedVideo
from streamer.errors import StreamerError
from streamer.messages.motion import Stroke
from streamer.messages.video import Frame
from streamer.messages.vision import Person, Track
from streamer.sources.video import files


def frame(time, source="a", width=641, height=361):
    pixels = memoryview(bytes([90]) * (width * height))
    return Frame(
        time=time, source=source, width=width, height=height, format="gray", parts=(pixels,)
    )


def annotate(path, messages):
    with AnnotatedVideo(path) as video:
        for message in messages:
            video.add(message)
    return list(files.read(path))


def test_a_stroke_named_late_is_captioned_at_its_contact(tmp_path):
    player = Person(side="near", x=-11, y=0, box=(300, 200, 340, 300))
    messages = []
    for number in range(30):
        time = number / 10
        messages += [frame(time), Track(time=time, source="a", frame=number, players=[player])]
    fields = {"player": "near", "side": "near", "confidence": 1.0, "sensor": "video"}
    messages.insert(42, Stroke(time=2.0, kind="serve", contact_time=1.0, **fields))
    frames = annotate(tmp_path / "a.mp4", messages)
    assert [f.time for f in frames] == pytest.approx(np.arange(30) / 10, abs=1e-3)
    captioned = [n for n, f in enumerate(frames) if f.planes()[0][180:196, 300:335].std() > 15]
    assert set(range(9, 19)) <= set(captioned) <= set(range(8, 20))
    assert frames[0].planes()[0][250, 297:303].max() > 140


def test_one_camera_is_filmed_and_later_videos_are_joined_on(tmp_path):
    together = [frame(n / 10, source) for n in range(5) for source in "ab"]
    upright = [frame(n / 10, "c", 91, 161) for n in range(3)]
    frames = annotate(tmp_path / "a.mkv", together + upright)
    assert [(f.width, f.height) for f in frames] == [(640, 360)] * 8


def test_no_video_is_an_error(tmp_path):
    with pytest.raises(StreamerError, match="no video"):
        annotate(tmp_path / "a.mp4", [])
