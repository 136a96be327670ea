"""A plain court with block figures on it, whose places are known exactly."""

import cv2
import numpy as np

from streamer import court
from streamer.messages.video import Frame
from streamer.messages.vision import Track
from streamer.vision.calibration.geometry import CourtMap, Lens

WIDTH, HEIGHT = 640, 360
RATE = 25
CORNERS = {
    "far-left-corner": (195.0, 95.0),
    "far-right-corner": (445.0, 95.0),
    "near-right-corner": (545.0, 285.0),
    "near-left-corner": (95.0, 285.0),
}
CLAY, RED, WHITE, NAVY = (70, 110, 190), (40, 40, 215), (240, 240, 240), (90, 30, 20)


class Stage:
    def __init__(self, corners=CORNERS, lines=True, ground=CLAY):
        self.mapping = CourtMap.through(corners, Lens((WIDTH, HEIGHT)))
        self.empty = np.full((HEIGHT, WIDTH, 3), ground, np.uint8)
        self.empty[:24] = cv2.resize(
            scenery(1, (3, 80)), (WIDTH, 24), interpolation=cv2.INTER_NEAREST
        )
        if lines:
            ends = (self.mapping.to_pixels(court.LINES) * 16).round().astype(np.int32)
            cv2.polylines(self.empty, ends, False, WHITE, 2, cv2.LINE_AA, 4)
        self._noise = np.random.default_rng(0).integers(0, 5, (7, HEIGHT, WIDTH, 3), np.uint8)
        self._drawn = 0

    def draw(self, *people, shade=None):
        """Each person is (x, y, shirt). Returns the picture, and the mask of their bodies."""
        picture, mask = self.empty.copy(), np.zeros((HEIGHT, WIDTH), np.uint8)
        for x, y, shirt in sorted(people, reverse=True):
            feet, scale = self.mapping.to_pixels((x, y)), self.mapping.scale((x, y))

            def cells(left, right, low, high, feet=feet, scale=scale):
                corners = feet + scale * np.array([(left, -high), (right, -low)])
                (x0, y0), (x1, y1) = corners.round().astype(int).clip(0)
                return slice(y0, y1), slice(x0, x1)

            if shade:
                shadow = cells(0.2, 2.0, -0.3, 0.1)
                picture[shadow] = picture[shadow] * shade
            for part, colour in (
                ((-0.25, -0.05, 0, 0.8), NAVY),
                ((0.05, 0.25, 0, 0.8), NAVY),
                ((-0.3, 0.3, 0.8, 1.5), shirt),
                ((-0.11, 0.11, 1.5, 1.8), (30, 30, 30)),
            ):
                picture[cells(*part)], mask[cells(*part)] = colour, 255
        self._drawn += 1
        return cv2.add(picture, self._noise[self._drawn % len(self._noise)]), mask


def scenery(seed, shape=(HEIGHT // 8, WIDTH // 8)):
    return np.random.default_rng(seed).integers(0, 220, (*shape, 3), np.uint8)


def elsewhere(seed=5):
    """A picture with no court in it."""
    return cv2.resize(scenery(seed), (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST)


def shifted(picture, dx, dy):
    move = np.array([[1.0, 0, dx], [0, 1, dy]])
    return cv2.warpAffine(picture, move, picture.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def frame_of(picture, index, source="main"):
    height, width, _ = picture.shape
    parts = (cv2.cvtColor(picture, cv2.COLOR_BGR2YUV_I420).ravel().data,)
    return Frame(time=index / RATE, source=source, width=width, height=height, parts=parts)


def show(vision, picture, index, source="main"):
    """The track comes first, then whatever else."""
    outputs = list(vision.handle(frame_of(picture, index, source)))
    assert isinstance(outputs[0], Track)
    return outputs


def rally(index):
    """Two players running from side to side."""
    swing = np.sin(index / RATE * 1.2)
    return (-11.0, 3 * swing, RED), (12.5, -2.5 * swing, WHITE)


def miss(track, people):
    """The larger of the two players' errors, in metres."""
    assert [player.side for player in track.players] == ["near", "far"]
    places = [(player.x, player.y) for player in track.players]
    return np.hypot(*np.subtract(places, sorted(person[:2] for person in people)).T).max()


def overlap(mask, truth):
    return np.count_nonzero(mask & truth) / np.count_nonzero(mask | truth)
