"""An endless simulated match, as the truth and as the three inputs."""

import heapq
import math
from collections.abc import Iterator
from itertools import takewhile
from operator import attrgetter
from random import Random

import numpy as np
from msgspec.structs import replace

from streamer import court
from streamer.messages.base import Message
from streamer.messages.graphics import Truth
from streamer.messages.motion import Markers
from streamer.messages.tracking import Ball, Lineup, PointEnd, Position, Stage
from streamer.messages.video import Frame
from streamer.messages.vision import Calibration
from streamer.simulation.athlete import PLAYERS, Athlete
from streamer.simulation.ball import Event
from streamer.simulation.markers import Suit
from streamer.simulation.pinhole import Pinhole
from streamer.simulation.point import SAMPLE_RATE, Point, Shot, starting_place, take_marks
from streamer.simulation.scoreboard import Scoreboard

CAMERA, FEED, RIG = "main", "tracking", "mocap"
TRUTH_RATE = 25


def points(seed: int = 0) -> Iterator[Point]:
    """The match's points, each starting as the last one ends. A fault counts as one."""
    random, board = Random(seed), Scoreboard()
    places, time = [starting_place(True, True, True), starting_place(False, False, True)], 0.0
    while True:
        athletes = [Athlete(*pair) for pair in zip(PLAYERS, places, strict=True)]
        ready = time and take_marks(athletes, board.server, board.near, board.deuce_court, time)
        point = Point(board.score(time, f"simulated-{seed}"), athletes, board.server, ready, random)
        yield point
        if point.ending == "fault":
            board.fault()
        else:
            board.award(point.winner)
        places, time = [athlete.destination for athlete in athletes], point.end


def messages(
    seed: int = 0,
    seconds: float | None = None,
    size: tuple[int, int] | None = (1280, 720),
    frame_rate: float = 25,
    marker_rate: float = 100,
    marker_count: int | None = None,
    marks: bool = True,
    truth: bool = False,
) -> Iterator[Message]:
    """Every input in time order from 0. No `size` means no video, and no `marker_rate` no markers.

    Player A wears the markers. `truth` adds what a simulated head needs to draw its picture.
    """
    inputs = [_tracking(seed, marks)]
    if size:
        inputs.insert(0, _video(seed, Pinhole(size=size), frame_rate))
    if marker_rate:
        inputs.append(_mocap(seed, marker_rate, Suit(marker_count)))
    if truth:
        inputs.append(_truth(seed))
    merged = heapq.merge(*inputs, key=attrgetter("time"))
    return takewhile(lambda message: seconds is None or message.time < seconds, merged)


def _ticks(start: float, end: float, rate: float) -> np.ndarray:
    return np.arange(math.ceil(start * rate), math.ceil(end * rate)) / rate


def _moments(seed: int, rate: float) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
    for point in points(seed):
        times = _ticks(point.start, point.end, rate)
        yield from zip(times.tolist(), point.bodies_at(times), point.ball_at(times), strict=True)


def _video(seed: int, camera: Pinhole, rate: float) -> Iterator[Message]:
    from streamer.simulation.scene import Scene

    corners = {name: spot for name, spot in court.LANDMARKS.items() if name.endswith("corner")}
    pixels = camera.project(np.array([(x, y, 0) for x, y in corners.values()])).round(2).tolist()
    landmarks = {name: (x, y) for name, (x, y) in zip(corners, pixels, strict=True)}
    yield Calibration(time=0.0, source=CAMERA, camera=CAMERA, landmarks=landmarks)
    scene, (width, height) = Scene(camera), camera.size
    for index, (time, bodies, ball) in enumerate(_moments(seed, rate)):
        parts = (scene.draw(bodies, ball).reshape(-1).data,)
        yield Frame(time=time, source=CAMERA, width=width, height=height, index=index, parts=parts)


def _truth(seed: int) -> Iterator[Truth]:
    for time, bodies, ball in _moments(seed, TRUTH_RATE):
        parts = (_part(bodies), _part(ball))
        yield Truth(time=time, source=FEED, parts=parts)


def _mocap(seed: int, rate: float, suit: Suit) -> Iterator[Markers]:
    noise, subject = np.random.default_rng(abs(seed)), PLAYERS[0].name
    for point in points(seed):
        times = _ticks(point.start, point.end, rate)
        frames = suit.positions(point.athletes[0].joints(times))
        frames += noise.normal(0, 0.0005, frames.shape)
        for time, frame in zip(times.tolist(), frames, strict=True):
            parts = (_part(frame),)
            yield Markers(time=time, source=RIG, names=suit.names, subject=subject, parts=parts)


def _part(array: np.ndarray) -> memoryview:
    return memoryview(array.astype(np.float32).tobytes())


def _tracking(seed: int, marked: bool) -> Iterator[Message]:
    ends = None
    for point in points(seed):
        match, name = point.score.match, point.score.point
        news: list[Message] = []
        near, far = sorted(point.athletes, key=lambda athlete: athlete.destination[0])
        if ends != (ends := (near.habits.player, far.habits.player)):
            passing = (point.start + point.ready) / 2
            news.append(Lineup(time=passing, match=match, near=ends[0], far=ends[1]))
        news.append(replace(point.score, time=point.ready))
        news += _samples(point, marked)
        ending, strikes = point.ending, len(point.shots)
        news.append(
            PointEnd(time=point.decided, match=match, point=name, ending=ending, strikes=strikes)
        )
        yield from (replace(item, source=FEED) for item in sorted(news, key=attrgetter("time")))


def _events(point: Point) -> Iterator[tuple[float, tuple[Stage, Shot, Event]]]:
    for shot in point.shots:
        stages: list[tuple[Stage, Event | None]] = [
            ("hit", Event(0.0, shot.contact)),
            ("net", shot.path.net),
            ("bounce", shot.path.bounces[0]),
        ]
        for stage, event in stages:
            if event:
                yield round(shot.time + event.time, 6), (stage, shot, event)


def _samples(point: Point, marked: bool) -> Iterator[Ball]:
    """Plain samples and, if `marked`, each event at its exact time."""
    events = dict(_events(point)) if marked else {}
    times = np.union1d(_ticks(point.start, point.end, SAMPLE_RATE), list(events))
    feet = np.stack([athlete.places(times)[:, :2] for athlete in point.athletes], axis=1)
    rows = zip(times.tolist(), point.ball_at(times).round(3).tolist(), feet.round(3), strict=True)
    for time, position, places in rows:
        players = [
            Position(side=side, x=x, y=y)
            for side, (x, y) in zip(court.SIDES, sorted(places.tolist()), strict=True)
        ]
        sample = Ball(time=time, match=point.score.match, point=point.score.point, players=players)
        if time in events:
            sample.mark, shot, event = events[time]
            sample.strike = shot.strike
            position = [round(value, 3) for value in event.position]
            if sample.mark == "hit":
                sample.speed = round(shot.path.speed, 2)
        if not math.isnan(position[0]):
            sample.x, sample.y, sample.z = position
        yield sample
