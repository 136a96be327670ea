"""A copy of the video with the court, the players and their strokes drawn on it."""

from collections import deque
from contextlib import ExitStack
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Self

import av
import cv2
import numpy as np

from streamer import court
from streamer.coaching.stroke_index import time_code
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.motion import Stroke
from streamer.messages.video import Frame
from streamer.messages.vision import Person, Track, View
from streamer.sources.video.convert import to_av
from streamer.vision.calibration.geometry import CourtMap

SUFFIXES = (".mp4", ".mov", ".mkv")
LONGEST_SIDE = 1920
TICK = Fraction(1, 90_000)
# A stroke is named after it happens, so frames wait this many seconds for their captions.
HOLD, MOST_HELD = 1.7, 110
# Seconds around the contact for which a caption shows.
CAPTION = (-0.2, 0.9)
# Blue, green, red.
COLOURS = {"near": (60, 220, 255), "far": (255, 210, 90)}
WHITE, DARK, LINE = (255, 255, 255), (35, 30, 25), (120, 255, 120)
# Points along each painted line, which a wide lens bends.
PAINT = np.array([np.linspace(start, end, 16) for start, end in court.LINES])


@dataclass
class _Held:
    time: float
    picture: av.VideoFrame
    # From the frame's pixels to the picture's.
    scale: float
    lines: np.ndarray | None
    people: list[Person] = field(default_factory=list)


class AnnotatedVideo:
    """Films the first camera that it is fed. Videos fed one after another are joined."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in SUFFIXES:
            raise StreamerError(
                f"an annotated video ends in {', '.join(SUFFIXES)}: not {path.name}"
            )
        self._path = path
        self._stream: av.VideoStream | None = None
        self._held: deque[_Held] = deque()
        self._strokes: deque[Stroke] = deque(maxlen=16)
        self._lines: np.ndarray | None = None
        self._source: str | None = None
        self._offset, self._last_stamp = 0.0, -1

    def __enter__(self) -> Self:
        self._closing = ExitStack()
        self._container = self._closing.enter_context(av.open(f"file:{self._path}", "w"))
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        with self._closing:
            self._flush()
            if self._stream:
                self._container.mux(self._stream.encode())
            elif not failure:
                raise StreamerError(f"there was no video to annotate, so {self._path} is not made")

    def add(self, message: Message) -> None:
        match message:
            case Frame():
                self._take(message)
            case Stroke():
                self._strokes.append(message)
            case View() if message.source == self._source:
                pixels = CourtMap.of(message).to_pixels(PAINT.reshape(-1, 2))
                self._lines = self._held[-1].lines = pixels.reshape(PAINT.shape)
            case Track() if message.source == self._source:
                self._held[-1].people = message.players

    def _take(self, frame: Frame) -> None:
        if not self._held or frame.time < self._held[-1].time - 1e-3:
            self._flush()
            self._strokes.clear()
            self._source, self._lines = frame.source, None
            self._offset = float((self._last_stamp + 1) * TICK) - frame.time
        elif frame.source != self._source:
            return
        stream = self._stream = self._stream or self._open_stream(frame)
        codec = stream.codec_context
        scale = min(codec.width / frame.width, codec.height / frame.height)
        picture = to_av(frame).reformat(round(frame.width * scale), round(frame.height * scale))
        self._held.append(_Held(frame.time, picture, scale, self._lines))
        while frame.time - self._held[0].time > HOLD or len(self._held) > MOST_HELD:
            self._write(self._held.popleft())

    def _open_stream(self, frame: Frame) -> av.VideoStream:
        scale = min(1.0, LONGEST_SIDE / max(frame.width, frame.height))
        stream = self._container.add_stream("libx264", options={"preset": "superfast", "crf": "23"})
        codec = stream.codec_context
        codec.width, codec.height = (2 * round(n * scale / 2) for n in (frame.width, frame.height))
        codec.time_base = TICK
        return stream

    def _flush(self) -> None:
        while self._held:
            self._write(self._held.popleft())

    def _write(self, held: _Held) -> None:
        assert self._stream
        pixels = held.picture.to_ndarray(format="bgr24")
        codec = self._stream.codec_context
        below, beside = codec.height - pixels.shape[0], codec.width - pixels.shape[1]
        canvas = cv2.copyMakeBorder(pixels, 0, below, 0, beside, cv2.BORDER_CONSTANT)
        current = [
            s for s in self._strokes if CAPTION[0] <= held.time - s.contact_time <= CAPTION[1]
        ]
        _draw(canvas, held, current)
        planes = cv2.cvtColor(canvas, cv2.COLOR_BGR2YUV_I420)
        picture = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        self._last_stamp = max(round((held.time + self._offset) / TICK), self._last_stamp + 1)
        picture.pts, picture.time_base = self._last_stamp, TICK
        self._container.mux(self._stream.encode(picture))


def _draw(canvas: np.ndarray, held: _Held, strokes: list[Stroke]) -> None:
    unit = max(canvas.shape) / 1920
    for line in () if held.lines is None else held.lines * held.scale:
        in_reach = line[(np.abs(line) < 3 * LONGEST_SIDE).all(1)]
        cv2.polylines(canvas, [np.rint(in_reach).astype(np.int32)], False, LINE, 1, cv2.LINE_AA)
    for person in held.people:
        if person.box:
            left, top, right, bottom = (round(edge * held.scale) for edge in person.box)
            colour = COLOURS[person.side]
            cv2.rectangle(canvas, (left, top), (right, bottom), colour, max(1, round(2 * unit)))
            _label(canvas, person.name or person.side, left, bottom + 30 * unit, 0.6 * unit, colour)
            for stroke in strokes:
                if stroke.side == person.side:
                    _label(canvas, _kind(stroke), left, top - 14 * unit, unit, colour)
    texts = [time_code(held.time), *(f"{stroke.player}: {_kind(stroke)}" for stroke in strokes)]
    for row, text in enumerate(texts, 1):
        _label(canvas, text, 24 * unit, 48 * unit * row, 0.9 * unit, WHITE)
    _draw_map(canvas, held.people, 9 * unit)


def _kind(stroke: Stroke) -> str:
    return stroke.kind.replace("_", " ")


def _label(canvas: np.ndarray, text: str, x: float, y: float, size: float, colour: tuple) -> None:
    size = max(size, 0.4)
    font, weight, margin = cv2.FONT_HERSHEY_SIMPLEX, max(1, round(2 * size)), round(8 * size)
    (width, height), _ = cv2.getTextSize(text, font, size, weight)
    x, y = int(min(x, canvas.shape[1] - width)), int(np.clip(y, height, canvas.shape[0] - margin))
    cv2.rectangle(
        canvas, (x - margin, y - height - margin), (x + width + margin, y + margin), DARK, -1
    )
    cv2.putText(canvas, text, (x, y), font, size, colour, weight, cv2.LINE_AA)


def _draw_map(canvas: np.ndarray, people: list[Person], metre: float) -> None:
    """The court from above, in the top right corner."""

    def at(x: float, y: float) -> tuple[int, int]:
        return round(canvas.shape[1] - (11 + y) * metre), round((20 - x) * metre)

    cv2.rectangle(canvas, at(18, 9), at(-18, -9), DARK, -1)
    for start, end in (*court.LINES, ((0, -court.POST_Y), (0, court.POST_Y))):
        cv2.line(canvas, at(*start), at(*end), WHITE)
    for person in people:
        radius = max(2, round(0.7 * metre))
        cv2.circle(canvas, at(person.x, person.y), radius, COLOURS[person.side], -1, cv2.LINE_AA)
