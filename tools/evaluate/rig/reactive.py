"""The baseline: a PID follower with velocity feed-forward, and the search that tunes it.

It gets every help short of a forecast or a model of the head: a filter for each player, a lead
along their velocity, smoothing, the true speed steps, and gains of its own for each axis and
set-up.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numba import njit
from scipy.optimize import differential_evolution

from streamer.court import SIDES, Side, opposite
from streamer.messages.base import Message
from streamer.messages.motion import Stroke
from streamer.messages.steering import Drive, HeadState
from streamer.messages.system import Tick
from streamer.messages.tracking import Play
from streamer.messages.vision import Track
from streamer.simulation.head import mechanics
from streamer.steering.director import AIM_HEIGHT
from streamer.steering.geometry import sight
from streamer.steering.settings import GANTRY, HeadSettings
from tools.evaluate.rig.clips import FRAME_RATE, Clip
from tools.evaluate.rig.stage import PROFILE, SLOT, Setup, arrivals, first_subject, picture_height

# Each gain, with the range that is searched.
GAINS = {
    "alpha": (0.05, 1.0),
    "beta": (0.0, 0.4),
    "lead": (0.0, 0.6),
    "proportional": (0.2, 7.0),
    "integral": (0.0, 2.0),
    "derivative": (0.0, 1.2),
    "feed_forward": (-0.3, 1.5),
    "smoothing": (0.0, 0.8),
}
SPEEDS = [
    np.array([*(-speed for speed in reversed(table)), 0.0, *table])
    for table in (PROFILE.pan_speeds, PROFILE.tilt_speeds)
]
_glide = njit(mechanics.glide)


@njit
def _sight(estimate: np.ndarray, angle: float, gains: np.ndarray) -> None:
    """An alpha-beta filter's angle and rate, a frame later."""
    if np.isnan(estimate[0]):
        estimate[0], estimate[1] = angle, 0.0
    miss = angle - estimate[0] - estimate[1] / FRAME_RATE
    estimate[0] = angle - (1 - gains[0]) * miss
    estimate[1] += gains[1] * miss * FRAME_RATE


@njit
def _pid(
    memory: np.ndarray, estimate: np.ndarray, position: float, gains: np.ndarray, speeds: np.ndarray
) -> int:
    """The index of the next speed. `memory` is the last position, the integral and the output."""
    _, _, lead, proportional, integral, derivative, feed_forward, smoothing = gains
    if np.isnan(estimate[0]):
        return len(speeds) // 2
    error = estimate[0] + lead * estimate[1] - position
    closing = estimate[1] - (0.0 if np.isnan(memory[0]) else (position - memory[0]) / SLOT)
    memory[0], memory[1] = position, min(max(memory[1] + error * SLOT, -1.0), 1.0)
    wanted = proportional * error + integral * memory[1] + derivative * closing
    memory[2] += (1 - smoothing) * (wanted + feed_forward * estimate[1] - memory[2])
    above = min(max(np.searchsorted(speeds, memory[2]), 1), len(speeds) - 1)
    return above - (memory[2] - speeds[above - 1] < speeds[above] - memory[2])


def _next_hitter(message: Message) -> Side | None:
    if isinstance(message, Stroke) and message.side:
        # The only serve that comes as one is the last point's, which names the server.
        return message.side if message.kind == "serve" else opposite(message.side)
    if isinstance(message, Play) and message.stage == "hit":
        return opposite(message.side)
    return None


def _angles(track: Track) -> list[tuple[float, float]]:
    return [sight(GANTRY, person.x, person.y, AIM_HEIGHT) for person in track.players]


