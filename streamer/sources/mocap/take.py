"""A take, and how a file's own units, axes and gaps become the project's."""

from dataclasses import dataclass, replace

import numpy as np

from streamer.errors import StreamerError
from streamer.messages.motion import MAX_MARKERS
from streamer.motion.graph import HEAD, LEFT_ANKLE, RIGHT_ANKLE
from streamer.motion.marker_sets import recognise
from streamer.motion.settings import MotionSettings
from streamer.sources.mocap.settings import Axis, MocapSettings
from streamer.sources.mocap.subjects import BODY_MARKERS, Subject, find_subjects

# Marker positions in one file: over an hour of 75 markers at 360 Hz.
MAX_POINTS = 100_000_000
MAX_NAME = 200
METRES = {"mm": 0.001, "cm": 0.01, "m": 1.0, "in": 0.0254}
UNIT_WORDS = {"millim": "mm", "centim": "cm", "met": "m", "inch": "in"}
# For each up axis, the rotation that turns it to z: the source axes, and their signs.
TURNS: dict[Axis, tuple[tuple[int, int, int], tuple[int, int, int]]] = {
    "z": ((0, 1, 2), (1, 1, 1)),
    "-z": ((0, 1, 2), (1, -1, -1)),
    "y": ((0, 2, 1), (1, -1, 1)),
    "-y": ((0, 2, 1), (1, 1, -1)),
    "x": ((2, 1, 0), (-1, 1, 1)),
    "-x": ((2, 1, 0), (1, 1, -1)),
}
# Metres from the origin. Beyond it a value is a placeholder, not a marker.
REACH = 1000.0
# Metres from ankles to head, from a crouching child to a giant.
STATURES = (0.5, 2.6)


@dataclass(frozen=True, kw_only=True)
class Raw:
    """A file's markers as it has them: [frame, marker, xyz]."""

    format: str
    names: list[str] | None
    points: np.ndarray
    rate: float
    # The unit's name, its length in metres, or None if the file does not say.
    unit: str | float | None
    # The format's usual up axis.
    up: Axis = "z"
    frame_numbers: np.ndarray | None = None
    zero_is_missing: bool = True


@dataclass(frozen=True, kw_only=True)
class Take:
    """`points` is float32 [frame, marker, xyz]: metres, right-handed, z up, NaN if missing."""

    format: str
    names: tuple[str, ...]
    times: np.ndarray
    points: np.ndarray
    rate: float
    # What the file was taken to use: its unit in metres, and its up axis.
    scale: float
    up: Axis

    def subjects(self, wanted: tuple[str, ...] = ()) -> dict[str, "Take"]:
        """A take for each person, with prefixes dropped and every label once."""
        return {
            subject.name: replace(self, names=subject.labels, points=subject.pick(self.points))
            for subject in find_subjects(self.names, wanted)
        }


