"""The kernels beside OpenCV, on random masks."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from streamer.vision.foreground import bits, blobs, vectors
from streamer.vision.tracking.shape import hu_moments

reaches = st.integers(0, 7)


@st.composite
def masks(draw):
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows, columns = draw(st.integers(1, 60)), 64 * draw(st.integers(1, 4))
    grain, density = (
        draw(st.sampled_from([1, 3, 11])),
        draw(st.sampled_from([0.003, 0.1, 0.5, 0.97])),
    )
    coarse = random.random((rows // grain + 1, columns // grain + 1)) < density
    return coarse.repeat(grain, 0).repeat(grain, 1)[:rows, :columns].astype(np.uint8) * 255


def morph(mask, operation, across, down):
    return cv2.morphologyEx(mask, operation, np.ones((2 * down + 1, 2 * across + 1), np.uint8))


@pytest.mark.parametrize(
    ("ours", "operation"),
    [
        (bits.dilate, cv2.MORPH_DILATE),
        (bits.opened, cv2.MORPH_OPEN),
        (bits.closed, cv2.MORPH_CLOSE),
    ],
)
@given(masks(), reaches, reaches)
def test_morphology(ours, operation, mask, across, down):
    result = bits.unpack(ours(bits.pack(mask), across, down))
    np.testing.assert_array_equal(result, morph(mask, operation, across, down))


@given(masks(), st.integers(0, 99))
def test_tidying_is_its_steps(changed, seed):
    solid = changed * (np.random.default_rng(seed).random(changed.shape) < 0.3)
    body = morph(changed, cv2.MORPH_OPEN, 1, 1)
    sure = solid & morph(body, cv2.MORPH_DILATE, 2, 2)
    body = morph(sure | (body & morph(sure, cv2.MORPH_CLOSE, 7, 7)), cv2.MORPH_CLOSE, 2, 2)
    expected = body | (changed & morph(body, cv2.MORPH_DILATE, 1, 1))
    np.testing.assert_array_equal(
        bits.unpack(bits.tidy(bits.pack(changed), bits.pack(solid))), expected
    )


@given(masks())
def test_blobs(mask):
    found = blobs.measure(*blobs.label(bits.pack(mask)))[:, : blobs.AREA + 1]
    stats = cv2.connectedComponentsWithStats(mask, connectivity=8)[2][1:]
    stats[:, 2:4] += stats[:, :2]
    assert sorted(found.tolist()) == sorted(stats.tolist())


@given(masks())
def test_runs_draw_their_mask_again(mask):
    (runs, count), drawn = blobs.label(bits.pack(mask)), np.zeros_like(mask)
    blobs.draw(runs, np.ones(count, bool), 1, 0, 0, 1, drawn)
    np.testing.assert_array_equal(drawn, mask)


@given(masks().filter(np.any))
def test_hu_moments(mask):
    runs, count = blobs.label(bits.pack(mask))
    expected = cv2.HuMoments(cv2.moments(mask, True)).ravel()
    scales = max(expected[0], 1) ** np.array([1, 2, 3, 3, 6, 4, 6])
    ours = np.array(hu_moments(runs, np.ones(count, bool)))
    np.testing.assert_allclose(ours / scales, expected / scales, rtol=1e-5, atol=1e-9)


@given(*[st.integers(-20, 150)] * 4)
def test_a_box_may_reach_outside(left, top, right, bottom):
    packed, (rows, columns) = np.zeros((2, 40), np.uint64), np.ogrid[:40, :128]
    bits.fill(packed, left, top, right, bottom)
    inside = (left <= columns) & (columns < right) & (top <= rows) & (rows < bottom)
    np.testing.assert_array_equal(bits.unpack(packed) > 0, inside)


@njit
def vector_steps(one, other, noise, limit, bit):
    return vectors.differing(one, other, noise, limit), vectors.pack(one, bit)


@given(st.binary(min_size=192, max_size=192), st.integers(0, 255), st.integers(0, 7))
def test_vector_steps_are_their_plain_forms(content, limit, bit):
    one, other, noise = np.frombuffer(content, np.uint8).reshape(3, 64)
    plain = np.array(
        [cv2.absdiff(one, other).ravel() > limit + noise.astype(int) // 4, one >> bit & 1]
    )
    assert list(vector_steps(one, other, noise, limit, bit)) == bits.pack(plain)[0].tolist()
