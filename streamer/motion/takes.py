"""Whole takes as graph nodes, through the same kernels as live frames."""

from collections.abc import Sequence

import numpy as np

from streamer.court import Hand
from streamer.motion.assembly import RATE, SLOWEST_SWING, SPEED_SPAN, advance, excerpt, new_assembly
from streamer.motion.features import SWING_CONTACT, SWING_SAMPLES, face_forward
from streamer.motion.graph import WRISTS
from streamer.motion.marker_sets import recognise
from streamer.motion.settings import MotionSettings


def assemble(
    times: np.ndarray,
    points: np.ndarray,
    names: Sequence[str],
    settings: MotionSettings | None = None,
) -> np.ndarray:
    """One subject's [frame, marker, xyz] as [sample, node, xyz], at RATE from `times[0]`."""
    return resample(times, points, recognise(names, settings or MotionSettings()).weights)


def resample(times: np.ndarray, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    state = new_assembly(weights, int((times[-1] - times[0]) * RATE) + 2)
    count = 0
    for time, frame in zip((times - times[0]).tolist(), points, strict=True):
        state.frame[:] = frame
        count = advance(time, *state)
    return state.ring[:count, :, :3].copy()


def swing(nodes: np.ndarray, contact_time: float, hand: Hand) -> np.ndarray:
    """The array of a `Swing` message, from a whole take."""
    samples = round(contact_time * RATE) + SWING_SAMPLES
    return face_forward(excerpt(nodes, samples, len(nodes)), hand == "left", SWING_CONTACT)


def wrist_speed(nodes: np.ndarray, hand: Hand) -> np.ndarray:
    wrist = np.pad(nodes[:, WRISTS[hand]], ((SPEED_SPAN, SPEED_SPAN), (0, 0)), mode="edge")
    moved = np.linalg.norm(wrist[2 * SPEED_SPAN :] - wrist[: -2 * SPEED_SPAN], axis=1)
    return np.nan_to_num(moved) * RATE / (2 * SPEED_SPAN)


def contact_times(nodes: np.ndarray, hand: Hand = "right", blur: float = 0.0) -> np.ndarray:
    """Stroke times in a drill, derived as the playing wrist's main speed peaks.

    It looks at the whole take, so it serves to label data and never to spot strokes live.
    `blur` is the seconds of smoothing that a jittery rig needs.
    """
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    speed = wrist_speed(gaussian_filter1d(nodes, blur * RATE, axis=0) if blur else nodes, hand)
    peaks, _ = find_peaks(speed, height=SLOWEST_SWING, distance=1.2 * RATE)
    if not len(peaks):
        return np.zeros(0)
    typical = np.quantile(speed[peaks], 0.75)
    return peaks[speed[peaks] > 0.6 * typical] / RATE
