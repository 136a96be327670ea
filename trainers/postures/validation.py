"""How well the models name clips that they have not seen."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from streamer.vision.strokes.key_postures import KeyPostures, bounded, distances
from streamer.vision.strokes.network import Network
from streamer.vision.strokes.shapes import AFTER, BLANK, KINDS, WINDOW, Model
from streamer.vision.strokes.watcher import Handedness
from trainers.postures import key_postures, network
from trainers.postures.bodies import draw
from trainers.postures.poses import KELLER_LEFT_HANDERS, Motion
from trainers.postures.reels import Reel, draw_reels, join, sample

log = logging.getLogger(__name__)

NONE = len(KINDS)
# Each fold trains for a fraction of the shipped model's time, to keep all six to minutes.
FOLD_REELS, FOLD_STEPS = 1400, 800
TYPICAL_DAMAGE = 0.5
BASELINES = {"paper: Hu, greedy": (slice(0, 7), True), "signed moments": (slice(7, 14), False)}


def truth(reel: Reel) -> int:
    return reel.strokes[0][1] if reel.strokes else NONE


def balanced(true: Sequence[int] | np.ndarray, said: Sequence[int] | np.ndarray) -> float:
    true, said = np.asarray(true), np.asarray(said)
    return round(float(np.mean([np.mean(said[true == kind] == kind) for kind in set(true)])), 3)


def name_clip(model: Model, shapes: np.ndarray, hand: Handedness) -> tuple[int, int]:
    """The likeliest kind, and the same again or `NONE` if that is the likelier."""
    history, steps = model.start(), []
    for shape in [*(shapes / np.float32(255)), *[BLANK] * AFTER]:
        odds, history = model.step(shape, history)
        steps.append((hand.chances(odds), odds))
    chances, odds = max(steps[AFTER:], key=lambda step: max(step[0]))
    kind = int(np.argmax(chances))
    if chances[kind] < 0.5:
        return kind, NONE
    hand.learn(odds)
    return kind, kind


class CutClips:
    """The baseline: still postures on some moments, for strokes cut out and a known hand."""

    def __init__(self, reels: list[Reel], moments: slice, greedy: bool) -> None:
        self._moments, self._greedy = moments, greedy
        film = join(reels, WINDOW)
        vectors = key_postures.describe(film.shapes)[:, moments]
        self._strokes = key_postures.fit_strokes(vectors, film, None)

    def name(self, shapes: np.ndarray) -> tuple[int, int]:
        vectors = key_postures.describe(shapes)[:, self._moments]
        ratios = np.full(len(KINDS), np.inf)
        for kind, stroke in self._strokes.items():
            table = bounded(distances(vectors, stroke.means, stroke.precisions))
            ratios[KINDS.index(kind)] = (
                key_postures.match(table, self._greedy)[0] / stroke.threshold
            )
        best = int(ratios.argmin())
        return best, best if ratios[best] <= 1 else NONE


def train_both(reels: list[Reel], steps: int, start: Path | None = None) -> dict[str, Model]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "postures.onnx"
        network.export(network.train(reels, steps, start), path)
        models: dict[str, Model] = {"network": Network(path)}
    if (book := key_postures.fit(reels)).strokes:
        models["key_postures"] = KeyPostures(book)
    return models


def hold_out_videos(
    clips: list[Motion], takes: list[Motion], steps: int = FOLD_STEPS
) -> dict[str, dict[str, float]]:
    """Balanced accuracy by method, with each video held out in turn and the folds pooled."""
    random = np.random.default_rng(0)
    clips = [clips[index] for index in random.permutation(len(clips))]
    clean, damaged = (
        [Reel(draw(at[..., :2], random, damage), strokes) for at, strokes in map(sample, clips)]
        for damage in (0, TYPICAL_DAMAGE)
    )
    # By method and condition: each clip's likeliest kind, and the same allowing `NONE`.
    said: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros((len(clips), 2), int))
    videos = np.array([clip.group for clip in clips])
    for video in sorted(set(videos)):
        log.info("holding out %s", video)
        held, kept = np.flatnonzero(videos == video), np.flatnonzero(videos != video)
        reels = draw_reels(
            [clips[n] for n in kept], takes, FOLD_REELS * steps // FOLD_STEPS, random
        )
        as_filmed = slice(None, None, -1 if video in KELLER_LEFT_HANDERS else 1)
        for method, model in train_both(reels, steps).items():
            told, untold = Handedness("right"), Handedness()
            for n in held:
                said[method, "clean"][n] = name_clip(model, clean[n].shapes, told)
                said[method, "damaged"][n] = name_clip(model, damaged[n].shapes, told)
                said[method, "untold"][n] = name_clip(
                    model, clean[n].shapes[..., as_filmed], untold
                )
        for method, (moments, greedy) in BASELINES.items():
            baseline = CutClips([clean[n] for n in kept], moments, greedy)
            for n in held:
                said[method, "clean"][n] = baseline.name(clean[n].shapes)
                said[method, "damaged"][n] = baseline.name(damaged[n].shapes)

    true = np.array([truth(reel) for reel in clean])
    stroke = true != NONE
    right_handed = stroke & ~np.isin(videos, KELLER_LEFT_HANDERS)
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    for (method, condition), names in said.items():
        title = {"clean": "kind", "damaged": "damaged masks", "untold": "hand not told"}[condition]
        scores[method][title] = balanced(true[stroke], names[stroke, 0])
        if condition == "clean":
            scores[method]["right-handers"] = balanced(true[right_handed], names[right_handed, 0])
            scores[method]["with no-stroke clips"] = balanced(true, names[:, 1])
    return dict(scores)
