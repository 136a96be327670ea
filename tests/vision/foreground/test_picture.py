import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streamer.messages.video import Frame
from streamer.vision.foreground import cells
from streamer.vision.foreground.picture import Picture


@given(
    st.sampled_from(["i420", "nv12", "gray", "bgr", "rgb"]),
    st.integers(16, 600),
    st.integers(16, 40),
    st.sampled_from([0, 1, 37]),
    st.integers(1, 4),
    st.tuples(st.integers(-9, 9), st.integers(-9, 9)),
)
def test_cells_are_the_frames_pixels_in_any_layout(pixels, width, height, padding, step, shift):
    random = np.random.default_rng(width)
    y, u, v = random.integers(0, 256, (3, height, width), np.uint8)
    small_u, small_v = u[::2, ::2], v[::2, ::2]
    planes = {
        "i420": [y, small_u, small_v],
        "nv12": [y, np.dstack([small_u, small_v])],
        "gray": [y],
        "bgr": [np.dstack([u, y, v])],
        "rgb": [np.dstack([v, y, u])],
    }[pixels]
    planes = [np.pad(plane.reshape(len(plane), -1), ((0, 0), (0, padding))) for plane in planes]
    frame = Frame(
        time=0,
        width=width,
        height=height,
        format=pixels,
        strides=tuple(plane.shape[1] for plane in planes),
        parts=(memoryview(b"".join(plane.tobytes() for plane in planes)),),
    )
    now = np.zeros((3, -(-height // step), -(-width // (64 * step)) * 64), np.uint8)
    cells.sample_all((Picture.of(frame), step, *shift), now)

    rows = (np.arange(now.shape[1]) * step + shift[1]).clip(0, height - 1)[:, None]
    columns = (np.arange(now.shape[2]) * step + shift[0]).clip(0, width - 1)
    np.testing.assert_array_equal(now[0], y[rows, columns])
    for ours, plane in zip(now[1:], (u, v), strict=True):
        if pixels in ("bgr", "rgb"):
            expected = ((plane.astype(int) - y + 256) // 2)[rows, columns]
        else:
            expected = 128 if pixels == "gray" else plane[rows & ~1, columns & ~1]
        np.testing.assert_array_equal(ours, expected)
