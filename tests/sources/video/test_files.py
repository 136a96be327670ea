import gc
import struct
import threading
import zlib

import av
import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.sources.video import files
from tests.sources.video.clips import scene, write_video


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "clip.mp4"
    return write_video(path, [scene(n) for n in range(30)], g="10", bf="2")


def bright_corner(frame):
    luma = frame.planes()[0]
    corners = {"top-left": (4, 4), "top-right": (4, -5), "low-left": (-5, 4), "low-right": (-5, -5)}
    return max(corners, key=lambda name: luma[corners[name]])


def test_frames_are_numbered_and_timed_from_zero(clip):
    frames = list(files.read(clip))
    assert [frame.index for frame in frames] == list(range(30))
    assert [frame.time for frame in frames] == pytest.approx([n / 25 for n in range(30)])
    assert {frame.source for frame in frames} == {"clip.mp4"}
    bars = [int(frame.planes()[0][-5, 80]) for frame in frames]
    assert bars == sorted(bars)
    assert files.describe(clip).items() >= {"width": 160, "frames": 30, "rate": 25}.items()


def test_stopping_early_ends_the_decoding_thread(clip):
    frames = files.read(clip)
    next(frames)
    del frames
    gc.collect()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("decode")]


def test_a_variable_rate_keeps_its_stamps(tmp_path):
    stamps = [5000, 5033, 5100, 5116, 5600]
    path = write_video(tmp_path / "vfr.mkv", [scene(0)] * 5, stamps=stamps)
    assert [f.time for f in files.read(path)] == pytest.approx([0, 0.033, 0.1, 0.116, 0.6])


def test_time_rises_through_a_splice(tmp_path):
    part = write_video(tmp_path / "part.ts", [scene(n) for n in range(5)]).read_bytes()
    (tmp_path / "both.ts").write_bytes(part * 2)
    times = [frame.time for frame in files.read(tmp_path / "both.ts")]
    assert times == pytest.approx([n / 25 for n in range(10)])


@pytest.mark.parametrize(
    ("anticlockwise", "size", "corner"),
    [(-90, (96, 160), "top-right"), (90, (96, 160), "low-left"), (180, (160, 96), "low-right")],
)
def test_a_phone_held_any_way_gives_upright_pictures(tmp_path, anticlockwise, size, corner):
    path = write_video(tmp_path / "phone.mov", [scene(0)] * 3, rotation=anticlockwise)
    frames = list(files.read(path))
    assert [((f.width, f.height), bright_corner(f)) for f in frames] == [(size, corner)] * 3


@pytest.mark.parametrize(
    ("codec", "pixels", "size"),
    [
        ("libx265", "yuv420p10le", (160, 96)),
        ("libx264", "yuv422p10le", (160, 96)),
        ("libx264", "yuv444p", (161, 97)),
        ("libx264", "yuv420p", (3840, 2160)),
        ("mjpeg", "yuvj422p", (160, 96)),
    ],
)
def test_other_depths_and_sizes_become_i420(tmp_path, codec, pixels, size):
    path = write_video(tmp_path / "a.mkv", [scene(0, *size)] * 2, codec=codec, pixels=pixels)
    first, _ = files.read(path)
    assert (first.format, first.width, first.height) == ("i420", *size)
    assert first.planes()[0][4, 4] > 210 > 60 > first.planes()[0][40, -5]


def test_1080i_loses_its_combing(tmp_path):
    fields = np.zeros((1080, 1920, 3), np.uint8)
    fields[0::2, 100:300] = fields[1::2, 400:600] = 255
    path = write_video(tmp_path / "a.ts", [fields] * 2, flags="+ildct+ilme")
    first, _ = files.read(path)
    luma = first.planes()[0]
    assert luma.shape == (1080, 1920)
    assert luma[:, 200].min() > 200 > 50 > luma[:, 500].max()


def test_a_folder_of_images_plays_in_name_order(tmp_path):
    for number in (10, 9, 100):
        cv2.imwrite(str(tmp_path / f"100%d frame{number}.PNG"), np.full((17, 33), number, np.uint8))
    (tmp_path / "._frame1.png").write_bytes(b"a resource fork")
    (tmp_path / "notes.txt").write_text("not a picture")
    assert files.accepts(tmp_path)
    frames = list(files.read(tmp_path))
    assert [(f.index, f.planes()[0][0, 0]) for f in frames] == [(0, 9), (1, 10), (2, 100)]
    assert frames[1].time == 0.04
    assert frames[1].source == tmp_path.name


@pytest.mark.parametrize("suffix", [".bmp", ".jpg", ".png", ".tiff"])
def test_each_kind_of_image_is_read_the_right_way_up(tmp_path, suffix):
    cv2.imwrite(str(tmp_path / f"a{suffix}"), scene(0, 161, 97))
    (frame,) = files.read(tmp_path)
    assert (frame.width, frame.height, bright_corner(frame)) == (161, 97, "top-left")


@pytest.mark.parametrize("content", [b"", b"not a video\n" * 100])
def test_a_file_that_is_no_video_is_refused_by_name(tmp_path, content):
    (tmp_path / "match.mp4").write_bytes(content)
    with pytest.raises(StreamerError, match=r"match\.mp4"):
        list(files.read(tmp_path / "match.mp4"))


def test_a_small_file_that_claims_a_huge_picture_is_refused(tmp_path):
    png = bytearray(cv2.imencode(".png", scene(0))[1])
    png[16:24] = struct.pack(">II", 15000, 15000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    (tmp_path / "huge.y4m").write_bytes(b"YUV4MPEG2 W15000 H15000 F25:1\nFRAME\n" + bytes(99))
    for name in ("huge.png", "huge.y4m"):
        with pytest.raises(StreamerError, match=r"limit|each side"):
            list(files.read(tmp_path / name))


def test_decoding_goes_on_after_damage(clip, tmp_path):
    content = bytearray(clip.read_bytes())
    middle = content.index(b"moov") * 2 // 3
    content[middle : middle + 60] = b"\xff" * 60
    (tmp_path / "a.mp4").write_bytes(content)
    frames = list(files.read(tmp_path / "a.mp4"))
    assert 15 < len(frames) < 30
    assert frames[-1].time == pytest.approx(29 / 25)


@given(
    st.lists(st.tuples(st.floats(0, 0.999), st.integers(0, 255)), max_size=30), st.floats(0.5, 2)
)
def test_any_damage_gives_frames_or_a_clear_error(clip, changes, kept):
    content = bytearray(clip.read_bytes())
    for place, value in changes:
        content[int(place * len(content))] = value
    path = clip.with_name("damaged.mp4")
    path.write_bytes(content[: int(kept * len(content))])
    try:
        times = [frame.time for frame in files.read(path)]
    except StreamerError as error:
        assert "damaged.mp4" in str(error)
    else:
        assert times[0] == 0
        assert times == sorted(times)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi"])
def test_metadata_need_not_be_utf8(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}", [scene(0)] * 2, title="Caf??")
    assert b"Caf??" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Caf??", b"Caf\xe9\xff"))
    assert len(list(files.read(path))) == 2


def test_a_thumbnail_track_is_passed_over(tmp_path):
    with av.open(tmp_path / "a.mkv", "w") as container:
        sizes = [{"width": 32, "height": 32}, {"width": 160, "height": 96}]
        for stream, size in [(container.add_stream("mpeg4", **size), size) for size in sizes]:
            container.mux([*stream.encode(av.VideoFrame(**size)), *stream.encode()])
    assert files.describe(tmp_path / "a.mkv")["width"] == 160
