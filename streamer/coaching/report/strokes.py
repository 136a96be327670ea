"""What is measured of each stroke, and the spreadsheet of them."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamer.coaching.stroke_index import inert
from streamer.messages.memory import Entry
from streamer.messages.motion import StrokeKind, Swing
from streamer.motion import graph
from streamer.motion.skill.features import (
    BLUR,
    floor_of,
    points_of,
    smoothed,
    standardised,
    times_of,
)
from streamer.motion.skill.model import Rating, score_of
from streamer.motion.skill.paths import ball_frame, hand_path, leading_node, path_times

# Shares of the hand's peak speed. A phase ends at a dip below the first, or on reaching the second.
PAUSE = 0.45
STILL = 0.15
SHORTEST_PHASE = 0.15
# Seconds from contact within which the peak speed is sought.
NEAR_CONTACT = 0.12
COLUMNS = (
    *("player", "source", "kind", "hand"),
    *("backswing_start_s", "forward_swing_start_s", "contact_s", "finish_s"),
    *("hand_speed_m_s", "racket_speed_m_s", "contact_height_m", "filled_share"),
    *("rating", "score", "rule"),
)


class Measured(NamedTuple):
    hand: str
    # Seconds from contact; None for a phase that begins or ends outside the swing.
    backswing: float | None
    forward: float | None
    finish: float | None
    hand_speed: float
    racket_speed: float | None
    # Of the racket's head, or else of the hand. Arm markers know no floor.
    contact_height: float | None
    filled_share: float
    # The hand's place and speed at `times`, and the graph at contact.
    times: np.ndarray
    path: np.ndarray
    speeds: np.ndarray
    pose: np.ndarray | None


@dataclass
class StrokeRow:
    source: str
    kind: StrokeKind
    contact_time: float
    # A stroke seen only on video has none of these.
    measured: Measured | None = None
    rating: Rating | None = None
    entry: Entry | None = None


def measure_stroke(swing: Swing) -> Measured | None:
    """None if the hand, or the body that gives it scale, was never seen."""
    points, times, path = points_of(swing), times_of(swing), hand_path(swing)
    if not np.isfinite(path).all():
        return None
    speeds = np.linalg.norm(np.gradient(smoothed(points, BLUR / 4 * swing.rate), axis=0), axis=2)
    speeds *= swing.rate
    peaks = speeds[np.abs(times) <= NEAR_CONTACT].max(axis=0)
    hand, ball = leading_node(swing, points), ball_frame(swing, points)
    body = swing.nodes == graph.NODES
    racket = body and np.isfinite(peaks[graph.RACKET_HEAD])
    height = points[ball, graph.RACKET_HEAD if racket else hand, 2]
    pose = standardised(points)[ball] if body else None
    if pose is not None:
        pose = pose - pose[[graph.LEFT_HIP, graph.RIGHT_HIP]].mean(axis=0) * [1, 1, 0]
    return Measured(
        swing.hand,
        *_phases(times, smoothed(speeds[:, hand], BLUR * swing.rate) / max(peaks[hand], 1e-6)),
        hand_speed=float(peaks[hand]),
        racket_speed=float(peaks[graph.RACKET_HEAD]) if racket else None,
        contact_height=float(height - floor_of(points)) if body else None,
        filled_share=swing.filled_share,
        times=path_times(swing),
        path=path,
        speeds=np.interp(times[ball] + path_times(swing), times, speeds[:, hand]),
        pose=pose,
    )


def _phases(times: np.ndarray, pace: np.ndarray) -> tuple[float | None, float | None, float | None]:
    """The starts of the backswing and forward swing, and the finish. `pace` is 1 at the peak."""
    dips = np.pad((pace[1:-1] <= pace[:-2]) & (pace[1:-1] < pace[2:]), 1)
    pauses = times[(dips & (pace < PAUSE)) | (pace < STILL)]
    forward = max(pauses[pauses < 0].tolist(), default=None)
    backswing = None
    if forward is not None and (moving := times[(times < forward) & (pace >= STILL)]).size:
        earlier = pauses[pauses < min(moving[-1], forward - SHORTEST_PHASE)]
        backswing = max(earlier.tolist(), default=None)
    return backswing, forward, min(pauses[pauses > 0].tolist(), default=None)


def write_csv(path: Path, player: str, strokes: list[StrokeRow], levels: list[str]) -> None:
    # With the byte-order mark, spreadsheets read names as UTF-8.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        for stroke in strokes:
            cells = {"player": player} | _cells(stroke, levels)
            writer.writerow({column: _cell(value) for column, value in cells.items()})


def _cells(stroke: StrokeRow, levels: list[str]) -> dict[str, object]:
    contact = stroke.contact_time
    cells: dict[str, object] = {"source": stroke.source, "kind": stroke.kind, "contact_s": contact}
    if m := stroke.measured:
        phases = {
            "backswing_start": m.backswing,
            "forward_swing_start": m.forward,
            "finish": m.finish,
        }
        cells |= {f"{name}_s": contact + time for name, time in phases.items() if time is not None}
        cells |= {
            "hand": m.hand,
            "hand_speed_m_s": m.hand_speed,
            "racket_speed_m_s": m.racket_speed,
            "contact_height_m": m.contact_height,
            "filled_share": m.filled_share,
        }
    if rating := stroke.rating:
        level = levels[rating.evidence.argmax()]
        cells |= {"rating": level, "score": score_of(rating.evidence), "rule": str(rating.rule)}
    return cells


def _cell(value: object) -> object:
    if isinstance(value, str):
        return inert(value)
    return round(value, 3) if isinstance(value, float) else value
