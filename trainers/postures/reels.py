"""Reels: unbroken runs of shapes with their strokes marked, which both models learn from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from streamer.vision.strokes.shapes import GRID, KINDS, RATE
from trainers.postures.bodies import draw
from trainers.postures.footwork import make_gait, on_the_run, with_legs_of
from trainers.postures.poses import KNEE, Motion, turn

# Shapes in one reel of drawn play. Its build, clothes and damage stay the same.
REEL_LENGTH = 80
# The share of reels that are a drill as it was, and of strokes in a rally that come from drills.
DRILLS, DRILL_STROKES = 0.15, 0.35
# The share of each clip in a rally: no stroke, then `KINDS`.
MIX = (0.1, 0.38, 0.38, 0.14)
# A camera behind the player looks down. A mirrored view from the front is one from below.
ELEVATIONS, YAW_SPREAD = np.radians((-25, 15, 38)), np.radians(17)
Pools = dict[str | None, list[Motion]]


@dataclass(frozen=True)
class Reel:
    """[frame, GRID, GRID] bytes at `RATE`, and each stroke's frame and index in `KINDS`."""

    shapes: np.ndarray
    strokes: list[tuple[int, int]]


def join(reels: Iterable[Reel], gap: int) -> Reel:
    """One after another, with `gap` blank shapes round each."""
    blank = np.zeros((gap, GRID, GRID), np.uint8)
    parts, strokes, start = [blank], [], gap
    for reel in reels:
        parts += [reel.shapes, blank]
        strokes += [(start + frame, kind) for frame, kind in reel.strokes]
        start += len(reel.shapes) + gap
    return Reel(np.concatenate(parts), strokes)


def draw_reels(
    clips: list[Motion], takes: list[Motion], count: int, random: np.random.Generator
) -> list[Reel]:
    """Play made of one-second `clips` strung together, and excerpts of long `takes`."""
    strokes_cut = [_cut(take, contact) for take in takes for contact in take.contacts]
    filmed, drilled = _by_kind(clips), _by_kind(strokes_cut)
    reels = []
    for _ in range(count):
        if takes and random.random() < DRILLS:
            figure, strokes = _excerpt(takes[random.integers(len(takes))], random)
        else:
            figure, strokes = _rally(filmed, drilled, random)
        shapes = draw(_distort(figure, random), random, 1.2 * random.random() ** 1.5)
        reels.append(Reel(shapes, [(f, kind) for f, kind in strokes if 0 <= f < len(shapes)]))
    return reels


def sample(
    motion: Motion, start: float = 0.0, speed: float = 1.0, most: int = REEL_LENGTH
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """The joints at `RATE` from `start` seconds, and the strokes."""
    frames = np.arange(start * motion.rate, len(motion.joints) - 0.5, motion.rate * speed / RATE)
    strokes = [
        (round((contact - start) * RATE / speed), KINDS.index(motion.kind))
        for contact in motion.contacts
    ]
    return motion.joints[np.rint(frames[:most]).astype(int)], strokes


def _project(joints: np.ndarray, random: np.random.Generator) -> np.ndarray:
    right, down, ahead = np.moveaxis(turn(joints, random.normal(0, YAW_SPREAD)), -1, 0)
    elevation = random.triangular(*ELEVATIONS)
    return np.stack([right, down * np.cos(elevation) - ahead * np.sin(elevation)], -1)


def _excerpt(take: Motion, random: np.random.Generator) -> tuple[np.ndarray, list[tuple[int, int]]]:
    # Match play is brisker than these drills.
    speed = random.uniform(0.9, 1.5)
    spare = max(len(take.joints) / take.rate - speed * REEL_LENGTH / RATE, 0)
    joints, strokes = sample(take, random.uniform(0, spare), speed)
    return _project(joints, random), strokes


def _by_kind(clips: list[Motion]) -> Pools:
    return {kind: [clip for clip in clips if clip.kind == kind] for kind in (None, *KINDS)}


def _cut(take: Motion, contact: float, reach: float = 0.7) -> Motion:
    first, last = (max(0, round((contact + side * reach) * take.rate)) for side in (-1, 1))
    return Motion(take.joints[first:last], take.rate, take.kind, (contact - first / take.rate,))


def _pick(filmed: list[Motion], drilled: list[Motion], random: np.random.Generator) -> Motion:
    pool = filmed if filmed and random.random() > DRILL_STROKES else drilled
    if not pool:
        return make_gait(random)
    motion = pool[random.integers(len(pool))]
    if motion.kind in KINDS[:2] and random.random() < (0.55 if pool is drilled else 0.15):
        return on_the_run(motion, random)
    if filmed and random.random() < 0.4:
        return with_legs_of(motion, filmed[random.integers(len(filmed))])
    return motion


def _rally(
    filmed: Pools,
    drilled: Pools,
    random: np.random.Generator,
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """Clips joined by short glides. Every sort of clip is joined alike, so a glide is no clue."""
    parts: list[np.ndarray] = []
    strokes: list[tuple[int, int]] = []
    kind = None
    while sum(map(len, parts)) < REEL_LENGTH + RATE:
        kind = None if kind and random.random() < 0.8 else (None, *KINDS)[random.choice(4, p=MIX)]
        motion = _pick(filmed[kind], drilled[kind], random)
        joints, marks = sample(motion, random.uniform(0, 1 / RATE), random.uniform(0.75, 1.3))
        joints = _project(joints, random)
        if motion.kind is None and random.random() < 0.3:
            joints = joints[::-1]
        if parts:
            parts.append(np.linspace(parts[-1][-1], joints[0], random.integers(4, 8))[1:-1])
        strokes += [(sum(map(len, parts)) + frame, index) for frame, index in marks]
        parts.append(joints)
    # Cut anywhere, or a player's first or last moments in view would hint at a stroke.
    figure = np.concatenate(parts)
    start = int(random.integers(len(figure) - REEL_LENGTH + 1))
    return figure[start : start + REEL_LENGTH], [(frame - start, index) for frame, index in strokes]


def _distort(figure: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Other proportions, a tilted camera, and a player's own way of holding each joint."""
    lean, shear = random.normal(0, 0.05, 2)
    stretch = np.array([[random.uniform(0.88, 1.2), shear], [lean, random.uniform(0.8, 1.05)]])
    figure = figure @ stretch + random.normal(0, 0.012, figure.shape[1:])
    figure[:, KNEE:, 1] *= random.uniform(0.8, 1.05)
    return figure + gaussian_filter1d(random.normal(0, 0.04, figure.shape), 2, axis=0)
