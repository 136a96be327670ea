"""A decoded frame to tracks and Hu moments, on one thread, beside two OpenCV pipelines."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from time import thread_time

import cv2
import numpy as np

from streamer.errors import StreamerError
from streamer.messages.video import Frame
from streamer.simulation import match
from streamer.sources.video import files
from streamer.sources.video.convert import from_av, to_av
from streamer.vision.processor import Vision
from streamer.vision.settings import VisionSettings
from tools.bench.row import Row
from tools.opencv_pipelines import RunningAverage, Subtractor, hu_of_two_largest, to_bgr

FRAMES, MOG2_FRAMES = 100, 30
# Untimed, for all alike: MOG2's first frames are its slowest, and ours finds the court.
SETTLING = 5
HEIGHTS = {"1080p": 1080, "720p": 720, "4K": 2160}


def run(file: Path | None) -> list[Row]:
    cv2.setNumThreads(1)
    Vision(VisionSettings()).warm_up()
    folder = Path(os.environ.get("STREAMER_DATA", "")) / "rallies"
    clips: list[Path | None] = [file] if file else [*sorted(folder.glob("*.mp4"))] or [None]
    rows = []
    for label, height in HEIGHTS.items():
        chosen = clips if height == 1080 else clips[:1]
        times = [_time([*_frames(clip, height)]) for clip in chosen]
        ours, mog2, average = (np.concatenate(column) * 1e3 for column in zip(*times, strict=True))
        source = ", ".join(clip.name if clip else "simulated" for clip in chosen)
        note = f"mean after {SETTLING} frames; our p99 {np.percentile(ours, 99):.2f} ms; {source}"
        rows += [
            Row(f"vision {label}", name, float(ours.mean()), float(theirs.mean()), note=note)
            for name, theirs in (("mog2", mog2), ("running-average", average))
        ]
    return rows


def _frames(clip: Path | None, height: int) -> Iterator[Frame]:
    match_frames = (
        message
        for message in match.messages(size=(1920, 1080), marker_rate=0)
        if isinstance(message, Frame)
    )
    for frame in islice(
        files.frames(clip) if clip else match_frames, FRAMES if height <= 1080 else FRAMES // 2
    ):
        width = round(frame.width * height / frame.height / 2) * 2
        picture = to_av(frame).reformat(width, height, "yuv420p")
        yield from_av(picture, frame.time, frame.source, frame.index)


def _time(frames: list[Frame]) -> list[np.ndarray]:
    """Seconds a frame for each pipeline. None pays for converting the frame to what it needs."""
    if len(frames) <= SETTLING:
        raise StreamerError(f"the video needs more than {SETTLING} frames")
    vision, mog2 = Vision(VisionSettings()), Subtractor("mog2")
    average = RunningAverage(frames[0].planes()[0])
    results = []
    for step, pictures in (
        (lambda frame: list(vision.handle(frame)), frames),
        (lambda bgr: hu_of_two_largest(mog2.mask(bgr)), map(to_bgr, frames[:MOG2_FRAMES])),
        (lambda grey: hu_of_two_largest(average.mask(grey)), (f.planes()[0] for f in frames)),
    ):
        seconds = []
        for picture in pictures:
            start = thread_time()
            step(picture)
            seconds.append(thread_time() - start)
        results.append(np.array(seconds[SETTLING:]))
    return results
