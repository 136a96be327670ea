"""Draws stick figures as bodies with rackets, and spoils the masks as a background model does."""

import numpy as np
from numba import njit
from scipy.ndimage import gaussian_filter1d

from streamer.vision.strokes.shapes import GRID, normalise
from trainers.postures.poses import ANKLE, ELBOW, HEAD, HIP, KNEE, SHOULDER, WRIST, middle

# Pixels: the canvas, a body's height on it, and where the hips are.
CANVAS, HEIGHT, HIPS_AT = 96, 46, (48, 60)


def draw(figure: np.ndarray, random: np.random.Generator, damage: float) -> np.ndarray:
    """[frame, joint, xy] as [frame, GRID, GRID] bytes. `damage` is 0 for clean and 1 for poor."""
    shapes = np.empty((len(figure), GRID, GRID), np.uint8)
    for frame, mask in enumerate(masks(figure, random, damage)):
        shapes[frame] = to_bytes(normalise(mask))
    return shapes


def to_bytes(shape: np.ndarray) -> np.ndarray:
    return (np.minimum(shape, 1) * 255).astype(np.uint8)


def masks(figure: np.ndarray, random: np.random.Generator, damage: float) -> np.ndarray:
    sketch = _Sketch(figure, random, damage)
    sketch.body()
    sketch.racket()
    if damage:
        sketch.shadow()
        sketch.holes()
        sketch.clutter()
    capsules = np.stack(sketch.capsules, 1) * HEIGHT
    capsules[..., :4] += np.tile(HIPS_AT, 2)
    return _paint(capsules.astype(np.float32), np.array(sketch.inks, np.uint8))


