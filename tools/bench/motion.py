"""Marker frames to strokes, against the same steps in vectorised NumPy and eager PyTorch."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from streamer.messages.motion import Markers
from streamer.motion import assembly, features, graph
from streamer.motion.marker_sets import recognise
from streamer.motion.processor import Motion
from streamer.motion.settings import MotionSettings
from streamer.motion.strokes import KINDS, Encoder
from streamer.simulation import match
from streamer.sources.mocap import files
from tools.bench.row import Row
from trainers.strokes.network import StrokeNetwork

SECONDS = 30
REPEATS = 5
_SPAN, _AHEAD = assembly.SPEED_SPAN, assembly.LOOK_AHEAD
_WINDOW = features.POSES * features.BLOCK
_CHAIN = np.array(features.SIZE_CHAIN)[:, None] + (0, 1)


def run(file: Path | None) -> list[Row]:
    messages = list(files.read(file)) if file else _simulated()
    messages = [message for message in messages if message.subject == messages[0].subject]
    motion = Motion(MotionSettings())
    motion.warm_up()
    torch.set_num_threads(1)
    encoder = motion.stroke_model.encode
    poses = np.random.default_rng(0).normal(size=(2, features.POSES, len(graph.NODES), 3))
    examples = (torch.tensor(np.stack(part)) for part in zip(*map(encoder, poses), strict=True))
    nodes = [graph.NODES[node] for node in encoder.nodes]
    network = StrokeNetwork(nodes, *examples, len(KINDS) + 1, linear=False).eval()

    def ours() -> None:
        for message in messages:
            for _ in motion.handle(message):
                pass
        list(motion.finish())

    def theirs() -> None:
        plain = PlainSpotter(messages[0].names, encoder, network)
        with torch.inference_mode():
            for message in messages:
                plain.handle(message)

    costs = np.min([(_cost(ours), _cost(theirs)) for _ in range(REPEATS)], axis=0)
    rate = (len(messages) - 1) / (messages[-1].time - messages[0].time)
    note = (
        f"a frame of {len(messages[0].names)} markers at {rate:.0f} Hz, network included; the "
        "baseline's has the same shape, untrained, and it fills gaps more crudely"
    )
    return [
        Row(
            "markers-to-strokes", "numpy+torch", *(costs * 1e6 / len(messages)).tolist(), "us", note
        )
    ]


def _simulated() -> list[Markers]:
    played = match.messages(seconds=SECONDS, size=None, marker_rate=180, marker_count=75)
    return [message for message in played if isinstance(message, Markers)]


def _cost(work: Callable[[], None]) -> float:
    start = time.thread_time()
    work()
    return time.thread_time() - start


class PlainSpotter:
    """Like ours, it touches only the markers in use and runs the network only at peaks."""

    def __init__(self, names: tuple[str, ...], encoder: Encoder, network: StrokeNetwork) -> None:
        weights = recognise(names, MotionSettings()).weights
        self.used = np.flatnonzero(weights.any(axis=0))
        self.weights = weights[:, self.used]
        self.encoder, self.network = encoder, network
        self.place, self.velocity = np.zeros((2, len(self.used), 3))
        self.spiked = np.ones(len(self.used), bool)
        self.nodes = np.zeros((len(weights), 3))
        self.ring = np.zeros((_WINDOW, len(weights), 3))
        self.speeds = np.zeros((_WINDOW, 2))
        self.time: float | None = None
        self.origin, self.count = 0.0, 0

    def handle(self, message: Markers) -> None:
        if self.time is None:
            self.origin, self.time = message.time, message.time - 0.01
        step = message.time - self.time
        frame = np.frombuffer(message.parts[0], np.float32).reshape(-1, 3)[self.used]
        predicted = self.place + self.velocity * step
        miss = ((frame - predicted) ** 2).sum(axis=1)
        limit = (assembly.SPIKE_DISTANCE + assembly.SPIKE_ACCELERATION * step**2) ** 2
        self.spiked = (miss > limit) & ~self.spiked
        hidden = self.spiked | np.isnan(miss)
        if hidden.any():
            frame = np.where(hidden[:, None], predicted, frame)
        self.velocity, self.place = (frame - self.place) / step, frame
        nodes = self.weights @ frame
        if not self.count:
            self.nodes = nodes
        while (due := self.origin + self.count / assembly.RATE) <= message.time:
            self._sample(self.nodes + (nodes - self.nodes) * ((due - self.time) / step))
        self.nodes, self.time = nodes, message.time

    def _sample(self, nodes: np.ndarray) -> None:
        now, wrists = self.count, slice(graph.LEFT_WRIST, graph.RIGHT_WRIST + 1)
        self.count += 1
        self.ring[now % _WINDOW if now else ...] = nodes
        moved = nodes[wrists] - self.ring[(now - 2 * _SPAN) % _WINDOW, wrists]
        self.speeds[(now - _SPAN) % _WINDOW] = np.sqrt((moved**2).sum(axis=1))
        for right, speed in enumerate(self.speeds[(now - _AHEAD) % _WINDOW].tolist()):
            if speed * assembly.RATE / (2 * _SPAN) > assembly.SLOWEST_SWING:
                around = np.arange(now - 2 * _AHEAD + _SPAN, now - _SPAN + 1)
                if speed >= self.speeds[:, right].take(around, mode="wrap").max():
                    self._classify(mirror=not right)

    def _classify(self, mirror: bool) -> None:
        poses = np.roll(self.ring, -self.count, axis=0)
        poses = poses.reshape(features.POSES, features.BLOCK, -1, 3).mean(axis=1)
        x, y, _ = (poses[:, graph.LEFT_HIP] - poses[:, graph.RIGHT_HIP]).sum(axis=0)
        turn = np.array([[y, x, 0], [-x, y, 0], [0, 0, np.hypot(x, y)]]) / np.hypot(x, y)
        pelvis = poses[:, [graph.LEFT_HIP, graph.RIGHT_HIP]].mean(axis=1, keepdims=True)
        pelvis[..., 2] = pelvis[..., 2].mean()
        size = np.linalg.norm(np.diff(poses[:, _CHAIN], axis=1), axis=3).mean()
        poses = (poses - pelvis) @ turn / size
        if mirror:
            poses = poses[:, graph.MIRROR] * (1, -1, 1)

        body = poses[:, self.encoder.nodes]
        place, velocity = (body[0::2] + body[1::2]) / 2, body[1::2] - body[0::2]
        channels = [place, velocity]
        if len(self.encoder.knots):
            a, b, c, d = np.moveaxis(self.encoder.knots, 2, 0)
            low, high = np.clip((b - place) / (b - a), 0, 1), np.clip((place - c) / (d - c), 0, 1)
            channels += [low, 1 - low - high, high]
        corners = poses[3::2, np.array(features.TRIANGLES)]
        p = np.linalg.norm(corners - np.roll(corners, 1, axis=2), axis=3)
        q, r = np.roll(p, 1, axis=2), np.roll(p, 2, axis=2)
        series = [
            np.linalg.norm(velocity[1:], axis=2),
            np.linalg.norm(np.diff(velocity, axis=0), axis=2),
            np.hstack([p, (q**2 + r**2 - p**2) / (2 * q * r)]).reshape(len(p), -1),
        ]
        active = np.hstack(series)
        inputs = np.concatenate(channels, axis=2), np.append(active.mean(0), active.max(0))
        self.network(*(torch.from_numpy(part).float()[None] for part in inputs))
