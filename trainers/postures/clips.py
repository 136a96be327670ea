"""A user's own videos, one stroke each, in folders named for the stroke."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from streamer.errors import StreamerError
from streamer.messages.vision import Silhouette
from streamer.sources.video import files
from streamer.vision.processor import Vision
from streamer.vision.settings import VisionSettings
from streamer.vision.strokes.shapes import GRID, KINDS, RATE, normalise
from trainers.postures.bodies import to_bytes
from trainers.postures.reels import Reel

log = logging.getLogger(__name__)

FOLDERS = (*KINDS, "none")
SHORTEST_CLIP = 0.5


@dataclass(frozen=True)
class Clip:
    """[frame, GRID, GRID] shapes, made right-handed and as seen from behind."""

    times: np.ndarray
    shapes: np.ndarray
    kind: str | None
    contact: float

    def reel(self, speed: float = 1.0, delay: float = 0.0) -> Reel:
        times = np.arange(self.times[0] + delay, self.times[-1], speed / RATE)
        strokes = []
        if self.kind:
            strokes.append((int(np.abs(times - self.contact).argmin()), KINDS.index(self.kind)))
        return Reel(self.shapes[np.searchsorted(self.times, times)], strokes)

    def variant(self, random: np.random.Generator) -> Reel:
        """At another pace, and a little turned and stretched."""
        reel = self.reel(random.uniform(0.8, 1.25), random.uniform(0, 1 / RATE))
        linear = np.eye(2) + random.normal(0, 0.06, (2, 2))
        warp = np.column_stack([linear, (np.eye(2) - linear).sum(1) * (GRID - 1) / 2])
        shapes = [cv2.warpAffine(shape, warp, (GRID, GRID)) for shape in reel.shapes]
        return Reel(np.array(shapes), reel.strokes)


def load_clips(root: Path) -> list[Clip]:
    """From folders such as `forehand`, `backhand-left` and `serve-front`."""
    clips = []
    for folder in sorted(path for path in root.iterdir() if path.is_dir()):
        words = set(re.findall("[a-z]+", folder.name.lower()))
        kind = next((name for name in FOLDERS if words & {name, f"{name}s"}), None)
        if kind is None:
            continue
        mirrored = ("left" in words) != ("front" in words)
        for path in sorted(filter(files.accepts, folder.iterdir())):
            try:
                clips.append(_load(path, kind if kind in KINDS else None, mirrored))
            except StreamerError as error:
                log.warning("left out %s: %s", path, error)
    return clips


def _load(path: Path, kind: str | None, mirrored: bool) -> Clip:
    seen = _shapes(path)
    times = np.array(list(seen))
    if not seen or times[-1] - times[0] < SHORTEST_CLIP:
        raise StreamerError(f"nobody is seen moving for {SHORTEST_CLIP} s")
    shapes = to_bytes(np.array(list(seen.values())))[..., :: -1 if mirrored else 1]
    stated = re.search(r"@(\d+(\.\d+)?)", path.name)
    return Clip(times, shapes, kind, float(stated[1]) if stated else _briskest(times, shapes))


def _shapes(path: Path) -> dict[float, np.ndarray]:
    """The near player's where the court is found, and otherwise the largest moving thing's."""
    vision = Vision(VisionSettings())
    tracked, largest = {}, {}
    for frame in files.read(path):
        for seen in vision.handle(frame):
            if isinstance(seen, Silhouette) and seen.person.side == "near":
                mask = np.frombuffer(seen.parts[0], np.uint8).reshape(seen.height, seen.width)
                tracked[frame.time] = normalise(mask)
        if not tracked:
            count, labels, stats, _ = cv2.connectedComponentsWithStats(vision.mask(frame.source))
            if count > 1:
                blob = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
                x, y, width, height, _ = stats[blob]
                mask = labels[y : y + height, x : x + width] == blob
                largest[frame.time] = normalise(mask.view(np.uint8))
    return tracked or largest


def _briskest(times: np.ndarray, shapes: np.ndarray) -> float:
    """When the shape changes fastest, in the middle half of the clip."""
    before, after = (np.searchsorted(times[:-1], times + offset) for offset in (-0.1, 0.1))
    change = np.abs(shapes[after].astype(int) - shapes[before]).sum((1, 2))
    quarter = len(times) // 4
    return float(times[quarter + change[quarter : len(times) - quarter].argmax()])
