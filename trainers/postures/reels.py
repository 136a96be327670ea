"""Reels: unbroken runs of shapes with their strokes marked, which both models learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from streamer.vision.strokes.shapes import GRID, KINDS, RATE
from trainers.postures.bodies import draw
from trainers.postures.poses import Motion, make_gait, turn

# Shapes in one reel of drawn play, about. Its build, clothes and damage stay the same.
REEL_LENGTH = 60
# The share of reels cut from motion capture, where there are both sources.
MOCAP_SHARE = 0.4
# A camera behind the player looks down. A mirrored view from the front is one from below.
ELEVATIONS, YAW_SPREAD = np.radians((-20, 35)), np.radians(20)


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
    clips: Sequence[Motion], takes: Sequence[Motion], count: int, random: np.random.Generator
) -> list[Reel]:
    """Play made of one-second `clips` strung together, and excerpts of long `takes`."""
    by_kind = {kind: [clip for clip in clips if clip.kind == kind] for kind in (None, *KINDS)}
    reels = []
    for _ in range(count):
        if takes and (not clips or random.random() < MOCAP_SHARE):
            figure, strokes = _excerpt(takes[random.integers(len(takes))], random)
        else:
            figure, strokes = _rally(by_kind, random)
        shapes = draw(_distort(figure, random), random, random.uniform(0, 1.2))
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
    if joints.shape[-1] == 2:
        return joints
    right, down, ahead = np.moveaxis(turn(joints, random.normal(0, YAW_SPREAD)), -1, 0)
    elevation = random.uniform(*ELEVATIONS)
    return np.stack([right, down * np.cos(elevation) - ahead * np.sin(elevation)], -1)


def _excerpt(take: Motion, random: np.random.Generator) -> tuple[np.ndarray, list[tuple[int, int]]]:
    # Match play is brisker than these drills.
    speed = random.uniform(0.9, 1.5)
    spare = max(len(take.joints) / take.rate - speed * REEL_LENGTH / RATE, 0)
    joints, strokes = sample(take, random.uniform(0, spare), speed)
    return _project(joints, random), strokes


def _rally(
    by_kind: dict[str | None, list[Motion]], random: np.random.Generator
) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """Clips joined by short glides. Every sort of clip is joined alike, so a glide is no clue."""
    parts: list[np.ndarray] = []
    strokes: list[tuple[int, int]] = []
    kind = None
    while sum(map(len, parts)) < REEL_LENGTH:
        after_stroke = kind is not None
        kind = (None, *KINDS)[random.choice(4, p=(0.25, 0.31, 0.31, 0.13))]
        if (after_stroke and random.random() < 0.8) or not by_kind[kind]:
            kind = None
        if kind is None and (random.random() < 0.25 or not by_kind[None]):
            motion = make_gait(random, random.uniform(0.7, 1.5))
        else:
            motion = by_kind[kind][random.integers(len(by_kind[kind]))]
        joints, marks = sample(motion, random.uniform(0, 1 / RATE), random.uniform(0.75, 1.25))
        joints = _project(joints, random)
        if kind is None and random.random() < 0.3:
            joints = joints[::-1]
        if parts:
            parts.append(np.linspace(parts[-1][-1], joints[0], random.integers(4, 8))[1:-1])
        strokes += [(sum(map(len, parts)) + frame, index) for frame, index in marks]
        parts.append(joints)
    return np.concatenate(parts), strokes


def _distort(figure: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Other proportions, a tilted camera, and a player's own way of holding each joint."""
    lean, shear = random.normal(0, 0.05, 2)
    stretch = np.array([[random.uniform(0.88, 1.2), shear], [lean, random.uniform(0.85, 1.05)]])
    return figure @ stretch + random.normal(0, 0.012, figure.shape[1:])
