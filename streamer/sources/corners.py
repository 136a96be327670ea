"""The court's corners as users type them, as a calibration for a video file."""

import re
from collections.abc import Iterable, Iterator

from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.video import Frame
from streamer.messages.vision import Calibration

CORNER_NAMES = ("far-left-corner", "far-right-corner", "near-right-corner", "near-left-corner")
Landmarks = dict[str, tuple[float, float]]


def parse_corners(text: str | None) -> Landmarks:
    if text is None:
        return {}
    try:
        numbers = [float(number) for number in re.findall(r"[^\s,;()\[\]]+", text)]
        points = list(zip(numbers[::2], numbers[1::2], strict=True))
        if not all(abs(number) <= 1e5 for number in numbers):
            raise ValueError
        return dict(zip(CORNER_NAMES, points, strict=True))
    except ValueError:
        raise StreamerError(
            f'--corners is "x,y x,y x,y x,y" in pixels, not {text!r}: '
            "far-left, far-right, near-right, near-left"
        ) from None


def calibrated(messages: Iterable[Message], landmarks: Landmarks) -> Iterator[Message]:
    """Put a calibration before each camera's first frame."""
    cameras = set()
    for message in messages:
        if landmarks and isinstance(message, Frame) and message.source not in cameras:
            cameras.add(message.source)
            try:
                yield Calibration(time=message.time, camera=message.source, landmarks=landmarks)
            except ValueError as error:
                raise StreamerError(f"--corners: {error}") from error
        yield message
