"""Fits each candidate for the outcome and for the landing point: network, ridge and constant."""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor, nn

from streamer.motion.serves import OUTCOMES
from trainers.serve.examples import Arrays
from trainers.serve.networks import Affine, LandingNetwork, OutcomeNetwork, Preset

ALPHAS = np.logspace(-2, 5, 15)
# Noise on the standardised input keeps a network from learning serves by heart.
INPUT_NOISE = 0.03
Fitter = Callable[[Tensor, Tensor, Preset], nn.Module]


def outcome_targets(serves: Arrays) -> Tensor:
    return torch.eye(len(OUTCOMES))[serves.outcomes]


def landing_targets(serves: Arrays) -> Tensor:
    return torch.from_numpy(serves.landings - serves.places).float()


def bilstm(windows: Tensor, outcomes: Tensor, preset: Preset) -> nn.Module:
    """Classes are not balanced, so the probabilities keep their true prior."""
    torch.manual_seed(0)
    network = OutcomeNetwork(preset, windows)

    def loss(logits: Tensor, wanted: Tensor) -> Tensor:
        penalty = preset.penalty * network.last.weight.square().sum()
        return nn.functional.cross_entropy(logits, wanted, label_smoothing=0.05) + penalty

    return _train(network, torch.optim.Adamax, loss, windows, outcomes, preset, preset.epochs[0])


def cnn(windows: Tensor, offsets: Tensor, preset: Preset) -> nn.Module:
    torch.manual_seed(0)
    network = LandingNetwork(preset, windows)
    network.layers[-1].bias.data = offsets.mean(dim=0)
    loss = nn.functional.mse_loss
    return _train(network, torch.optim.Adam, loss, windows, offsets, preset, preset.epochs[1])


def ridge(windows: Tensor, targets: Tensor, _: Preset) -> nn.Module:
    """Its penalty is chosen by leaving one training serve out."""
    model = RidgeCV(ALPHAS).fit(windows.flatten(1).double().numpy(), targets.double().numpy())
    return Affine(torch.from_numpy(model.coef_.T.copy()), torch.from_numpy(model.intercept_))


def ridge_classes(windows: Tensor, outcomes: Tensor, preset: Preset) -> nn.Module:
    """Ridge on the classes' indicators. Four is the slope that makes softmax agree with them."""
    return ridge(windows, 4 * outcomes, preset)


def mean_landing(windows: Tensor, offsets: Tensor, _: Preset) -> nn.Module:
    return Affine(torch.zeros(windows[0].numel(), offsets.shape[1]), offsets.mean(dim=0))


def majority(windows: Tensor, outcomes: Tensor, _: Preset) -> nn.Module:
    prior = outcomes.mean(dim=0).clamp(min=1e-3).log()
    return Affine(torch.zeros(windows[0].numel(), len(prior)), prior)


# The constant baseline comes last.
OUTCOME_FITTERS: dict[str, Fitter] = {
    "bilstm": bilstm,
    "ridge": ridge_classes,
    "majority": majority,
}
LANDING_FITTERS: dict[str, Fitter] = {"cnn": cnn, "ridge": ridge, "mean": mean_landing}


def _train(
    network: nn.Module,
    method: type[torch.optim.Optimizer],
    loss: Callable[[Tensor, Tensor], Tensor],
    windows: Tensor,
    targets: Tensor,
    preset: Preset,
    epochs: int,
) -> nn.Module:
    learnt = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = method(learnt, lr=preset.learning_rate)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs)
    for _ in range(epochs):
        for rows in torch.randperm(len(windows)).split(preset.batch):
            batch = windows[rows]
            optimiser.zero_grad()
            loss(network(batch + INPUT_NOISE * torch.randn_like(batch)), targets[rows]).backward()
            optimiser.step()
        schedule.step()
    return network.eval()
