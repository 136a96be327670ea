"""What the fixed cameras see."""

from collections.abc import Collection
from typing import Annotated

import msgspec
from msgspec import Meta

from streamer.court import LANDMARKS, Side
from streamer.messages.base import Count, Message, Metres, Name, Speed, Stream

Pixel = Annotated[float, Meta(ge=-1e5, le=1e5)]


def check_landmarks(landmarks: Collection[str]) -> None:
    if unknown := [name for name in landmarks if name not in LANDMARKS]:
        raise ValueError(
            f"unknown landmark {unknown[0][:40]!r}: choose from {', '.join(LANDMARKS)}"
        )
    if 0 < len(landmarks) < 4:
        raise ValueError(f"a calibration needs four or more landmarks, not {len(landmarks)}")


class Person(msgspec.Struct, kw_only=True):
    """Someone's feet on the court."""

    side: Side
    x: Metres
    y: Metres
    vx: Speed = 0.0
    vy: Speed = 0.0
    # Left, top, right and bottom in the frame's pixels.
    box: tuple[int, int, int, int] | None = None
    name: Name | None = None


class Track(Message, kw_only=True):
    """At most one player per end, for each frame of the camera named by `source`."""

    stream = Stream("track", "output", latest=1)

    frame: Count
    players: Annotated[list[Person], Meta(max_length=2)]
    # Anyone else who is playing: a doubles partner or a coach.
    others: Annotated[list[Person], Meta(max_length=64)] = []


class Silhouette(Message, kw_only=True):
    """One player's shape. The part is a `height` x `width` mask of their box, 0 or 255."""

    stream = Stream("silhouette", "internal", latest=16)

    frame: Count
    person: Person
    hu: tuple[float, ...]
    width: Count
    height: Count
    parts: tuple[memoryview, ...] = ()


class Preview(Message, kw_only=True):
    """A small copy of a frame, a few times a second. Parts: an I420 picture, then its mask."""

    stream = Stream("preview", "internal", latest=1)

    width: Count
    height: Count
    frame_width: Count
    frame_height: Count
    mask_width: Count
    mask_height: Count
    parts: tuple[memoryview, ...] = ()


class Calibration(Message, kw_only=True):
    """Where a person saw four or more of `court.LANDMARKS`. With none, the court is sought."""

    stream = Stream("calibration", "control", kept=True, key="camera")

    camera: Name
    landmarks: dict[str, tuple[Pixel, Pixel]]

    def __post_init__(self) -> None:
        check_landmarks(self.landmarks)


class View(Message, kw_only=True):
    """The calibration in use for the camera named by `source`, sent whenever it changes."""

    stream = Stream("view", "internal", kept=True)

    width: Count
    height: Count
    # Row-major 3 x 3, from court (x, y, 1) to undistorted pixels.
    homography: tuple[float, ...]
    distortion: float = 0.0
    # Every one of `court.LANDMARKS` in the frame's pixels, with distortion applied.
    landmarks: dict[str, tuple[float, float]]