class Reactive:
    """`gains` is [axis, gain]."""

    def __init__(self, heads: Sequence[HeadSettings], gains: np.ndarray) -> None:
        self.heads, self.gains = heads, gains
        self.estimates = np.full((len(SIDES), 2, 2), np.nan)
        self.memories = {head.name: np.array([[np.nan, 0.0, 0.0]] * 2) for head in heads}
        self.positions: dict[str, tuple[float, float]] = {}
        self.turn: Side = "near"

    def handle(self, message: Message) -> Iterator[Drive]:
        self.turn = _next_hitter(message) or self.turn
        if isinstance(message, HeadState):
            self.positions[message.head] = message.pan, message.tilt
        elif isinstance(message, Track):
            for estimates, angles in zip(self.estimates, _angles(message), strict=True):
                for axis in (0, 1):
                    _sight(estimates[axis], angles[axis], self.gains[axis])
        elif isinstance(message, Tick):
            for head in self.heads:
                estimates = self.estimates[SIDES.index(head.subject or self.turn)]
                states = self.memories[head.name], estimates, self.positions[head.name]
                pan, tilt = (
                    _pid(*axis) - len(axis[-1]) // 2
                    for axis in zip(*states, self.gains, SPEEDS, strict=True)
                )
                yield Drive(time=message.time, head=head.name, pan=pan, tilt=tilt, zoom=0)


def tune(clips: Sequence[Clip], setup: Setup) -> np.ndarray:
    """The [axis, gain] with the least centring error at contact, by differential evolution."""
    reels = [_reel(clip, setup, head) for clip in clips for head in setup.heads]
    script, head = np.concatenate(reels), setup.heads[0]
    return np.array(
        [
            differential_evolution(
                _rehearse,
                list(GAINS.values()),
                (script[:, axis].copy(), SPEEDS[axis], round(head.delay / SLOT), head.acceleration),
                maxiter=25,
                popsize=5,
                polish=False,
                seed=0,
            ).x
            for axis in (0, 1)
        ]
    )


# The kinds of row in a script. Each row is a kind and three values.
START, SIGHT, STEER, CONTACT = range(4)


def _reel(clip: Clip, setup: Setup, head: HeadSettings) -> np.ndarray:
    """One head's clip as [row, axis, value], for a search that could not afford VISCA's bytes."""
    side, waiting = first_subject(head, clip), arrivals(clip, setup)[::-1]
    hits = [hit for hit in clip.hits[:0:-1] if head.subject in (None, hit.side)]
    start = sight(GANTRY, *clip.place(side, 0.0), AIM_HEIGHT)
    rows = [[(START, angle, 0, 0) for angle in start]]
    now = 0.0
    while hits:
        while waiting and waiting[-1][0] <= now:
            message = waiting.pop()[1]
            if head.subject is None:
                side = _next_hitter(message) or side
            if isinstance(message, Track):
                rows.append([(SIGHT, *pair, 0) for pair in zip(*_angles(message), strict=True)])
        if hits[-1].time < now + SLOT / 2:
            hit = hits.pop()
            place = clip.place(hit.side, hit.time)
            aim, height = sight(GANTRY, *place, AIM_HEIGHT), picture_height(*place)
            rows.append([(CONTACT, angle, height, hit.time - now) for angle in aim])
        rows.append([(STEER, SIDES.index(side), 0, 0)] * 2)
        now += SLOT
    return np.array(rows, dtype=float)


@njit
def _rehearse(
    gains: np.ndarray, script: np.ndarray, speeds: np.ndarray, delay: int, acceleration: float
) -> float:
    """One axis's total error at the contacts, in picture heights."""
    estimates, memory, underway = np.empty((2, 2)), np.empty(3), np.empty(delay + 1)
    total = position = speed = 0.0
    for kind, first, second, third in script:
        if kind == START:
            position, speed, estimates[:], underway[:] = first, 0.0, np.nan, 0.0
            memory[0], memory[1:] = np.nan, 0.0
        elif kind == SIGHT:
            _sight(estimates[0], first, gains)
            _sight(estimates[1], second, gains)
        elif kind == CONTACT:
            total += abs(position + speed * third - first) / second
        else:
            for index in range(delay):
                underway[index] = underway[index + 1]
            underway[delay] = speeds[_pid(memory, estimates[int(first)], position, gains, speeds)]
            position, speed = _glide(position, speed, underway[0], SLOT, acceleration)
    return total
