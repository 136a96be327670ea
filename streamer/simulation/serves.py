"""Simulated serves whose outcome follows from the racket's motion, to prove the serve pipeline.

Each server has a build, a style and a tempo, and aims at the deuce box from the near end. Each
serve strays from that aim in three stages: the stance, the drive and the arm's last tenth of a
second. The ball leaves along the racket's face, at a multiple of the racket's speed.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from streamer import court
from streamer.simulation import ball, body
from streamer.simulation.markers import Suit

RATE = 180.0
MARKER_NOISE = 0.001
REBOUND = 1.6
SPIN = 10.0
TARGET = (5.5, 2.1)
# The racket turns through this many radians either side of contact, at most this fast.
SWEEP = 2.0
SWEEP_RATE = 50.0
# When each stage of straying sets in and how long it takes, its spread in degrees of pitch and of
# yaw, and the joints that it moves, about the first of them.
_UPPER_BODY = [name for name in body.JOINTS if not name.endswith(("hip", "knee", "ankle", "toe"))]
_ARM = ["right_shoulder", "right_elbow", "right_wrist", "right_hand", "racket"]
_STAGES = (
    (-9.0, 1.0, (0.7, 1.8), body.JOINTS),
    (-0.45, 0.25, (1.0, 2.0), _UPPER_BODY),
    (-0.12, 0.1, (0.8, 2.0), _ARM),
)
_SUIT = Suit(73)
NAMES = (*_SUIT.names, "RacketLeft", "RacketRight")
_TIMES = np.arange(round(-1.8 * RATE), round(0.7 * RATE)) / RATE
_CONTACT = int(np.abs(_TIMES).argmin())
_HAND, _RACKET = body.INDEX["right_hand"], body.INDEX["racket"]


@dataclass(frozen=True)
class SimulatedServe:
    server: str
    # Seconds from the first frame, and float32 [frame, marker, xyz] in the court frame.
    times: np.ndarray
    points: np.ndarray
    outcome: str
    # None for a ball in the net.
    landing: tuple[float, float] | None
    # When the ball lands or meets the net.
    end_time: float


def serves(servers: int, each: int, seed: int = 0) -> Iterator[SimulatedServe]:
    random = np.random.default_rng(seed)
    for server in range(servers):
        style = random.normal(0, 0.03, body.READY.shape)
        size, tempo = random.uniform(0.95, 1.08), random.uniform(0.92, 1.1)
        place = np.array([-court.HALF_LENGTH, -random.uniform(0.3, 1.0), 0])
        joints, across = _motion(style, size, tempo, 0.0, 0.0)
        start, _, _, speed = _impact(joints + place, across)
        (x0, y0, z0), (x1, y1, z1) = ball.aim(start, TARGET, speed, SPIN, -1.0).positions[:2]
        pitch, yaw = math.atan2(z0 - z1, math.hypot(x1 - x0, y1 - y0)), math.atan2(y1 - y0, x1 - x0)
        for _ in range(each):
            wobble = random.normal(0, 0.008, style.shape)
            joints, across = _motion(
                style + wobble, size, tempo * random.normal(1, 0.02), pitch, yaw
            )
            for begins, lasts, spread, names in _STAGES:
                share = body.ease((_TIMES - begins) / lasts)[:, None]
                turns = _rotations(*(share * np.radians(random.normal(0, spread))).T)
                moved = [body.INDEX[name] for name in names]
                pivot = joints[:, moved[:1]]
                joints[:, moved] = pivot + (joints[:, moved] - pivot) @ turns
                across = across @ turns
            joints += place + np.append(random.normal(0, 0.05, 2), 0)
            yield _played(f"Server {server + 1}", joints, across, random)


def outcome_of(server_y: float, landing: tuple[float, float]) -> str:
    """For a serve from the near end, by where the ball first comes down."""
    x, y = landing
    if x <= 0:
        return "net"
    into_box = y if server_y < 0 else -y
    inside = -ball.RADIUS <= into_box <= court.HALF_SINGLES_WIDTH + ball.RADIUS
    return "in" if inside and x <= court.SERVICE_LINE + ball.RADIUS else "out"


def _motion(
    style: np.ndarray, size: float, tempo: float, pitch: float, yaw: float
) -> tuple[np.ndarray, np.ndarray]:
    """[time, joint, xyz], and the [time, 1, xyz] direction across the strings."""
    # The body's clock counts from the wrist's speed peak, and the ball is met at full reach.
    near = np.linspace(-0.3, 0.3, 121)
    reach = near[body.joints(body.unit(body.stroke("serve", near)[0]))[:, _HAND, 2].argmax()]
    swing, weight = body.stroke("serve", _TIMES * tempo + reach)
    bones = body.unit(body.READY + weight[:, None, None] * (swing - body.READY) + style)
    angle = pitch + SWEEP * np.tanh(SWEEP_RATE * tempo * _TIMES / SWEEP)
    shaft = np.stack([np.sin(angle), 0 * angle, np.cos(angle)], axis=1)
    grip = body.ease((0.5 - np.abs(_TIMES)) / 0.3)[:, None]
    bones[:, -1] = body.unit(bones[:, -1] + grip * (shaft - bones[:, -1]))
    turns = _rotations(0 * _TIMES, yaw + 0 * _TIMES)
    return size * body.joints(bones) @ turns, np.array([[0.0, 1.0, 0.0]]) @ turns


def _rotations(pitch: np.ndarray, yaw: np.ndarray) -> np.ndarray:
    """Matrices that tip row vectors forward, then turn them left."""
    from scipy.spatial.transform import Rotation

    return Rotation.from_euler("yz", np.column_stack([pitch, yaw])).inv().as_matrix()


def _impact(joints: np.ndarray, across: np.ndarray) -> tuple[ball.Vector, float, float, float]:
    """The ball's start, bearing, elevation and speed."""
    strings = joints[:, _RACKET]
    face = body.unit(np.cross(across[_CONTACT, 0], strings[_CONTACT] - joints[_CONTACT, _HAND]))
    velocity = (strings[_CONTACT + 1] - strings[_CONTACT - 1]) * RATE / 2
    x, y, z = strings[_CONTACT].tolist()
    return (x, y, z), math.atan2(face[1], face[0]), math.asin(face[2]), REBOUND * (velocity @ face)


def _played(
    server: str, joints: np.ndarray, across: np.ndarray, random: np.random.Generator
) -> SimulatedServe:
    path = ball.fly(*_impact(joints, across), SPIN, bounces=1)
    end = path.net if path.net and path.netted else path.bounces[0]
    landing = end.position[:2]
    rim = joints[:, _RACKET, None] + 0.13 * across * [[1], [-1]]
    points = np.concatenate([_SUIT.positions(joints), rim], axis=1).astype(np.float32)
    points += MARKER_NOISE * random.standard_normal(points.shape, np.float32)
    outcome = outcome_of(-1.0, landing)
    return SimulatedServe(
        server=server,
        times=_TIMES - _TIMES[0],
        points=points,
        outcome=outcome,
        landing=None if outcome == "net" else landing,
        end_time=float(end.time - _TIMES[0]),
    )
