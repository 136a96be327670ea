"""Finds the court in a picture taken from behind a baseline.

A search is a generator that pauses after each small step, so that it can be spread over frames.
"""

from collections.abc import Generator
from itertools import combinations

import cv2
import numpy as np

from streamer import court
from streamer.errors import StreamerError
from streamer.vision.calibration import lines, paint
from streamer.vision.calibration.geometry import CourtMap, Landmarks, Lens, Size
from streamer.vision.calibration.paint import LINE_ENDS, Probes

Search = Generator[None, None, CourtMap | None]

DISTORTIONS = (0.0, -0.1, -0.2, -0.3, -0.4, -0.5)
BAND = 64
MAX_LINES = 7
MIN_SUPPORT, SURE_SUPPORT = 0.55, 0.8
IS_ACROSS = LINE_ENDS[:, 0, 0] == LINE_ENDS[:, 1, 0]
# Each painted line as a x + b y + c = 0.
EQUATIONS = np.cross(*np.insert(LINE_ENDS, 2, 1, axis=2).swapaxes(0, 1))
UNIT_SQUARE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.float32)


def search(luma: np.ndarray, size: Size, step: int, former: CourtMap | None = None) -> Search:
    """`luma` holds every `step`th pixel of a picture of that size. `former` is tried first."""
    bands = []
    for top in range(0, len(luma), BAND):
        bands.append(paint.find(luma, size[0] // step, top, top + BAND))
        yield
    points = np.concatenate(bands)
    if len(points) < 100:
        return None
    painted = _painted(points, size, step)
    points[:, :2] *= step
    likely = former.lens.distortion if former else 0.0
    lenses = [Lens(size, k) for k in sorted(DISTORTIONS, key=lambda k: abs(k - likely))]
    found, most = None, 0.0
    for lens in [None, *lenses]:
        yield
        mapping = (yield from _match(points, painted, lens, step)) if lens else former
        if mapping is None:
            continue
        for tolerance in (6, 4, 3, 2, 1.5) if lens else (16, 10, 6, 3, 1.5):
            mapping = _refine(mapping, points[:: 1 + len(points) // 1000], tolerance * step)
            yield
        if lens and not _from_behind_a_baseline(mapping):
            continue
        probes = Probes(mapping, step)
        support = probes.support(luma)
        yield
        if support * probes.length > most and _is_court(mapping, probes, luma, step):
            found, most = mapping, support * probes.length
            if support > SURE_SUPPORT:
                break
    return found


def fit_lens(landmarks: Landmarks, luma: np.ndarray, size: Size, step: int) -> CourtMap:
    """The calibration through a person's landmarks, with the lens that best fits the paint."""
    metres = [court.LANDMARKS[name] for name in landmarks]

    def misfit(distortion: float) -> float:
        try:
            mapping = CourtMap.through(landmarks, Lens(size, distortion))
        except StreamerError:
            return np.inf
        error = np.abs(mapping.to_pixels(metres) - list(landmarks.values())).mean() / step
        return 0.2 * error - Probes(mapping, step).support(luma) + (0.1 if distortion else 0)

    best = 0.0
    if misfit(best) > -SURE_SUPPORT:
        lenses = np.arange(-30, 6) / 50
        misfits = np.array([misfit(distortion) for distortion in lenses])
        # Lines have width, so a range of lenses fits about as well: take its middle.
        best = float(np.median(lenses[misfits <= misfits.min() + 0.02]))
    return CourtMap.through(landmarks, Lens(size, best))


def _height(picture: np.ndarray) -> float:
    """The rows that a court might fill. A phone held upright adds only sky and ground."""
    rows, columns = picture.shape
    return min(float(rows), 0.6 * columns)


def _painted(points: np.ndarray, size: Size, step: int) -> np.ndarray:
    painted = np.zeros((size[1] // step, size[0] // step), np.uint8)
    slope = np.abs(points[:, 3])
    for kind, chosen in ((1, slope < 0.4), (2, slope > 0.12)):
        layer = np.zeros_like(painted)
        columns, rows = points[chosen, :2].round().astype(int).T
        layer[rows, columns] = kind
        painted |= cv2.dilate(layer, np.ones((5, 5), np.uint8))
    return painted


def _straightened(points: np.ndarray, lens: Lens) -> tuple[np.ndarray, np.ndarray]:
    places = lens.straighten(points[:, :2])
    directions = lens.straighten(points[:, :2] + points[:, 2:]) - places
    return places, directions / np.hypot(*directions.T)[:, None]


def _match(points: np.ndarray, painted: np.ndarray, lens: Lens, step: int) -> Search:
    """Try every two lines across with every two along, as every rectangle of the court."""
    places, directions = _straightened(points, lens)
    radius = lens.radius / step
    found = lines.strongest(np.hstack([(places - lens.centre) / step, directions]), radius)
    yield
    across, along = (
        found[side][:MAX_LINES] for side in (abs(found[:, 0]) < 0.2, abs(found[:, 0]) >= 0.2)
    )
    # Nearest first, and from the left as they cross the picture's lower part.
    across = across[np.argsort(across[:, 2] / across[:, 1])]
    along = along[np.argsort(-(along[:, 2] + along[:, 1] * len(painted) / 4) / along[:, 0])]
    crossings = np.cross(across[:, None], along[None])
    crossings = (crossings[..., :2] / (crossings[..., 2:] + 1e-12)).astype(np.float32)
    best, score, bend = np.zeros((3, 3)), _height(painted), lens.distortion / radius**2
    for near, far in combinations(crossings, 2):
        for left, right in combinations(range(len(along)), 2):
            if near[right, 0] - near[left, 0] > far[right, 0] - far[left, 0] - 2 > 4:
                corners = np.array([near[left], near[right], far[left], far[right]])
                quad = cv2.getPerspectiveTransform(UNIT_SQUARE, corners)
                score = lines.best_court(quad, painted, bend, score, best)
        yield
    if np.linalg.det(best) >= 0:
        return None
    to_pixels = np.array([[step, 0, lens.centre[0]], [0, step, lens.centre[1]], [0, 0, 1]])
    return CourtMap(to_pixels @ best, lens)


def _refine(mapping: CourtMap, points: np.ndarray, tolerance: float) -> CourtMap:
    """One Gauss-Newton step, on the homography and the lens, towards the paint within reach."""
    lens = mapping.lens
    to_pixels = np.array(
        [[lens.radius, 0, lens.centre[0]], [0, lens.radius, lens.centre[1]], [0, 0, 1]]
    )
    # In these coordinates, whether a point is on a line is linear in every unknown.
    line_map = (mapping.inverse @ to_pixels).T
    line_map /= np.linalg.norm(line_map)
    offsets = (points[:, :2] - lens.centre) / lens.radius
    squares = (offsets**2).sum(axis=1)
    places = np.column_stack([offsets, 1 + lens.distortion * squares])
    seen = EQUATIONS @ line_map.T
    norms = np.hypot(seen[:, 0], seen[:, 1])
    seen /= norms[:, None]

    metres = mapping.to_court(points[:, :2])
    x, y = np.abs(metres.T)[..., None]
    reach = np.abs(LINE_ENDS[:, 0]) + 0.1
    beside = np.where(IS_ACROSS, y < reach[:, 1], x < reach[:, 0])
    parallel = np.abs(_straightened(points, lens)[1] @ seen[:, :2].T) < 0.2
    distances = np.where(beside & parallel, places @ seen.T, np.inf)
    line = np.abs(distances).argmin(axis=1)
    misses = distances[np.arange(len(line)), line]
    close = np.abs(misses) < tolerance / lens.radius
    line, misses, places, squares = line[close], misses[close], places[close], squares[close]

    places[:, :2] -= misses[:, None] * seen[line, :2]
    slopes = (places[:, :, None] * (EQUATIONS / norms[:, None])[line, None]).reshape(-1, 9)
    slopes = np.column_stack([slopes, squares * seen[line, 2]])
    normal = slopes.T @ slopes
    change = np.linalg.solve(normal + np.diag(1e-6 * normal.diagonal() + 1e-9), -slopes.T @ misses)
    line_map += change[:9].reshape(3, 3)
    distortion = float(np.clip(lens.distortion + change[9], -0.7, 0.1))
    return CourtMap(to_pixels @ np.linalg.inv(line_map.T), Lens(lens.size, distortion))


def _from_behind_a_baseline(mapping: CourtMap) -> bool:
    """The near service boxes are in view, level, of some size, and no deeper than from above."""
    x, y = -court.SERVICE_LINE, court.HALF_SINGLES_WIDTH
    left, right, middle, net = points = mapping.to_pixels([(x, y), (x, -y), (x, 0), (0, 0)])
    (width, tilt), (lean, depth) = right - left, middle - net
    in_view = ((points[2:] > 0) & (points[2:] < mapping.lens.size)).all()
    level = abs(tilt) < 0.3 * width and abs(lean) < 0.5 * width
    sized = 0.12 < width / mapping.lens.size[0] < 1.5 and 0.04 * width < depth < 0.85 * width
    return bool(in_view and level and sized)


def _is_court(mapping: CourtMap, probes: Probes, luma: np.ndarray, step: int) -> bool:
    hits = probes.hits(luma)
    probed = np.bincount(probes.lines, minlength=len(LINE_ENDS))
    seen = np.bincount(probes.lines, hits, len(LINE_ENDS)) > 0.5 * probed + 1
    if seen[IS_ACROSS].sum() < 2 or seen[~IS_ACROSS].sum() < 4 or hits.mean() < MIN_SUPPORT:
        return False
    # In leaves or brickwork, lines drawn anywhere find something bright.
    chance = Probes(mapping.moved(4 * step, 6 * step), step).support(luma)
    return probes.length > 2 * _height(luma) and chance < 0.45 * hits.mean()
