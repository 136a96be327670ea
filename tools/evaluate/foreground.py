"""F-measure of the foreground masks beside MOG2 and KNN, as filmed and with the camera shaken."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import rich
import typer
from rich.table import Table

from streamer.errors import StreamerError
from streamer.messages.video import Frame
from streamer.sources.video import files
from streamer.vision.processor import Vision
from streamer.vision.settings import VisionSettings
from tools.opencv_pipelines import Subtractor, to_bgr

# Pixels each way, drawn afresh for every frame.
SHAKE = 4.0


def command(
    path: Annotated[Path, typer.Argument(exists=True, help="A sequence, or a folder above some.")],
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """Foreground masks, on sequences with `input` and `groundtruth` folders."""
    sequences = sorted(truth.parent for truth in path.resolve().rglob("groundtruth"))
    if not sequences:
        raise StreamerError(f"{path} holds no sequence with `input` and `groundtruth` folders")
    report = {
        sequence.name + (" shaken" if shake else ""): f_measures(sequence, shake)
        for sequence in sequences
        for shake in (0, SHAKE)
    }
    table = Table("F-measure", *next(iter(report.values())))
    for name, scores in report.items():
        table.add_row(name, *(f"{score:.3f}" for score in scores.values()))
    print(json.dumps(report)) if as_json else rich.print(table)


def f_measures(sequence: Path, shake: float = 0, baselines: bool = True) -> dict[str, float]:
    """Pooled over the scored frames. Truth is 255 for foreground and up to 50 for background."""
    cv2.setRNGSeed(0)
    ours = {"ours": Vision(VisionSettings())}
    theirs = {}
    if baselines:
        ours["fixed threshold"] = Vision(VisionSettings(background="fixed", threshold=30))
        theirs = {name: Subtractor(name) for name in ("mog2", "knn")}
    counts = {name: np.zeros(2) for name in (*ours, *theirs)}
    for frame, truth in _scenes(sequence, shake):
        masks = {name: model.closed_mask(to_bgr(frame)) for name, model in theirs.items()}
        for name, vision in ours.items():
            list(vision.handle(frame))
            masks[name] = vision.mask(frame.source)
        for name, mask in masks.items() if truth is not None else ():
            found = cv2.resize(mask, truth.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
            wanted = truth == 255
            right = np.count_nonzero(found & wanted)
            wrong = np.count_nonzero(found & (truth <= 50)) + np.count_nonzero(wanted) - right
            counts[name] += right, wrong
    return {
        name: round(float(2 * right / max(2 * right + wrong, 1)), 4)
        for name, (right, wrong) in counts.items()
    }


def _scenes(sequence: Path, shake: float) -> Iterator[tuple[Frame, np.ndarray | None]]:
    first, last = 0, np.inf
    for name in ("temporalROI.txt", "eval_frames.txt"):
        if (sequence / name).exists():
            first, last = map(int, (sequence / name).read_text().split())
    truths = {_number(image): image for image in (sequence / "groundtruth").glob("*.png")}
    numbers = sorted(map(_number, (sequence / "input").iterdir()))
    random = np.random.default_rng(0)
    for number, frame in zip(numbers, files.frames(sequence / "input"), strict=True):
        truth = None
        if first <= number <= last and number in truths:
            truth = cv2.imread(str(truths[number]), cv2.IMREAD_GRAYSCALE)
        if shake:
            shares = random.uniform(-shake, shake, 2) / (frame.width, frame.height)
            parts = (_moved(to_bgr(frame), shares, cv2.INTER_LINEAR).ravel().data,)
            frame = Frame(
                time=frame.time, width=frame.width, height=frame.height, format="bgr", parts=parts
            )
            truth = None if truth is None else _moved(truth, shares, cv2.INTER_NEAREST)
        yield frame, truth


def _moved(image: np.ndarray, shares: np.ndarray, interpolation: int) -> np.ndarray:
    size = image.shape[1::-1]
    shift = np.column_stack([np.eye(2), shares * size])
    return cv2.warpAffine(image, shift, size, flags=interpolation, borderMode=cv2.BORDER_REFLECT)


def _number(image: Path) -> int:
    return int(re.sub(r"\D", "", image.stem) or -1)
