"""Labelled serves, and the arrays that the networks learn from."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from streamer.court import Hand
from streamer.errors import StreamerError
from streamer.motion.marker_sets import label_key
from streamer.motion.serves import HISTORY, OUTCOMES, Window, cut_window, facing_far_end
from streamer.motion.takes import resample
from streamer.names import spelling

log = logging.getLogger(__name__)

FEWEST_SERVES = 10
# A marker that fewer of the serves have is left out.
COMMON_SHARE = 0.9


@dataclass(kw_only=True)
class Example:
    """One serve, turned so that it is served towards +x."""

    server: str
    names: tuple[str, ...]
    # [sample, marker, xyz] at 100 Hz, and a sample near contact.
    markers: np.ndarray
    peak: int
    from_far_end: bool = False
    hand: Hand | None = None
    outcome: str | None = None
    landing: tuple[float, float] | None = None

    def label(self, outcome: str | None, x: float | None = None, y: float | None = None) -> None:
        """The landing point is in the court frame, and counts only if the ball crossed the net."""
        self.outcome, self.landing = outcome, None
        if outcome in ("in", "out") and x is not None and y is not None:
            self.landing = (-x, -y) if self.from_far_end else (x, y)


def example_of(
    server: str,
    names: Sequence[str],
    times: np.ndarray,
    points: np.ndarray,
    from_far_end: bool = False,
) -> Example:
    """The serve in a take is where its fastest marker is fastest, which needs no marker names."""
    markers = resample(times, facing_far_end(points, from_far_end), np.eye(len(names)))
    moved = np.nan_to_num(np.linalg.norm(markers[6:] - markers[:-6], axis=2))
    peak = int(moved.max(axis=1).argmax()) + 3 if len(moved) else 0
    start = max(peak - HISTORY, 0)
    return Example(
        server=spelling(server),
        names=tuple(names),
        markers=markers[start : peak + HISTORY // 2].copy(),
        peak=peak - start,
        from_far_end=from_far_end,
    )


class Arrays(NamedTuple):
    # [serve, frame, marker, xyz]
    windows: np.ndarray
    # Indices into OUTCOMES.
    outcomes: np.ndarray
    # [serve, xy]: the server's place, and the landing point or NaN.
    places: np.ndarray
    landings: np.ndarray
    servers: np.ndarray

    def pick(self, rows: np.ndarray) -> "Arrays":
        return Arrays(*(array[rows] for array in self))

    @property
    def landed(self) -> "Arrays":
        return self.pick(np.isfinite(self.landings[:, 0]))


def arrays_of(examples: list[Example], window: Window) -> tuple[list[str], Arrays]:
    """The markers that nearly every serve has, and the serves that have all of those."""
    shown = [_shown(example) for example in examples]
    counts = Counter(key for columns in shown for key in columns)
    keys = [key for key, count in counts.items() if count >= COMMON_SHARE * len(examples)]
    rows = []
    for example, columns in zip(examples, shown, strict=True):
        if keys and example.outcome and all(key in columns for key in keys):
            markers = example.markers[:, [columns[key] for key in keys]]
            frames, place = cut_window(markers, example.peak, window)
            if np.isfinite(frames).all():
                landing = example.landing or (np.nan, np.nan)
                rows.append(
                    (frames, OUTCOMES.index(example.outcome), place, landing, example.server)
                )
    if len(rows) < len(examples):
        log.warning("left out %d serves that lack markers", len(examples) - len(rows))
    if len(rows) < FEWEST_SERVES:
        raise StreamerError(f"found {len(rows)} labelled serves; training needs {FEWEST_SERVES}")
    return keys, Arrays(*map(np.array, zip(*rows, strict=True)))


def _shown(example: Example) -> dict[str, int]:
    """The column of each marker that is known at contact, in the rig's order."""
    columns: dict[str, int] = {}
    for column in np.flatnonzero(np.isfinite(example.markers[example.peak, :, 0])).tolist():
        columns.setdefault(label_key(example.names[column]), column)
    return columns
