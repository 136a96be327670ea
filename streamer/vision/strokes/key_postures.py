"""The stroke model of Connaghan et al. (2010): three key postures, matched in order."""

from pathlib import Path
from typing import Literal

import cv2
import msgspec
import numpy as np

from streamer.errors import StreamerError
from streamer.vision.strokes.shapes import BEFORE, KINDS, WINDOW

VERSION = 1
# The paper's threshold, which suits only its own camera and features.
PAPER_THRESHOLD = 12.5
SIGNED = ("nu20", "nu11", "nu02", "nu30", "nu21", "nu12", "nu03")
# Hu's moments span many orders of magnitude. Below these sizes each is taken as noise.
HU_FLOORS = np.array([1e-1, 1e-2, 1e-3, 1e-3, 1e-6, 1e-4, 1e-6])
# What a mirror does to the seven Hu moments, then to the signed ones.
MIRRORED = np.array([1, 1, 1, 1, 1, 1, -1, 1, -1, 1, -1, 1, -1, 1])
FEATURE_SETS = {"hu": slice(0, 7), "signed": slice(7, 14), "both": slice(0, 14)}
FeatureSet = Literal["hu", "signed", "both"]
# Shapes between one posture and the next, at least.
LEAST_GAP = 2
# The distance to an empty picture, and the most that one bad silhouette can cost.
FARTHEST = 200.0


class Postures(msgspec.Struct):
    """One kind of stroke, played right-handed: three Gaussians over the features."""

    means: list[list[float]]
    # Inverse covariances.
    precisions: list[list[list[float]]]
    # The largest mean distance that counts as this stroke.
    threshold: float


class Book(msgspec.Struct, kw_only=True):
    version: int = VERSION
    features: FeatureSet
    strokes: dict[str, Postures]


def book_path(model: Path) -> Path:
    return model.with_suffix(".keys.json")


def read_book(path: Path) -> Book:
    try:
        book = msgspec.json.decode(path.read_bytes(), type=Book)
    except (OSError, msgspec.DecodeError) as error:
        raise StreamerError(f"cannot read the key postures in {path}: {error}") from error
    if book.version > VERSION:
        raise StreamerError(f"{path} holds version {book.version} key postures: upgrade streamer")
    return book


def features(shape: np.ndarray) -> np.ndarray:
    """Hu's moments on a log scale, then moments that know left from right. NaN for no shape."""
    moments = cv2.moments(shape)
    if not moments["m00"]:
        return np.full(len(MIRRORED), np.nan)
    hu = np.arcsinh(cv2.HuMoments(moments)[:, 0] / HU_FLOORS)
    # Normalised by spread, not area, so that a thin mask reads the same as a full one.
    spread = moments["nu20"] + moments["nu02"]
    signed = [moments[name] / spread ** ((int(name[2]) + int(name[3])) / 2) for name in SIGNED]
    return np.concatenate([hu, signed])


def distances(vectors: np.ndarray, means: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Squared Mahalanobis distances, [vector, posture]."""
    offsets = vectors - means[:, None]
    return np.fmin(((offsets @ precisions) * offsets).sum(-1), FARTHEST).T


def match(table: np.ndarray, greedy: bool = False) -> tuple[float, tuple[int, int, int]]:
    """The mean distance and the frames of three postures, in order, in a cut [frame, 3] table.

    The paper is greedy: it takes each posture's best frame after the one before.
    """
    if greedy:
        first = int(table[:-2, 0].argmin())
        second = first + 1 + int(table[first + 1 : -1, 1].argmin())
    else:
        earlier = np.minimum.accumulate(table[:-2, 0])
        later = np.minimum.accumulate(table[:1:-1, 2])[::-1]
        second = 1 + int((earlier + table[1:-1, 1] + later).argmin())
        first = int(table[:second, 0].argmin())
    frames = first, second, second + 1 + int(table[second + 1 :, 2].argmin())
    return float(table[frames, range(3)].mean()), frames


def window_scores(windows: np.ndarray) -> np.ndarray:
    """The best mean distance in [..., 3, WINDOW] tables with the middle posture at `BEFORE`.

    Sliding this along a stream finds the same matches as `match`, with no cutting.
    """
    first = windows[..., 0, : BEFORE - LEAST_GAP + 1].min(-1)
    last = windows[..., 2, BEFORE + LEAST_GAP :].min(-1)
    return (first + windows[..., 1, BEFORE] + last) / 3


class KeyPostures:
    def __init__(self, book: Book) -> None:
        strokes = [book.strokes[kind] for kind in KINDS if kind in book.strokes]
        self._known = [kind in book.strokes for kind in KINDS]
        self._chosen = FEATURE_SETS[book.features]
        self._means = np.concatenate([stroke.means for stroke in strokes])
        self._precisions = np.concatenate([stroke.precisions for stroke in strokes])
        self._thresholds = np.array([stroke.threshold for stroke in strokes])

    def start(self) -> np.ndarray:
        return np.full((2, len(self._thresholds), 3, WINDOW), FARTHEST)

    def step(self, shape: np.ndarray, history: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        vector = features(shape)
        hands = np.array([vector, vector * MIRRORED])[:, self._chosen]
        newest = distances(hands, self._means, self._precisions).reshape(2, -1, 3, 1)
        history = np.concatenate([history[..., 1:], newest], -1)
        odds = np.full((2, len(KINDS)), -FARTHEST)
        # A Gaussian's log-likelihood falls by half the squared distance.
        odds[:, self._known] = (self._thresholds - window_scores(history)) / 2
        return odds, history