class _Sketch:
    """Tapered capsules, painted in order: two ends and their radii, for every frame."""

    def __init__(self, figure: np.ndarray, random: np.random.Generator, damage: float) -> None:
        self.capsules: list[np.ndarray] = []
        self.inks: list[int] = []
        self._joints, self._random, self._damage = figure, random, damage
        self._girth = random.uniform(0.85, 1.3)
        # Opening and a strict threshold thin a mask; closing and blur swell it.
        self._swell = random.uniform(-0.012 * damage, 0.02) if damage else 0.0
        self._ground = figure[:, ANKLE : ANKLE + 2, 1].max(1) + 0.03

    def body(self) -> None:
        at, random = self._joints.swapaxes(0, 1), self._random
        neck, hips = middle(self._joints, SHOULDER), middle(self._joints, HIP)
        shirt, shorts, skin = self._seen(0.12), self._seen(0.15), self._seen(0.1)
        self._limb(at[HEAD], at[HEAD], 0.062, 0.062, self._seen(0.25))
        self._limb(neck, at[HEAD], 0.035, 0.035, skin)
        self._limb(0.85 * neck + 0.15 * hips, hips, 0.074, 0.07, shirt)
        baggy = random.uniform(0.045, 0.065)
        for side in (0, 1):
            shoulder, elbow, wrist, hip, knee, ankle = (
                at[joint + side] for joint in (SHOULDER, ELBOW, WRIST, HIP, KNEE, ANKLE)
            )
            arm = skin * self._seen(0.2)
            self._limb(shoulder, hip, 0.04, 0.045, shirt)
            self._limb(shoulder, neck, 0.038, 0.04, shirt)
            self._limb(shoulder, (shoulder + elbow) / 2, 0.038, 0.033, shirt)
            self._limb(shoulder, elbow, 0.03, 0.025, arm)
            self._limb(elbow, 1.3 * wrist - 0.3 * elbow, 0.025, 0.019, arm * self._seen(0.3))
            self._limb(hip, 0.3 * hip + 0.7 * knee, 0.058, baggy, shorts)
            self._limb(hip, knee, 0.045, 0.035, skin)
            self._limb(knee, ankle, 0.036, 0.022, skin * self._seen(0.15))
            toe = ankle + (0, 0.03) + self._wander(0.035) * (1, 0.4)
            self._limb(ankle, toe, 0.028, 0.026, self._seen(0.2))

    def racket(self) -> None:
        """The wrist is not recorded, so the racket wanders about the line of the forearm."""
        wrist = self._joints[:, WRIST + 1]
        along = (wrist - self._joints[:, ELBOW + 1]) / 0.15 + self._wander(0.45) + (0, -0.15)
        along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1)
        face = np.clip(0.04 + self._wander(0.025)[:, 0], 0.012, 0.07)
        seen = self._seen(3.0) * (self._random.random() > self._damage / 2)
        self._limb(wrist, wrist + 0.22 * along, 0.012, 0.012, seen * self._seen(0.5))
        self._limb(wrist + 0.27 * along, wrist + 0.35 * along, face, face, seen)

    def shadow(self) -> None:
        """What escapes shadow removal: a pool at the feet, or parts of a long shadow."""
        random, feet = self._random, self._joints[:, ANKLE : ANKLE + 2] + (0, 0.04)
        if random.random() < 0.3 * self._damage:
            radius = random.uniform(0.015, 0.05)
            left, right = (feet[:, side] + self._wander(0.06) * (1, 0.2) for side in (0, 1))
            self._limb(left, right, radius, radius, self._seen(0.7))
        if random.random() < 0.15 * self._damage:
            cast = random.normal(0, (0.5, 0.12))
            flat = self._joints.copy()
            flat[..., 1] = self._ground[:, None]
            flat += (self._ground[:, None] - self._joints[..., 1])[..., None] * cast
            for a, b in ((ANKLE, HIP), (ANKLE + 1, HIP + 1), (HIP, HEAD)):
                self._limb(flat[:, a], flat[:, b], 0.02, 0.04, self._seen(0.8))

    def holes(self) -> None:
        """Where the player matches the court: patches of clothing, and lines behind them."""
        random = self._random
        for _ in range(random.poisson(2.5 * self._damage)):
            centre = self._joints[:, random.integers(self._joints.shape[1])] + self._wander(0.07)
            radius = np.abs(self._wander(0.035)[:, 0])
            self._add(centre, centre + self._wander(0.05), radius, radius, 0)
        if random.random() < 0.4 * self._damage:
            centre, radius = self._wander(0.3, 8), random.uniform(0.008, 0.03)
            across = np.array([1, 0] if random.random() < 0.7 else [random.normal(0, 0.4), 1])
            self._add(centre - across, centre + across, radius, radius, 0)

    def clutter(self) -> None:
        """The ball, specks, scraps of line, and now and then a ghost or someone behind."""
        random = self._random
        for _ in range(random.poisson(1.5 * self._damage)):
            centre, radius = self._wander(0.3, 2), np.maximum(self._wander(0.02, 1)[:, 0], 0)
            self._add(centre, centre + self._wander(0.06) * (1, 0.3), radius, radius, 255)
        if random.random() < 0.3 * self._damage:
            centre, radius = self._wander(0.3, 6), np.minimum(self._wander(0.03, 5)[:, 0], 0.025)
            along = random.normal(0, 0.25, 2)
            self._add(centre - along, centre + along, radius, radius, 255)
        for _ in range(random.poisson(0.4 * self._damage)):
            centre = self._wander(0.25, 6) - np.array([0, 0.35])
            radius = np.clip(self._wander(0.08, 4)[:, 0], 0, 0.11)
            self._add(centre, centre + random.normal(0, (0.12, 0.2)), radius, radius, 255)

    def _wander(self, size: float, frames: float = 3.0) -> np.ndarray:
        """[frame, xy] of smooth noise."""
        noise = self._random.standard_normal((len(self._joints), 2))
        return size * np.sqrt(3.5 * frames) * gaussian_filter1d(noise, frames, 0, mode="wrap")

    def _seen(self, frailty: float) -> np.ndarray:
        """How much of a part's width shows in each frame: frail parts fade out for spells."""
        missed = frailty * self._damage * self._random.exponential()
        return np.clip(1.8 - 2.2 * missed + min(missed, 0.6) * self._wander(1.5, 1.5)[:, 0], 0, 1)

    def _limb(
        self,
        start: np.ndarray,
        end: np.ndarray,
        first: np.ndarray | float,
        last: np.ndarray | float,
        seen: np.ndarray,
    ) -> None:
        radii = ((radius * self._girth + self._swell) * seen for radius in (first, last))
        self._add(start, end, next(radii), next(radii), 255)

    def _add(
        self,
        start: np.ndarray,
        end: np.ndarray,
        first: np.ndarray | float,
        last: np.ndarray | float,
        ink: int,
    ) -> None:
        capsule = np.empty((len(start), 6))
        capsule[:, :2], capsule[:, 2:4], capsule[:, 4], capsule[:, 5] = start, end, first, last
        self.capsules.append(capsule)
        self.inks.append(ink)


@njit(cache=True, fastmath=True)
def _paint(capsules: np.ndarray, inks: np.ndarray) -> np.ndarray:
    canvas = np.zeros((len(capsules), CANVAS, CANVAS), np.uint8)
    for frame in range(len(capsules)):
        for index, ink in enumerate(inks):
            x0, y0, x1, y1, r0, r1 = capsules[frame, index]
            reach = max(r0, r1)
            if reach < 0.4:
                continue
            dx, dy = x1 - x0, y1 - y0
            inverse = 1 / (dx * dx + dy * dy + 1e-6)
            left, right = (
                max(int(min(x0, x1) - reach), 0),
                min(int(max(x0, x1) + reach) + 1, CANVAS),
            )
            top, bottom = (
                max(int(min(y0, y1) - reach), 0),
                min(int(max(y0, y1) + reach) + 1, CANVAS),
            )
            for y in range(top, bottom):
                for x in range(left, right):
                    t = min(max(((x - x0) * dx + (y - y0) * dy) * inverse, 0.0), 1.0)
                    if (x - x0 - t * dx) ** 2 + (y - y0 - t * dy) ** 2 < (r0 + t * (r1 - r0)) ** 2:
                        canvas[frame, y, x] = ink
    return canvas
