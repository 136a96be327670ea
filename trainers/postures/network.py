"""The stroke network: each shape is encoded once, and a window of codes is judged."""

import logging
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import nn
from torch.nn import functional

from streamer.vision.strokes.shapes import AFTER, BEFORE, GRID, KINDS, WINDOW
from trainers.export import export_onnx
from trainers.postures.reels import Reel, join

log = logging.getLogger(__name__)

CODE, WIDTH = 48, 96
# Stretches in a batch, and the frames judged in each.
BATCH, STRETCH = 12, 64
# Frames either side of a contact that count as the stroke, and that count as nothing at all.
ON, UNSURE = 1, 3
IGNORED = -100


class StrokeNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(1, 16, 4, 2),
            nn.ReLU(),
            nn.Conv2d(16, 32, 3, 2),
            nn.ReLU(),
            nn.Flatten(),
            nn.Linear(32 * 5 * 5, CODE),
            nn.LayerNorm(CODE),
        )
        # Together these span `WINDOW`.
        self.judge = nn.Sequential(
            nn.Conv1d(CODE, WIDTH, 4),
            nn.ReLU(),
            nn.Conv1d(WIDTH, WIDTH, 3, dilation=2),
            nn.ReLU(),
            nn.Conv1d(WIDTH, WIDTH, 3, dilation=4),
            nn.ReLU(),
            nn.Conv1d(WIDTH, 1 + 2 * len(KINDS), 1),
        )

    def encode(self, shapes: torch.Tensor) -> torch.Tensor:
        """[shape, CODE]. A blank shape's code is zero, as is a new history."""
        shapes = shapes.clamp(max=1)
        # The root brings out thin arms and the racket beside the trunk.
        return self.encoder(2 * shapes.sqrt()[:, None]) * shapes.flatten(1).amax(1, True).sign()

    def forward(self, shape: torch.Tensor, history: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """One step of the stream, as exported."""
        codes = torch.cat([history, self.encode(shape[None])])
        logits = self.judge(codes.T[None])[0, :, 0]
        return (logits[1:] - logits[0]).reshape(2, len(KINDS)), codes[1:]


class _Muon(torch.optim.Optimizer):
    """Orthogonalised momentum. PyTorch's own takes no convolutions, and is slow on most CPUs."""

    def __init__(self, weights: list[nn.Parameter], rate: float) -> None:
        super().__init__(weights, {"lr": rate})

    @torch.no_grad()
    def step(self) -> None:
        rate = self.param_groups[0]["lr"]
        for weight in self.param_groups[0]["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            update = (weight.grad + 0.9 * momentum.mul_(0.9).add_(weight.grad)).flatten(1)
            update /= update.norm() + 1e-7
            for _ in range(5):  # Newton-Schulz steps, with Jordan's coefficients.
                gram = update @ update.T
                update = 3.4445 * update + (2.0315 * gram @ gram - 4.775 * gram) @ update
            size = 0.2 * update.shape[1] ** 0.5
            weight.mul_(1 - 0.1 * rate).sub_(update.view(weight.shape), alpha=rate * size)


def load_weights(path: Path) -> StrokeNet:
    network = StrokeNet()
    stored = {t.name: onnx.numpy_helper.to_array(t) for t in onnx.load(path).graph.initializer}
    network.load_state_dict({name: torch.tensor(stored[name]) for name in network.state_dict()})
    return network


def export(network: StrokeNet, path: Path) -> None:
    inputs = {"shape": torch.ones(GRID, GRID), "history": torch.zeros(WINDOW - 1, CODE)}
    export_onnx(network, inputs, ["odds", "next_history"], path)


def train(reels: list[Reel], steps: int, start: Path | None = None) -> StrokeNet:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    network = load_weights(start) if start else StrokeNet()
    network.encoder.to(memory_format=torch.channels_last)
    film = join(reels * (1 + STRETCH // sum(len(reel.shapes) for reel in reels)), BEFORE)
    labels = _labels(film)
    hidden = [p for p in network.parameters() if p.ndim > 1][1:-1]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in hidden)]
    rate = 1e-3 if start else 8e-3
    optimisers = [_Muon(hidden, rate), torch.optim.Adam(others, rate, fused=True)]
    # Freeing one large block stops glibc from handing memory back after every step.
    np.empty(31 * 2**20, np.uint8)
    length = STRETCH + WINDOW - 1
    for step in range(steps):
        frames = random.integers(len(labels) - length + 1, size=(BATCH, 1)) + np.arange(length)
        shapes, wanted = film.shapes[frames], labels[frames[:, BEFORE:-AFTER]]
        # Half of the players become left-handers.
        shapes[::2] = shapes[::2, ..., ::-1]
        wanted[::2] += len(KINDS) * (wanted[::2] > 0)
        codes = network.encode(torch.from_numpy(shapes).flatten(0, 1) / 255)
        codes = functional.dropout(codes, 0.1).reshape(BATCH, length, CODE)
        logits = network.judge(codes.transpose(1, 2))
        weights = torch.tensor([0.5] + [1.0] * 2 * len(KINDS))
        loss = functional.cross_entropy(logits, torch.from_numpy(wanted), weights)
        network.zero_grad()
        loss.backward()
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 20, 1 - step / steps)
            optimiser.step()
        if step % 1000 == 999:
            log.info("step %d of %d", step + 1, steps)
    return network.eval()


def _labels(film: Reel) -> np.ndarray:
    labels = np.zeros(len(film.shapes), np.int64)
    for frame, kind in film.strokes:
        labels[frame - UNSURE : frame + UNSURE + 1] = IGNORED
        labels[frame - ON : frame + ON + 1] = 1 + kind
    return labels
