"""A serve's measurements, and the networks that say where it will go."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from streamer.court import Hand
from streamer.errors import StreamerError
from streamer.inference import open_session, read_card
from streamer.motion.assembly import RATE
from streamer.motion.graph import (
    LEFT_HIP,
    LEFT_WRIST,
    RACKET_HEAD,
    RIGHT_HAND,
    RIGHT_HIP,
    RIGHT_WRIST,
)
from streamer.motion.marker_sets import label_key

OUTCOMES = ("in", "out", "net")
# The top of the reach lies within this many samples of the wrist's speed peak.
REACH_SPAN = 30
# The samples before the peak that measuring and predicting may use.
HISTORY = 250


class Measures(NamedTuple):
    contact_height: float
    speed: float
    speed_of: Literal["hand", "racket"]
    toss_lead: float
    drive_lead: float


def measure(nodes: np.ndarray, peak: int) -> Measures:
    """From a right-hander's [sample, node, xyz]. The ball is taken to be met at the reach's top."""
    # fmax and fmin pass over NaN, far faster than NumPy's nan functions.
    near = slice(peak - REACH_SPAN, None)
    tip = next(n for n in (RACKET_HEAD, RIGHT_HAND, RIGHT_WRIST) if np.isfinite(nodes[peak, n, 0]))
    path = nodes[near, tip]
    top = near.start + int(np.fmax(path[:, 2], -np.inf).argmax())
    speeds = np.linalg.norm(path[2:] - path[:-2], axis=1) * RATE / 2
    before = nodes[max(top - 3 * RATE // 2, 0) : top + 1][::-1]
    toss = np.fmax(before[:, LEFT_WRIST, 2], -np.inf).argmax()
    dip = np.fmin(before[:RATE, LEFT_HIP, 2] + before[:RATE, RIGHT_HIP, 2], np.inf).argmin()
    return Measures(
        contact_height=round(float(nodes[top, tip, 2]), 3),
        speed=round(float(np.fmax.reduce(speeds, initial=0)), 2),
        speed_of="racket" if tip == RACKET_HEAD else "hand",
        toss_lead=int(toss) / RATE,
        drive_lead=int(dip) / RATE,
    )


class Window(msgspec.Struct, kw_only=True, frozen=True):
    """The frames that the networks see, ending `cut_off` seconds after the top of the reach."""

    frames: Annotated[int, Meta(ge=2, le=1000)]
    rate: Annotated[float, Meta(gt=0, le=1000)]
    cut_off: Annotated[float, Meta(ge=-1, le=1)]


class Inputs(msgspec.Struct, kw_only=True):
    """The card's settings."""

    markers: list[str]
    # For data without marker names: the rig's number of markers, which then go by their order.
    unnamed_rig: int | None = None
    window: Window
    # The servers' hands, if known. Other servers get no prediction.
    hands: list[Hand] = []
    # The outputs that beat their baseline on held-out serves. Only these are published.
    trusted: list[Literal["outcome", "landing"]] = []


def reach_top(markers: np.ndarray, peak: int) -> float:
    """The sample, with its fraction, at which any marker is highest. It needs no marker names."""
    start = max(peak - REACH_SPAN, 0)
    heights = np.nan_to_num(markers[start : peak + REACH_SPAN + 1, :, 2], nan=-100).max(axis=1)
    top = int(heights.argmax())
    if not 0 < top < len(heights) - 1:
        return start + top
    before, at, after = heights[top - 1 : top + 2].tolist()
    return start + top + (after - before) / (2 * (2 * at - before - after))


def cut_window(markers: np.ndarray, peak: int, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """[frame, marker, xyz] about the server's place, and that place as (x, y).

    `markers` is [sample, marker, xyz], served towards +x. Beyond what is known, a marker is held.
    """
    known = np.flatnonzero(np.isfinite(markers[:, :, 0]).any(axis=1))
    seconds = window.cut_off - np.arange(window.frames)[::-1] / window.rate
    samples = np.clip(reach_top(markers, peak) + seconds * RATE, known[0], known[-1])
    early = samples.astype(int)
    late = np.minimum(early + 1, known[-1])
    frames = markers[early] + (markers[late] - markers[early]) * (samples - early)[:, None, None]
    seen = frames[np.isfinite(frames[:, :, 0])]
    place = seen[:, :2].mean(axis=0) if len(seen) else np.zeros(2)
    frames[:, :, :2] -= place
    return frames.astype(np.float32), place


def facing_far_end(points: np.ndarray, from_far_end: bool) -> np.ndarray:
    """Turn [..., xy or xyz] half round the court's centre for a serve from the far end."""
    return points * (-1, -1, 1)[: points.shape[-1]] if from_far_end else points


class Prediction(NamedTuple):
    outcome: dict[str, float] | None = None
    landing: tuple[float, float] | None = None


class ServeModel:
    """One ONNX file holds both networks."""

    def __init__(self, path: Path, providers: Sequence[str] = ()) -> None:
        card = read_card(path, "serve")
        try:
            self.inputs = msgspec.convert(card.settings, Inputs)
        except msgspec.ValidationError as error:
            raise StreamerError(f"the card of {path} is damaged: {error}") from error
        self.simulated = card.simulated
        self.session = open_session(path, providers)

    def columns(self, names: Sequence[str]) -> list[int]:
        """Where the model's markers are among a rig's. Empty if the rig lacks any of them."""
        wanted = self.inputs.markers
        if len(names) == self.inputs.unnamed_rig:
            names = [f"M{column + 1}" for column in range(len(names))]
        keys = [label_key(name) for name in names]
        found = [keys.index(key) for key in map(label_key, wanted) if key in keys]
        return found if len(found) == len(wanted) else []

    def predict(self, markers: np.ndarray, peak: int, hand: Hand, from_far_end: bool) -> Prediction:
        """`markers` is [sample, marker, xyz] in the court frame."""
        inputs = self.inputs
        frames, place = cut_window(facing_far_end(markers, from_far_end), peak, inputs.window)
        if np.isnan(frames).any() or (inputs.hands and hand not in inputs.hands):
            return Prediction()
        chances, offset = self.session.run(None, {"markers": frames[None]})
        x, y = facing_far_end(place + offset[0], from_far_end).round(2).tolist()
        outcome = {name: round(float(p), 4) for name, p in zip(OUTCOMES, chances[0], strict=True)}
        return Prediction(
            outcome if "outcome" in inputs.trusted else None,
            (x, y) if "landing" in inputs.trusted else None,
        )
