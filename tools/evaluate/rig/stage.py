"""Films a clip: a crew's speed steps go as VISCA bytes to simulated heads, in simulated time."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from math import atan, degrees, dist
from typing import Literal, Protocol

import numpy as np

from streamer.court import SIDES, Side
from streamer.messages.base import Message
from streamer.messages.motion import Stroke
from streamer.messages.steering import Drive
from streamer.messages.system import Tick
from streamer.simulation.head.mechanics import Mechanics
from streamer.simulation.head.visca import ViscaCamera
from streamer.steering.director import AIM_HEIGHT, PLAYER_HEIGHT
from streamer.steering.drivers.link import STOP
from streamer.steering.drivers.visca_session import ViscaSession
from streamer.steering.geometry import sight
from streamer.steering.profiles import profile_of
from streamer.steering.settings import GANTRY, HeadSettings
from tools.evaluate.rig.clips import Clip

# A hair over the command period, so that rounding never makes the driver skip an inquiry.
SLOT = 0.050001
# Seconds that tracks and a punctual feed take to arrive, and that spotting a stroke on video takes.
TRANSIT, SPOTTING = 0.04, 0.3
PROFILE = profile_of(HeadSettings(name="srg"))

Role = Literal["follow", "next_hitter"]


@dataclass(frozen=True)
class Setup:
    role: Role = "follow"
    delay: float = 0.2
    # Seconds by which the feed is late; None for no feed.
    feed_late: float | None = 0.0
    tracks: bool = True
    memory: bool = True

    @property
    def turn_lag(self) -> float:
        """Seconds after a hit until it is known."""
        return SPOTTING if self.feed_late is None else TRANSIT + self.feed_late

    @property
    def heads(self) -> tuple[HeadSettings, ...]:
        """A head per player, named for the end, or one for the next hitter."""
        return _heads(self.role, self.delay)


@cache
def _heads(role: Role, delay: float) -> tuple[HeadSettings, ...]:
    return tuple(
        HeadSettings(
            name=side or role,
            protocol="visca",
            simulated=True,
            role=role,
            subject=side,
            delay=delay,
        )
        for side in (SIDES if role == "follow" else (None,))
    )


class Crew(Protocol):
    """Our `Steering`, or the baseline."""

    def handle(self, message: Message) -> Iterable[Message]: ...


def picture_height(x: float, y: float) -> float:
    """The degrees at which a player there is half the picture high."""
    return 2 * degrees(atan(PLAYER_HEIGHT / dist(GANTRY, (x, y, AIM_HEIGHT))))


def first_subject(head: HeadSettings, clip: Clip) -> Side:
    return next((side for side in SIDES if side == head.subject), clip.hits[0].side)


def arrivals(clip: Clip, setup: Setup) -> list[tuple[float, Message]]:
    """Each input, after the time at which it arrives."""
    inputs: list[tuple[float, Message]] = []
    if setup.tracks:
        inputs += [(track.time + TRANSIT, track) for track in clip.tracks]
    if setup.feed_late is None:
        inputs += [(hit.time + SPOTTING, _stroke(hit.time, hit.side)) for hit in clip.hits]
    else:
        feed = clip.feed if setup.memory else clip.forgetful_feed
        inputs += [(message.time + setup.turn_lag, message) for message in feed]
    # The point before tells both crews who is serving.
    inputs.append((-5.0, _stroke(-5.0, clip.hits[0].side, "serve")))
    return sorted(inputs, key=lambda arrival: arrival[0])


def _stroke(time: float, side: Side, kind: Literal["serve", "forehand"] = "forehand") -> Stroke:
    return Stroke(
        time=time,
        kind=kind,
        contact_time=time,
        player=side,
        side=side,
        confidence=1,
        sensor="video",
    )


def film(
    clip: Clip, setup: Setup, hire: Callable[[Sequence[HeadSettings]], Crew]
) -> dict[str, np.ndarray]:
    """By head, [slot, (pan, tilt, zoom, pan speed, tilt speed)]. Each starts on its subject."""
    crew, waiting = hire(setup.heads), deque(arrivals(clip, setup))
    wires = {head.name: _Wire(head, clip) for head in setup.heads}
    poses: dict[str, list[tuple[float, ...]]] = {name: [] for name in wires}
    for slot in range(int(clip.end / SLOT) + 2):
        now = slot * SLOT
        while waiting and waiting[0][0] <= now:
            list(crew.handle(waiting.popleft()[1]))
        for name, wire in wires.items():
            wire.exchange(now, crew)
            motors = wire.camera.mechanics
            poses[name].append((*motors.pose(now), motors.pan.speed, motors.tilt.speed))
        for order in list(crew.handle(Tick(time=now))):
            if isinstance(order, Drive):
                wires[order.head].session.want((order.pan, order.tilt, order.zoom))
                wires[order.head].exchange(now, crew)
    return {name: np.array(rows) for name, rows in poses.items()}


class _Wire:
    def __init__(self, head: HeadSettings, clip: Clip) -> None:
        mechanics = Mechanics(PROFILE, head.delay, head.acceleration)
        x, y = clip.place(first_subject(head, clip), 0.0)
        travel = PROFILE.travel(PROFILE.zoom_for(picture_height(x, y)))
        start = *sight(GANTRY, x, y, AIM_HEIGHT), travel
        for motor, position in zip(mechanics.motors, start, strict=True):
            motor.put(position, 0.0)
        self.camera = ViscaCamera(mechanics, header=True)
        self.session = ViscaSession(head.name, PROFILE, header=True)
        self.session.want(STOP)

    def exchange(self, now: float, crew: Crew) -> None:
        while self.session.next_due() <= now:
            for request in self.session.outgoing(now):
                for reply in self.camera.receive(request, now):
                    if state := self.session.receive(reply, now):
                        list(crew.handle(state))
