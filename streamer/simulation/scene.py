"""Draws the players and the ball over the stadium, from any camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from streamer.simulation import stadium
from streamer.simulation.body import INDEX, unit
from streamer.simulation.pinhole import Pinhole
from streamer.simulation.stadium import SHIFT, Colour, fixed_point

# Shirt, shorts and skin for each player.
_KITS = (
    {"shirt": (70, 96, 244), "shorts": (240, 240, 240), "skin": (132, 168, 218)},
    {"shirt": (238, 242, 246), "shorts": (52, 36, 30), "skin": (84, 118, 170)},
)
_COMMON = {"shoe": (250, 250, 250), "hair": (30, 34, 46), "frame": (214, 206, 200)}
# A capsule runs from one joint a share of the way to another, with a width in metres.
_CAPSULES = [
    ("pelvis", "neck", 0.84, 0.25, "shirt"),
    ("neck", "head", 0.6, 0.1, "skin"),
    ("head", "head", 1.0, 0.21, "skin"),
    ("left_shoulder", "right_shoulder", 1.0, 0.12, "shirt"),
    ("left_hip", "right_hip", 1.0, 0.2, "shorts"),
] + [
    (f"{side}_{a}", f"{side}_{b}", share, width, cloth)
    for side in ("left", "right")
    for a, b, share, width, cloth in (
        ("shoulder", "hip", 0.85, 0.13, "shirt"),
        ("elbow", "shoulder", 0.5, 0.085, "skin"),
        ("shoulder", "elbow", 0.45, 0.115, "shirt"),
        ("elbow", "hand", 1.0, 0.075, "skin"),
        ("knee", "hip", 0.35, 0.125, "skin"),
        ("hip", "knee", 0.55, 0.175, "shorts"),
        ("knee", "ankle", 0.9, 0.105, "skin"),
        ("ankle", "toe", 1.0, 0.1, "shoe"),
    )
]
_FROM = [INDEX[capsule[0]] for capsule in _CAPSULES]
_TO = [INDEX[capsule[1]] for capsule in _CAPSULES]
_SHARES = np.array([capsule[2] for capsule in _CAPSULES])[:, None]
_RIM = np.exp(1j * np.linspace(0, 2 * np.pi, 11))[:, None]
# The shaft and the rim's ten pieces follow the capsules, and then the hair.
_WIDTHS = np.array([capsule[3] for capsule in _CAPSULES] + [0.03] + [0.022] * 10 + [0.19])
_CLOTHS = [capsule[4] for capsule in _CAPSULES] + ["frame"] * 11 + ["hair"]
_COLOURS = [[(kit | _COMMON)[cloth] for cloth in _CLOTHS] for kit in _KITS]
# Where the shadow of a point one metre up falls.
_SUN = np.array([0.22, -0.38, -1.0])
_SHADE = 0.68
# Larger than life, as on television, where it blurs.
_BALL_WIDTH, _BALL_COLOUR = 0.11, (70, 244, 226)


@dataclass
class _Sprite:
    """Round-ended lines in the picture, back to front. With no colours they are a shadow."""

    ends: np.ndarray
    widths: list[int]
    colours: list[Colour] | None
    box: tuple[int, int, int, int]
    depth: float

    def overlaps(self, other: "_Sprite") -> bool:
        a, b = self.box, other.box
        return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]

    def draw(self, patch: np.ndarray, origin: tuple[int, int]) -> None:
        lines = zip(fixed_point(self.ends - origin).tolist(), self.widths, strict=True)
        if self.colours:
            for ((a, b), width), colour in zip(lines, self.colours, strict=True):
                cv2.line(patch, a, b, colour, width, cv2.LINE_AA, SHIFT)
            return
        mask = np.zeros(patch.shape[:2], np.uint8)
        for (a, b), width in lines:
            cv2.line(mask, a, b, 255, width, cv2.LINE_8, SHIFT)
        cv2.copyTo(cv2.convertScaleAbs(patch, alpha=_SHADE), mask, patch)


class Scene:
    """One camera's view. The stadium is painted once, so keep the scene while the camera stays."""

    def __init__(self, camera: Pinhole) -> None:
        self.camera = camera
        self._stadium = stadium.paint(camera)
        self._empty = cv2.cvtColor(self._stadium, cv2.COLOR_BGR2YUV_I420)

    def draw(self, bodies: np.ndarray, ball: np.ndarray) -> np.ndarray:
        """An I420 picture of [player, joint, xyz] and the ball's xyz, which may be NaN."""
        picture = self._empty.copy()
        planes = _planes(picture)
        sprites = self._sprites(bodies, ball)
        for sprite in sprites:
            left, top, right, bottom = sprite.box
            patch = self._stadium[top:bottom, left:right].copy()
            for other in filter(sprite.overlaps, sprites):
                other.draw(patch, (left, top))
            drawn = _planes(cv2.cvtColor(patch, cv2.COLOR_BGR2YUV_I420))
            for plane, part, k in zip(planes, drawn, (1, 2, 2), strict=True):
                plane[top // k : bottom // k, left // k : right // k] = part
        return picture

    def _sprites(self, bodies: np.ndarray, ball: np.ndarray) -> list[_Sprite]:
        things = [(_limbs(joints), _WIDTHS, _COLOURS[i % 2]) for i, joints in enumerate(bodies)]
        if np.isfinite(ball).all():
            things.append((np.array([[ball, ball]]), np.array([_BALL_WIDTH]), [_BALL_COLOUR]))
        sprites = [
            sprite
            for ends, widths, colours in things
            for sprite in (
                self._sprite(ends + ends[..., 2:] * _SUN, 0.7 * widths, None),
                self._sprite(ends, widths, colours),
            )
            if sprite
        ]
        return sorted(sprites, key=lambda sprite: (bool(sprite.colours), -sprite.depth))

    def _sprite(self, ends: np.ndarray, widths: np.ndarray, colours: list | None) -> _Sprite | None:
        seen = self.camera.homogeneous(ends)
        depths = seen[..., 2].mean(axis=1)
        if seen[..., 2].min() < 1.0:
            return None
        order = np.argsort(-depths, kind="stable")
        pixels = (seen[..., :2] / seen[..., 2:])[order]
        # Smoothing widens a line by about a pixel.
        thickness = np.maximum(widths * self.camera.focal / depths - 0.7, 1)[order]
        margin = thickness.max() / 2 + 4
        box = np.array([pixels.min(axis=(0, 1)) - margin, pixels.max(axis=(0, 1)) + margin])
        left, top, right, bottom = (np.clip(box, 0, self.camera.size) // 2 * 2).astype(int).flat
        if left == right or top == bottom:
            return None
        return _Sprite(
            pixels,
            np.rint(thickness).astype(int).tolist(),
            colours and [colours[index] for index in order],
            (left, top, right, bottom),
            depths[0],
        )


def _limbs(joints: np.ndarray) -> np.ndarray:
    """[line, end, xyz] for one player."""
    starts = joints[_FROM]
    ends = starts + _SHARES * (joints[_TO] - starts)
    strings, hands = joints[INDEX["racket"]], joints[[INDEX["left_hand"], INDEX["right_hand"]]]
    # The racket hand is the one exactly a racket's length from the strings.
    hand = hands[np.abs(np.linalg.norm(hands - strings, axis=1) - 0.48).argmin()]
    shaft = unit(strings - hand)
    rim = (
        strings + 0.17 * _RIM.real * shaft + 0.13 * _RIM.imag * unit(shaft[[0, 2, 1]] * (0, 1, -1))
    )
    hair = joints[INDEX["head"], None] + (0.0, 0.0, 0.045)
    return np.stack(
        [np.vstack([starts, hand, rim[:-1], hair]), np.vstack([ends, rim[5], rim[1:], hair])],
        axis=1,
    )


def _planes(i420: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    height, width = i420.shape[0] * 2 // 3, i420.shape[1]
    u, v = i420[height:].reshape(2, height // 2, width // 2)
    return i420[:height], u, v
