"""What stands still in the scene: the court, the net, the stands and the crowd."""

from collections.abc import Iterator
from functools import cache
from itertools import compress, pairwise

import cv2
import numpy as np

from streamer import court
from streamer.simulation.ball import net_height
from streamer.simulation.pinhole import NEAREST, Pinhole

# Colours are blue, green, red.
Colour = tuple[float, float, float]
Face = tuple[list[tuple[float, float, float]], Colour]
WHITE = (245, 245, 242)
# OpenCV takes coordinates in sixteenths of a pixel.
SHIFT = 4
_BACK, _SIDE, _WALL = 18.5, 10.5, 1.2
_ROWS, _TREAD, _RISE = 12, 0.85, 0.45


def fixed_point(pixels: np.ndarray) -> np.ndarray:
    return np.rint(pixels * (1 << SHIFT)).astype(np.int32)


def paint(camera: Pinhole) -> np.ndarray:
    """The empty stadium as a BGR picture."""
    width, height = camera.size
    picture = np.empty((height, width, 3), np.uint8)
    cv2.rectangle(picture, (0, 0), camera.size, (46, 34, 28), cv2.FILLED)
    _fill(picture, camera, list(_stands(camera)))
    _seat_crowd(picture, camera)
    _fill(picture, camera, [*_walls(camera), *_ground()])
    _hang_net(picture, camera)
    return picture


def _fill(picture: np.ndarray, camera: Pinhole, faces: list[Face]) -> None:
    outlines = camera.outlines(np.array([corners for corners, _ in faces]))
    for outline, (_, colour) in zip(outlines, faces, strict=True):
        if len(outline):
            cv2.fillConvexPoly(picture, fixed_point(outline), colour, cv2.LINE_AA, SHIFT)


def _floor(x0: float, y0: float, x1: float, y1: float, colour: Colour) -> Face:
    return [(x0, y0, 0), (x1, y0, 0), (x1, y1, 0), (x0, y1, 0)], colour


def _ground() -> Iterator[Face]:
    yield _floor(-40, -_SIDE, _BACK, _SIDE, (104, 128, 74))
    yield _floor(*court.CORNERS[2], *court.CORNERS[0], (160, 104, 56))
    for (x0, y0), (x1, y1) in court.LINES:
        yield _floor(x0 - 0.025, y0 - 0.02, x1 + 0.025, y1 + 0.02, WHITE)
    for x in (-court.HALF_LENGTH, court.HALF_LENGTH - 0.15):
        yield _floor(x, -0.02, x + 0.15, 0.02, WHITE)


def _ring(camera: Pinhole, inner: tuple[float, float], outer: tuple[float, float]) -> list:
    """Bands round three sides between two (set-back, height), less any side behind the camera."""
    x, y, _ = camera.position
    edges = [
        [
            (-40, _SIDE + d, z),
            (_BACK + d, _SIDE + d, z),
            (_BACK + d, -_SIDE - d, z),
            (-40, -_SIDE - d, z),
        ]
        for d, z in (inner, outer)
    ]
    facing = (y < _SIDE, x < _BACK, y > -_SIDE)
    return [
        [edges[0][i], edges[0][i + 1], edges[1][i + 1], edges[1][i]] for i in range(3) if facing[i]
    ]


def _stands(camera: Pinhole) -> Iterator[Face]:
    for corners in _ring(camera, (0, _WALL), (_ROWS * _TREAD, _WALL + _ROWS * _RISE)):
        yield corners, (66, 48, 38)


def _walls(camera: Pinhole) -> Iterator[Face]:
    for low, high, colour in ((0, _WALL, (84, 46, 20)), (_WALL - 0.08, _WALL, (170, 130, 70))):
        for corners in _ring(camera, (0, low), (0, high)):
            yield corners, colour


@cache
def _crowd() -> tuple[np.ndarray, list[list[float]]]:
    """Seats from the back row forwards, and each spectator's shirt."""
    random = np.random.default_rng(0)
    seats = []
    for row in range(_ROWS - 1, 0, -1):
        back, side, z = _BACK + row * _TREAD, _SIDE + row * _TREAD, _WALL + row * _RISE
        seats += [(back, y, z) for y in np.arange(-side, side, 0.7)]
        seats += [(x, y, z) for x in np.arange(-14, back, 0.9) for y in (-side, side)]
    taken = np.array(seats)[random.random(len(seats)) < 0.7]
    shirts = random.uniform(55, 125, (len(taken), 1)) + random.uniform(-22, 22, (len(taken), 3))
    return taken + random.normal(0, 0.05, taken.shape), shirts.tolist()


def _seat_crowd(picture: np.ndarray, camera: Pinhole) -> None:
    seats, shirts = _crowd()
    depth, pixels = camera.homogeneous(seats)[:, 2], camera.project(seats)
    seen = (depth > 8) & (np.abs(pixels / camera.size - 0.5) < 0.55).all(axis=1)
    centres, metres = (
        fixed_point(a[seen]).tolist() for a in (pixels, camera.focal / depth.clip(1))
    )
    for (x, y), metre, shirt in zip(centres, metres, compress(shirts, seen), strict=True):
        # Smoothing is slow, and worth it only where a spectator is large.
        style = cv2.FILLED, cv2.LINE_AA if metre > 24 << SHIFT else cv2.LINE_8, SHIFT
        cv2.circle(picture, (x, y), round(0.24 * metre), shirt, *style)
        head = (x, y - round(0.33 * metre))
        cv2.circle(picture, head, round(0.11 * metre), (92, 108, 138), *style)


def _hang_net(picture: np.ndarray, camera: Pinhole) -> None:
    spans = list(pairwise(np.linspace(-court.POST_Y, court.POST_Y, 7).tolist()))
    tops = [[(0, a, net_height(a)), (0, b, net_height(b))] for a, b in spans]
    mesh = picture.copy()
    _fill(
        mesh, camera, [([*top, (0, top[1][1], 0), (0, top[0][1], 0)], (30, 26, 24)) for top in tops]
    )
    cv2.addWeighted(mesh, 0.5, picture, 0.5, 0, dst=picture)
    bars = [(top, 0.06, WHITE) for top in tops]
    bars.append(([(0, 0, 0), (0, 0, court.NET_HEIGHT)], 0.04, WHITE))
    for y in (-court.POST_Y, court.POST_Y):
        bars.append(([(0, y, 0), (0, y, court.POST_HEIGHT)], 0.1, (40, 32, 28)))
    for ends, thickness, colour in bars:
        depth = camera.homogeneous(np.array(ends))[:, 2]
        if depth.min() > 10 * NEAREST:
            a, b = fixed_point(camera.project(np.array(ends))).tolist()
            width = max(1, round(thickness * camera.focal / depth.mean()))
            cv2.line(picture, a, b, colour, width, cv2.LINE_AA, SHIFT)
