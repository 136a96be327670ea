"""Straight lines through points of paint, and the court that they fit best."""

import math

import numpy as np

from streamer import court
from streamer.vision.kernel import allocating_kernel, kernel

ANGLES = 360
# Angle bins to either side of a point's own direction that it votes for.
SPREAD = 14
MIN_POINTS = 14
LINES = 20

ACROSS = np.array([-court.HALF_LENGTH, -court.SERVICE_LINE, court.SERVICE_LINE, court.HALF_LENGTH])
ALONG = np.array([1, 1, 0, -1, -1]) * np.array(
    [court.HALF_WIDTH, court.HALF_SINGLES_WIDTH, 0, court.HALF_SINGLES_WIDTH, court.HALF_WIDTH]
)
ENDS = np.array(court.LINES)


@allocating_kernel
def strongest(points: np.ndarray, radius: float) -> np.ndarray:
    """A Hough transform of (x, y, direction) about the origin. Lines are a x + b y + c = 0."""
    votes = np.zeros((ANGLES, int(radius) + 2), np.int16)
    normals = np.empty((ANGLES, 2))
    for angle in range(ANGLES):
        normals[angle, 0] = math.cos(angle * math.pi / ANGLES)
        normals[angle, 1] = math.sin(angle * math.pi / ANGLES)
    free = np.ones(len(points), np.bool_)
    for point in points:
        _vote(votes, normals, point, 1)
    lines = np.empty((LINES, 3))
    count = 0
    for _ in range(LINES):
        most, angle = 0, 0
        for row in range(ANGLES):
            peak, cells = np.int16(0), votes[row]
            for i in range(len(cells)):
                peak = max(peak, cells[i])
            if peak > most:
                most, angle = int(peak), row
        if most < MIN_POINTS:
            break
        offset = 0
        while votes[angle, offset] != most:
            offset += 1
        line = lines[count]
        line[0], line[1] = normals[angle, 0], normals[angle, 1]
        line[2] = votes.shape[1] - 2 * offset - 1
        for _ in range(2):
            _refit(line, points, free)
        for i in range(len(points)):
            if free[i] and _on(line, points[i], 3.0):
                free[i] = False
                _vote(votes, normals, points[i], -1)
        votes[angle, offset] = 0
        count += 1
    return lines[:count]


@kernel
def _vote(votes: np.ndarray, normals: np.ndarray, point: np.ndarray, weight: int) -> None:
    own = int((math.atan2(point[2], -point[3]) + math.pi) * ANGLES / math.pi)
    for turn in range(own - SPREAD, own + SPREAD + 1):
        angle = turn % ANGLES
        offset = (point[0] * normals[angle, 0] + point[1] * normals[angle, 1] + votes.shape[1]) / 2
        if 0 <= offset < votes.shape[1]:
            votes[angle, int(offset)] += weight


@kernel
def _on(line: np.ndarray, point: np.ndarray, tolerance: float) -> bool:
    return (
        abs(line[0] * point[0] + line[1] * point[1] + line[2]) < tolerance
        and abs(line[0] * point[2] + line[1] * point[3]) < 0.2
    )


@kernel
def _refit(line: np.ndarray, points: np.ndarray, free: np.ndarray) -> None:
    count = x = y = xx = xy = yy = 0.0
    for i in range(len(points)):
        if free[i] and _on(line, points[i], 2.5):
            u, v = points[i, 0], points[i, 1]
            count, x, y, xx, xy, yy = count + 1, x + u, y + v, xx + u * u, xy + u * v, yy + v * v
    if count > 2:
        x, y = x / count, y / count
        heading = 0.5 * math.atan2(2 * (xy / count - x * y), (xx - yy) / count - x * x + y * y)
        line[0], line[1] = -math.sin(heading), math.cos(heading)
        line[2] = -line[0] * x - line[1] * y


@kernel
def best_court(
    quad: np.ndarray, painted: np.ndarray, bend: float, beat: float, best: np.ndarray
) -> float:
    """Try each of the court's rectangles as the one that `quad` takes the unit square to.

    The square's first axis runs away from the camera and its second to the right. `painted` holds
    1 where there is a line across the picture and 2 where there is one along it. A score that
    beats `beat` is returned, with its homography in `best`.
    """
    for near in range(4):
        for far in range(near + 1, 4):
            for left in range(5):
                for right in range(left + 1, 5):
                    x, length = ACROSS[near], ACROSS[far] - ACROSS[near]
                    y, width = ALONG[left], ALONG[right] - ALONG[left]
                    box = x, y, length, width
                    if _score(quad, box, painted, bend, 5) < 0.5 * beat:
                        continue
                    score = _score(quad, box, painted, bend, 32)
                    if score > beat:
                        beat = score
                        for row in range(3):
                            best[row, 0], best[row, 1] = quad[row, 0] / length, quad[row, 1] / width
                            best[row, 2] = quad[row, 2] - best[row, 0] * x - best[row, 1] * y
    return beat


@kernel
def _score(
    quad: np.ndarray, box: tuple[float, ...], painted: np.ndarray, bend: float, samples: int
) -> float:
    """Cells of the court's lines that lie on paint, less half of those that do not."""
    rows, columns = painted.shape
    score = 0.0
    for line in range(len(ENDS)):
        kind = 1 if ENDS[line, 0, 0] == ENDS[line, 1, 0] else 2
        s, t = (ENDS[line, 0, 0] - box[0]) / box[2], (ENDS[line, 0, 1] - box[1]) / box[3]
        ds = (ENDS[line, 1, 0] - ENDS[line, 0, 0]) / box[2] / samples
        dt = (ENDS[line, 1, 1] - ENDS[line, 0, 1]) / box[3] / samples
        last_x = last_y = 0.0
        for i in range(samples + 1):
            w = quad[2, 0] * s + quad[2, 1] * t + quad[2, 2]
            if w <= 0:
                return -1e9
            x = (quad[0, 0] * s + quad[0, 1] * t + quad[0, 2]) / w
            y = (quad[1, 0] * s + quad[1, 1] * t + quad[1, 2]) / w
            s, t = s + ds, t + dt
            middle_x, middle_y = (x + last_x) / 2, (y + last_y) / 2
            shrink = 2 / (1 + math.sqrt(1 - 4 * bend * (middle_x**2 + middle_y**2)))
            column, row = middle_x * shrink + columns / 2, middle_y * shrink + rows / 2
            if i and 0 <= column < columns and 0 <= row < rows:
                length = min(math.sqrt((x - last_x) ** 2 + (y - last_y) ** 2) * shrink, rows / 2)
                score += length if painted[int(row), int(column)] & kind else -0.5 * length
            last_x, last_y = x, y
    return score
