"""The stacked BiLSTM and the 3D CNN of Durlind et al. (2025).

Their input is [serve, frame, marker, xyz].
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from streamer.motion.serves import OUTCOMES, Window
from trainers.serve.options import DEFAULT_CUT_OFF


class Preset(NamedTuple):
    window: Window
    lstm_layers: int
    lstm_units: int
    dense: int
    # Each frame is first reduced to a few features by ridge regression on the labels. On raw
    # markers, the BiLSTM learns the training serves by heart.
    projected: bool
    # The weight of the squared last layer in the classifier's loss.
    penalty: float
    filters: tuple[int, int, int]
    batch: int
    learning_rate: float
    # Epochs for the classifier and the regressor.
    epochs: tuple[int, int]


PRESETS = {
    "small": Preset(
        window=Window(frames=12, rate=40, cut_off=DEFAULT_CUT_OFF),
        lstm_layers=1,
        lstm_units=32,
        dense=32,
        projected=True,
        penalty=1e-3,
        filters=(8, 16, 16),
        batch=32,
        learning_rate=5e-3,
        epochs=(40, 30),
    ),
    "paper": Preset(
        window=Window(frames=301, rate=180, cut_off=DEFAULT_CUT_OFF),
        lstm_layers=5,
        lstm_units=256,
        dense=128,
        projected=False,
        penalty=0.7,
        filters=(32, 64, 128),
        batch=8,
        learning_rate=1e-3,
        epochs=(150, 200),
    ),
}


class Standardise(nn.Module):
    """Removes the training serves' mean motion, and each marker's mean place in the window.

    That place mostly tells the server's build and where the marker was stuck.
    """

    def __init__(self, windows: Tensor) -> None:
        super().__init__()
        windows = windows - windows.mean(dim=1, keepdim=True)
        self.register_buffer("mean", windows.mean(dim=0))
        self.register_buffer("scale", 1 / (windows - self.mean).std().clamp(min=1e-3))

    def forward(self, windows: Tensor) -> Tensor:
        return (windows - windows.mean(dim=1, keepdim=True) - self.mean) * self.scale


class OutcomeNetwork(nn.Module):
    def __init__(self, preset: Preset, windows: Tensor, basis: Tensor | None = None) -> None:
        """`basis` is [frame, coordinate, feature]: a fixed projection of each frame."""
        super().__init__()
        self.register_buffer("basis", basis)
        self.lstm = nn.LSTM(
            windows[0, 0].numel() if basis is None else basis.shape[2],
            preset.lstm_units,
            preset.lstm_layers,
            batch_first=True,
            bidirectional=True,
            dropout=0.1 if preset.lstm_layers > 1 else 0,
        )
        # The paper's gates have one bias, where PyTorch's have two.
        for name, parameter in self.lstm.named_parameters():
            if name.startswith("bias_hh"):
                parameter.requires_grad_(False).zero_()
        self.dense = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(2 * preset.lstm_units, preset.dense), nn.ReLU()
        )
        self.last = nn.Linear(preset.dense, len(OUTCOMES))

    def forward(self, windows: Tensor) -> Tensor:
        frames = windows.flatten(2)
        if self.basis is not None:
            frames = (frames.transpose(0, 1) @ self.basis).transpose(0, 1)
        _, (final, _) = self.lstm(frames)
        return self.last(self.dense(torch.cat([final[-2], final[-1]], dim=1)))


class LandingNetwork(nn.Module):
    def __init__(self, preset: Preset, windows: Tensor) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs, kernel in zip(
            (1, *preset.filters), preset.filters, (3, 2, 2), strict=False
        ):
            layers += [
                nn.ConstantPad3d(((kernel - 1) // 2, kernel // 2) * 3, 0.0),
                nn.Conv3d(inputs, outputs, kernel),
                nn.ReLU(),
                # Zeros never beat a rectified value, so this is pooling with "same" padding.
                nn.ConstantPad3d((0, 1) * 3, 0.0),
                nn.MaxPool3d(2),
            ]
        cells = math.prod(math.ceil(size / 8) for size in windows.shape[1:])
        self.layers = nn.Sequential(*layers, nn.Flatten(), nn.Linear(cells * preset.filters[-1], 2))

    def forward(self, windows: Tensor) -> Tensor:
        return self.layers(windows[:, None])


class Affine(nn.Module):
    """A fixed linear model over the whole window."""

    def __init__(self, weights: Tensor, bias: Tensor) -> None:
        super().__init__()
        self.register_buffer("weights", weights.float())
        self.register_buffer("bias", bias.float())

    def forward(self, windows: Tensor) -> Tensor:
        return windows.flatten(1) @ self.weights + self.bias


class Quadratic(nn.Module):
    """Each class's log density, as a Gaussian fitted to its `features`."""

    def __init__(self, features: Tensor, outcomes: Tensor) -> None:
        super().__init__()
        # One made-up serve of each class, spread like all serves, steadies a rare class.
        spread = features.T.cov() + 1e-4 * torch.eye(features.shape[1])
        counts = outcomes.sum(dim=0) + 1
        means = (outcomes.T @ features + features.mean(dim=0)) / counts[:, None]
        apart = (features - means[:, None]) * outcomes.T[:, :, None]
        covariances = (apart.mT @ apart + spread) / counts[:, None, None]
        self.register_buffer("means", means[:, None])
        self.register_buffer("precisions", covariances.inverse())
        self.register_buffer("offsets", counts.log() - covariances.logdet() / 2)

    def forward(self, features: Tensor) -> Tensor:
        apart = features - self.means
        return self.offsets - ((apart @ self.precisions) * apart).sum(dim=2).T / 2


class Predictor(nn.Module):
    """Gives the outcomes' probabilities, and the landing point less the server's place."""

    def __init__(self, standardise: Standardise, outcome: nn.Module, landing: nn.Module) -> None:
        super().__init__()
        self.standardise, self.outcome, self.landing = standardise, outcome, landing

    def forward(self, markers: Tensor) -> tuple[Tensor, Tensor]:
        windows = self.standardise(markers)
        return self.outcome(windows).softmax(dim=1), self.landing(windows)
