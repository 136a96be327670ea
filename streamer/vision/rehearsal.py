"""A few small frames of a court with two figures on it: enough to reach every kernel."""

from collections.abc import Iterator

import cv2
import numpy as np

from streamer import court
from streamer.messages.base import Message
from streamer.messages.tracking import Lineup, Player
from streamer.messages.video import Frame
from streamer.vision.calibration.geometry import CourtMap, Lens

WIDTH, HEIGHT = 320, 200
CORNERS = {
    "far-left-corner": (90, 40),
    "far-right-corner": (230, 40),
    "near-right-corner": (290, 170),
    "near-left-corner": (30, 170),
}


def rehearsal() -> Iterator[Message]:
    mapping = CourtMap.through(CORNERS, Lens((WIDTH, HEIGHT)))
    picture = np.full((HEIGHT, WIDTH), 100, np.uint8)
    cv2.polylines(
        picture, mapping.to_pixels(court.LINES).astype(np.int32), False, 230, 1, cv2.LINE_AA
    )
    picture[130:162, 120:130] = picture[14:34, 180:187] = 20
    yield Lineup(time=0, near=Player(name="near"), far=Player(name="far"))
    for time in (0, 0.2, 0.24):
        # The last is shaken.
        picture = np.roll(picture, 3 * (time > 0.2), axis=1)
        yield Frame(
            time=time, width=WIDTH, height=HEIGHT, format="gray", parts=(picture.ravel().data,)
        )
