"""One player through one point: where they run, and when they swing."""

from dataclasses import dataclass, field

import numpy as np

from streamer.court import Hand
from streamer.messages.tracking import Player
from streamer.simulation import body


@dataclass(frozen=True)
class Habits:
    name: str
    hand: Hand
    # Shares of rally shots sent across the court, and missed.
    cross_court: float
    errors: float
    # The usual length of a shot from the net, and the usual place behind it, in metres.
    depth: float
    home: float
    # Ball speeds and the ball's surface speed, in m/s.
    pace: float
    serve_pace: float
    topspin: float
    # The share of serves aimed at the sideline.
    wide_serves: float

    @property
    def player(self) -> Player:
        return Player(name=self.name, hand=self.hand)


PLAYERS = (
    Habits("Player A", "right", 0.78, 0.13, 9.6, 12.5, 31.0, 50.0, 7.0, 0.7),
    Habits("Player B", "left", 0.35, 0.10, 8.2, 13.2, 28.0, 45.0, 10.0, 0.3),
)


@dataclass
class Athlete:
    """A place is (x, y, heading). Movement is a sum of smooth moves, which may overlap."""

    habits: Habits
    origin: np.ndarray
    moves: list[tuple[float, float, np.ndarray]] = field(default_factory=list)
    swings: list[tuple[float, body.Kind]] = field(default_factory=list)

    @property
    def destination(self) -> np.ndarray:
        return self.origin + sum(change for _, _, change in self.moves)

    @property
    def rests_at(self) -> float:
        ends = [start + duration for start, duration, _ in self.moves]
        return max(ends + [time + 1.0 for time, _ in self.swings], default=0.0)

    def move(self, start: float, duration: float, x: float, y: float, turn: float = 0.0) -> None:
        self.moves.append((start, duration, np.array([x, y, turn])))

    def places(self, times: np.ndarray) -> np.ndarray:
        places = np.repeat(self.origin[None], len(times), axis=0)
        for start, duration, change in self.moves:
            places += body.ease((times - start) / duration)[:, None] * change
        return places

    def place(self, time: float) -> np.ndarray:
        return self.places(np.array([time]))[0]

    def reach(self, kind: body.Kind) -> np.ndarray:
        """From the ground under the pelvis to the strings at contact, in the court frame."""
        strings = body.joints(body.unit(body.stroke(kind, np.zeros(1))[0]))[:, -1:]
        return body.turned(strings * self._handedness, self.destination[2:])[0, 0]

    def joints(self, times: np.ndarray) -> np.ndarray:
        """[time, joint, xyz] in the court frame, in the order of `body.JOINTS`."""
        places = self.places(times)
        velocity = (self.places(times + 0.01) - places) / 0.01
        own = (body.turned(velocity[:, None], -places[:, 2])[:, 0] * self._handedness)[:, :2]
        bones = body.running(times, own)
        for time, kind in self.swings:
            if times[0] - 1.5 < time < times[-1] + 1.5:
                bones = body.blend(bones, *body.stroke(kind, times - time), np.hypot(*own.T))
        joints = body.turned(body.joints(bones) * self._handedness, places[:, 2])
        joints[..., :2] += places[:, None, :2]
        return joints[:, body.MIRRORED] if self.habits.hand == "left" else joints

    @property
    def _handedness(self) -> tuple[int, int, int]:
        return (1, -1 if self.habits.hand == "left" else 1, 1)