def check_size(frames: int, markers: int, characters: int = MAX_POINTS) -> None:
    """`characters` is the length of a text file, which must not unfold into far more."""
    if not frames or not markers:
        raise StreamerError(f"it holds no {'markers' if frames else 'frames'}")
    if markers > MAX_MARKERS:
        raise StreamerError(f"it has {markers} markers, and the limit is {MAX_MARKERS}")
    if frames * markers > MAX_POINTS:
        raise StreamerError(f"it has over {MAX_POINTS:,} marker positions: export it in parts")
    if frames * markers > max(10 * characters, MAX_POINTS // 100):
        raise StreamerError(f"its rows are far too short for {markers} markers")


def settle(raw: Raw, settings: MocapSettings) -> Take:
    frames, markers, _ = raw.points.shape
    check_size(frames, markers)
    names = raw.names or settings.names or [f"M{n + 1}" for n in range(markers)]
    if len(names) != markers:
        raise StreamerError(f"it has {markers} markers, but {len(names)} names for them")
    rate = float(settings.rate or raw.rate)
    if not 1 <= rate <= 10_000:
        raise StreamerError(f"its rate is {rate:g} Hz: set mocap.rate")
    names = tuple(map(clean_name, names))

    with np.errstate(over="ignore", invalid="ignore"):
        points = np.array(raw.points, np.float32, order="C")
        blank_missing(points, 1e3 * REACH, raw.zero_is_missing)
    subject = max(find_subjects(names), key=lambda subject: len(subject.labels))
    spread = _spread(points, subject, rate)
    scale, up = _scale(settings.unit or raw.unit, spread), _up_axis(raw.up, spread)
    if (stature := _stature(points, subject)) is not None:
        up = max(TURNS, key=lambda axis: upright(stature, 1, axis)[2])
        if not settings.unit:
            scale = _human_scale(float(np.linalg.norm(stature)), scale)
    up = settings.up or up
    points = upright(points, scale, up)
    blank_missing(points, REACH, zeros=False)
    return Take(
        format=raw.format,
        names=names,
        times=_frame_offsets(raw.frame_numbers, frames) / rate,
        points=points,
        rate=rate,
        scale=scale,
        up=up,
    )


def clean_name(name: str) -> str:
    return " ".join(name.replace("\0", "").split())[:MAX_NAME]


def blank_missing(points: np.ndarray, limit: float, zeros: bool = True) -> None:
    """Set to NaN, in place, each marker that is partly missing, absurd or exactly at the origin."""
    size = np.abs(points[..., 0]) + np.abs(points[..., 1]) + np.abs(points[..., 2])
    missing = ~(size < limit)
    points[missing | (size == 0) if zeros else missing] = np.nan


def upright(points: np.ndarray, scale: float, up: Axis) -> np.ndarray:
    axes, signs = TURNS[up]
    turned = points.take(axes, axis=-1)
    turned *= np.array(signs, np.float32) * np.float32(scale)
    return turned


def _stature(points: np.ndarray, subject: Subject) -> np.ndarray | None:
    """The usual vector from the ankles to the head, if a shipped marker set says where they are."""
    try:
        weights = recognise(subject.labels, MotionSettings()).weights
    except StreamerError:
        return None
    shares = weights[HEAD] - (weights[LEFT_ANKLE] + weights[RIGHT_ANKLE]) / 2
    frames = subject.pick(points[:: 1 + len(points) // 200])
    vectors = shares[shares != 0] @ frames[:, shares != 0]
    vectors = vectors[np.isfinite(vectors[:, 0])]
    return np.median(vectors, axis=0) if vectors.any() else None


def _human_scale(stature: float, stated: float) -> float:
    """The stated unit, unless only another gives the subject a person's height."""
    fitting = (u for u in (stated, *METRES.values()) if STATURES[0] < u * stature < STATURES[1])
    return next(fitting, stated)


def _spread(points: np.ndarray, subject: Subject, rate: float) -> np.ndarray:
    """How widely a subject's markers lie along each axis, in the first second that shows them."""
    shown = np.isfinite(points[:, subject.columns, 0]).sum(axis=1)
    early = np.flatnonzero(shown >= min(BODY_MARKERS, max(shown.max(), 2)))[: round(rate)]
    if not len(early):
        return np.zeros(3)
    frames = subject.pick(points[early[:: max(1, len(early) // 8)]])
    return np.median([np.std(f[np.isfinite(f[:, 0])], axis=0) for f in frames], axis=0)


def _scale(unit: str | float | None, spread: np.ndarray) -> float:
    if isinstance(unit, float):
        return unit
    if not unit or not unit.strip():
        # A person's markers spread about half a metre. Most rigs write millimetres.
        return METRES["m" if 0 < spread.max() < 2 else "mm"]
    name = unit.strip().lower()
    name = next((short for word, short in UNIT_WORDS.items() if name.startswith(word)), name)
    if name not in METRES:
        raise StreamerError(f"its unit is {unit!r}: set mocap.unit to one of {', '.join(METRES)}")
    return METRES[name]


def _up_axis(usual: Axis, spread: np.ndarray) -> Axis:
    """Headers seldom say, or say wrongly. But a person is far taller than wide."""
    x, y, z = spread
    # Markers digitised from video have no depth.
    if y > 1.5 * max(x, z) or (y and not z):
        return "y"
    return "z" if z > 1.5 * max(x, y) else usual


def _frame_offsets(numbers: np.ndarray | None, frames: int) -> np.ndarray:
    """Frames since the first, so that dropped frames leave a gap in time."""
    if numbers is None or not (np.abs(numbers) < 2**32).all() or (np.diff(numbers) < 1).any():
        return np.arange(frames, dtype=np.float64)
    return numbers.astype(np.float64) - numbers[0]
