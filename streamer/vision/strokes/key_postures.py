"""The stroke model of Connaghan et al. (2010): three key postures, matched in order."""

from pathlib import Path

import cv2
import msgspec
import numpy as np
from numpy.typing import ArrayLike

from streamer.errors import StreamerError
from streamer.vision.strokes.shapes import BEFORE, KINDS, WINDOW

VERSION = 1
SIGNED = ("nu20", "nu11", "nu02", "nu30", "nu21", "nu12", "nu03")
# Hu's moments span many orders of magnitude. Below these sizes each is taken as noise.
HU_FLOORS = np.array([1e-1, 1e-2, 1e-3, 1e-3, 1e-6, 1e-4, 1e-6])
# What a mirror does to the seven Hu moments, then to the signed ones.
MIRRORED = np.array([1, 1, 1, 1, 1, 1, -1, 1, -1, 1, -1, 1, -1, 1])
# A posture is a shape and how it has changed over this many shapes.
LAG = 2
# Shapes between one posture and the next, at least.
LEAST_GAP = 2
# The distance to an empty picture, and the most that one bad silhouette can cost or gain.
FARTHEST, NEAREST = 200.0, -30.0
History = tuple[list[np.ndarray], np.ndarray]


class Gaussians(msgspec.Struct):
    means: list[list[float]]
    # Inverse covariances.
    precisions: list[list[list[float]]]


class Postures(Gaussians):
    """One kind of stroke, played right-handed."""

    # The largest mean distance that counts as this stroke.
    threshold: float


class Book(msgspec.Struct, kw_only=True):
    version: int = VERSION
    strokes: dict[str, Postures]
    # Any posture at all. In a stream, a key posture must fit better than this does, or standing
    # about would match every stroke.
    usual: Gaussians


def book_path(model: Path) -> Path:
    return model.with_suffix(".keys.json")


def read_book(path: Path) -> Book:
    try:
        book = msgspec.json.decode(path.read_bytes(), type=Book)
    except (OSError, msgspec.DecodeError) as error:
        raise StreamerError(f"cannot read the key postures in {path}: {error}") from error
    if book.version > VERSION:
        raise StreamerError(f"{path} holds version {book.version} key postures: upgrade streamer")
    if not book.strokes.keys() & KINDS:
        raise StreamerError(f"{path} holds no key postures: they need five clips of a stroke")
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


def distances(vectors: np.ndarray, means: ArrayLike, precisions: ArrayLike) -> np.ndarray:
    """Squared Mahalanobis distances, [vector, posture]."""
    offsets = vectors - np.asarray(means)[:, None]
    return ((offsets @ precisions) * offsets).sum(-1).T


def bounded(table: np.ndarray) -> np.ndarray:
    return np.maximum(np.fmin(table, FARTHEST), NEAREST)


def window_scores(windows: np.ndarray) -> np.ndarray:
    """The best mean distance in [..., 3, WINDOW] tables with the middle posture at `BEFORE`.

    Sliding this along a stream tries every ordered match, so no stroke has to be cut out.
    """
    first = windows[..., 0, : BEFORE - LEAST_GAP + 1].min(-1)
    last = windows[..., 2, BEFORE + LEAST_GAP :].min(-1)
    return (first + windows[..., 1, BEFORE] + last) / 3


def log_odds(windows: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Zero at the threshold. A Gaussian's log-likelihood falls by half the squared distance."""
    return (thresholds - window_scores(windows)) / 2


class KeyPostures:
    """Its history is the last `LAG` features and a window of distances, for each hand."""

    def __init__(self, book: Book) -> None:
        strokes = [book.strokes[kind] for kind in KINDS if kind in book.strokes]
        self._known = [kind in book.strokes for kind in KINDS]
        self._means = np.concatenate([each.means for each in (*strokes, book.usual)])
        self._precisions = np.concatenate([each.precisions for each in (*strokes, book.usual)])
        self._thresholds = np.array([stroke.threshold for stroke in strokes])

    def start(self) -> History:
        unseen = np.full((2, len(MIRRORED)), np.nan)
        return [unseen] * LAG, np.full((2, len(self._thresholds), 3, WINDOW), FARTHEST)

    def step(self, shape: np.ndarray, history: History) -> tuple[np.ndarray, History]:
        (earliest, *later), windows = history
        vector = features(shape)
        hands = np.array([vector, vector * MIRRORED])
        table = distances(np.hstack([hands, hands - earliest]), self._means, self._precisions)
        newest = bounded(table[:, :-1] - table[:, -1:]).reshape(2, -1, 3, 1)
        windows = np.concatenate([windows[..., 1:], newest], -1)
        odds = np.full((2, len(KINDS)), -FARTHEST)
        odds[:, self._known] = log_odds(windows, self._thresholds)
        return odds, ([*later, hands], windows)
