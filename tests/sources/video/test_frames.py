import struct

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.messages.video import Frame, Jpeg
from streamer.sources.video.convert import from_av, to_av
from streamer.sources.video.jpeg import JpegDecoder
from tests.sources.video.clips import scene

SIDES = st.integers(16, 41)
JPEG = cv2.imencode(".jpg", scene(0))[1].tobytes()


@given(
    SIDES, SIDES, st.sampled_from(["i420", "nv12", "gray", "bgr"]), st.integers(0, 9), st.booleans()
)
def test_planes_are_views_of_any_layout(width, height, pixels, padding, joined):
    rows, columns = (height + 1) // 2, (width + 1) // 2
    shapes = {
        "i420": [(height, width), (rows, columns), (rows, columns)],
        "nv12": [(height, width), (rows, 2 * columns)],
        "gray": [(height, width)],
        "bgr": [(height, 3 * width)],
    }[pixels]
    random = np.random.default_rng(0)
    padded = [random.integers(0, 256, (r, c + padding), np.uint8) for r, c in shapes]
    parts = [b"".join(padded)] if joined else padded
    frame = Frame(
        time=0,
        width=width,
        height=height,
        format=pixels,
        strides=tuple(plane.shape[1] for plane in padded) if padding else (),
        parts=tuple(map(memoryview, parts)),
    )
    assert np.shares_memory(frame.planes()[0], np.frombuffer(parts[0], np.uint8))
    for version in (frame, from_av(to_av(frame), 0, "")):
        for plane, truth, (_, length) in zip(version.planes(), padded, shapes, strict=True):
            assert np.array_equal(plane, truth[:, :length])


@pytest.mark.parametrize(
    ("fields", "sizes", "cause"),
    [
        ({}, [383], "384 bytes, not 383"),
        ({}, [385], "384 bytes, not 385"),
        ({}, [256, 64, 63], "64 bytes, not 63"),
        ({}, [256, 128], "not 2"),
        ({}, [], "not 0"),
        ({"strides": (16,)}, [384], "3 strides"),
        ({"strides": (8, 8, 8)}, [384], "stride of 16"),
        ({"width": 8192, "height": 8192}, [384], "limit"),
    ],
)
def test_parts_that_do_not_fit_are_refused(fields, sizes, cause):
    parts = tuple(memoryview(bytes(size)) for size in sizes)
    with pytest.raises(ValueError, match=cause):
        Frame(time=0, parts=parts, **{"width": 16, "height": 16} | fields)


def decode(content):
    (frame,) = JpegDecoder().handle(Jpeg(time=2, source="a", index=7, parts=(memoryview(content),)))
    return frame


@pytest.mark.parametrize("sampling", [0x221111, 0x211111, 0x111111])
def test_a_jpeg_becomes_a_frame(sampling):
    picture = scene(20, 161, 97)
    content = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, sampling])[1]
    frame = decode(content.tobytes())
    assert (frame.time, frame.source, frame.index, frame.format) == (2, "a", 7, "i420")
    assert np.corrcoef(frame.planes()[0].ravel(), picture[..., 0].ravel())[0, 1] > 0.99


@pytest.mark.parametrize("side", [8000, 65000])
def test_a_small_jpeg_that_claims_a_huge_picture_is_refused(side):
    at = JPEG.index(b"\xff\xc0") + 5
    with pytest.raises(StreamerError, match="limit"):
        decode(JPEG[:at] + struct.pack(">HH", side, side) + JPEG[at + 4 :])


@pytest.mark.parametrize("content", [b"", b"hello", JPEG[:300], JPEG[:-200]])
def test_half_a_jpeg_is_refused(content):
    with pytest.raises(StreamerError, match="JPEG"):
        decode(content)


@given(st.integers(0, len(JPEG) - 1), st.binary(max_size=8))
def test_a_damaged_jpeg_gives_a_frame_or_a_clear_error(at, junk):
    try:
        frame = decode(JPEG[:at] + junk + JPEG[at + len(junk) :])
    except StreamerError:
        return
    assert frame.planes()[0].shape == (frame.height, frame.width)
