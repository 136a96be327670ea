"""Players' feet and the court's corners on real clips, beside the largest blobs of MOG2."""

import json
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import rich
import typer
from rich.table import Table

from streamer import court
from streamer.errors import StreamerError
from streamer.messages.vision import Track, View
from streamer.sources.video import files
from streamer.vision.calibration.geometry import CourtMap, Lens
from streamer.vision.processor import Vision
from streamer.vision.settings import VisionSettings
from tools.opencv_pipelines import Subtractor, outlines, to_bgr

FEET = json.loads(Path(__file__).with_name("feet.json").read_text())["clips"]
CORNERS = ("far-left-corner", "far-right-corner", "near-right-corner", "near-left-corner")
# Seconds at the start that are not scored.
SETTLING = 1.0
Places = dict[str, tuple[float, float]]


def command(
    path: Annotated[Path, typer.Argument(exists=True, help="The clips' folder, or its parent.")],
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Players' tracks and court finding, with no corners given. The labels are a model's."""
    folder = path / "rallies" if (path / "rallies").is_dir() else path
    if not (folder / "labels.json").exists():
        raise StreamerError(f"{folder} has no labels.json with the clips' corners")
    clips = json.loads((folder / "labels.json").read_text())["clips"]
    outcomes = {name: judge(folder / name, clip["corners"]) for name, clip in clips.items()}
    pooled: dict[str, list[float]] = {}
    for outcome in outcomes.values():
        for measure, values in outcome.items():
            pooled.setdefault(measure, []).extend(values)
    report = {
        name: {key: round(float(np.mean(v)), 3) if v else None for key, v in outcome.items()}
        for name, outcome in (outcomes | {"all": pooled}).items()
    }
    table = Table("clip", *pooled)
    for name, row in report.items():
        table.add_row(name, *("" if value is None else str(value) for value in row.values()))
    print(json.dumps(report)) if as_json else rich.print(table)


def judge(
    clip: Path, corners: list[tuple[float, float]], baseline: bool = True
) -> dict[str, list[float]]:
    """Each measure's value in each frame that has one. Only clips in feet.json have feet."""
    feet = {row[0]: np.reshape(row[1:], (2, 2)) for row in FEET.get(clip.name, ())}
    vision, mog2 = Vision(VisionSettings()), Subtractor("mog2")
    truth = CourtMap.through(dict(zip(CORNERS, corners, strict=True)), Lens((1, 1)))
    corner_errors, both, misses, mog2_misses = [], [], [], []
    for frame in files.read(clip):
        for message in vision.handle(frame):
            if isinstance(message, View):
                found = [message.landmarks[name] for name in CORNERS]
                corner_errors.append(float(np.hypot(*np.subtract(found, corners).T).max()))
            elif isinstance(message, Track):
                places: Places = {player.side: (player.x, player.y) for player in message.players}
        if frame.time >= SETTLING:
            both.append(float(len(places) == 2))
        mask = mog2.closed_mask(to_bgr(frame)) if baseline and feet else None
        if frame.index in feet:
            true = truth.to_court(feet[frame.index])
            misses.append(_worst_miss(places, true))
            if mask is not None:
                mog2_misses.append(_worst_miss(_largest_blobs(mask, truth), true))
    return {
        "worst corner, px": corner_errors,
        "both tracked": both,
        "both within 1 m": [float(miss < 1) for miss in misses],
        "mog2 within 1 m": [float(miss < 1) for miss in mog2_misses],
    }


def _worst_miss(places: Places, true: np.ndarray) -> float:
    found = np.array([places.get(side, (np.inf, np.inf)) for side in court.SIDES])
    return float(np.hypot(*(found - true).T).max())


def _largest_blobs(mask: np.ndarray, mapping: CourtMap) -> Places:
    """The foot of the largest blob in each half, given the true corners and our own limits."""
    settings, places = VisionSettings(), Places()
    for outline in outlines(mask):
        left, top, width, height = cv2.boundingRect(outline)
        x, y = mapping.to_court((left + width / 2, top + height)).tolist()
        if (
            abs(x) < court.HALF_LENGTH + settings.run_back
            and abs(y) < court.HALF_WIDTH + settings.side_run
        ):
            places.setdefault(court.side_of(x), (x, y))
    return places
