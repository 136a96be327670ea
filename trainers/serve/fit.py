"""Fits each candidate for the outcome and for the landing point: network, ridge and constant."""

from collections.abc import Callable

import numpy as np
import torch
from sklearn.linear_model import RidgeCV
from torch import Tensor, nn

from streamer.motion.serves import OUTCOMES
from trainers.serve.examples import FEWEST_SERVES, Arrays
from trainers.serve.networks import Affine, LandingNetwork, OutcomeNetwork, Preset, Quadratic

ALPHAS = np.logspace(-2, 5, 8)
_CLASSES = slice(len(OUTCOMES))
Fitter = Callable[[Tensor, Tensor, Preset], nn.Module]


def outcome_targets(serves: Arrays) -> Tensor:
    """The classes' indicators, then the landing point, which says more where it is known."""
    return torch.hstack([torch.eye(len(OUTCOMES))[serves.outcomes], landing_targets(serves)])


def landing_targets(serves: Arrays) -> Tensor:
    return torch.from_numpy(serves.landings - serves.places).float()


def bilstm(windows: Tensor, labels: Tensor, preset: Preset) -> nn.Module:
    """Classes are not balanced, so the probabilities keep their true prior."""
    torch.manual_seed(0)
    outcomes, basis = labels[:, _CLASSES], None
    if preset.projected:
        basis = torch.stack([_ridge(frame, labels)[0].weights for frame in windows.unbind(1)])
    network = OutcomeNetwork(preset, windows, basis)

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


def ridge(windows: Tensor, offsets: Tensor, _: Preset) -> nn.Module:
    return _ridge(windows, offsets)[0]


def ridge_classes(windows: Tensor, labels: Tensor, _: Preset) -> nn.Module:
    """No line cuts "in" from both "net" and "out", so a quadratic rule reads ridge's outputs."""
    model, held_out = _ridge(windows, labels)
    return nn.Sequential(model, Quadratic(held_out, labels[:, _CLASSES]))


def _ridge(windows: Tensor, labels: Tensor) -> tuple[Affine, Tensor]:
    """A model of each column with enough labels, and its guesses for serves it did not see."""
    inputs = windows.flatten(1).double().numpy()
    known = labels.isfinite().numpy()
    weights, biases, guesses = [], [], []
    for count in np.unique(known.sum(axis=0))[::-1]:
        if count < min(FEWEST_SERVES, len(known)):
            break
        columns = known.sum(axis=0) == count
        rows = known[:, columns].all(axis=1)
        model = RidgeCV(ALPHAS, scoring="neg_mean_squared_error", store_cv_results=True)
        model.fit(inputs[rows], labels.double().numpy()[rows][:, columns])
        guess = model.predict(inputs)
        guess[rows] = model.cv_results_[..., np.flatnonzero(model.alpha_ == ALPHAS)[0]]
        weights.append(model.coef_.T)
        biases.append(model.intercept_)
        guesses.append(guess)
    weight, bias, held_out = (torch.from_numpy(np.hstack(p)) for p in (weights, biases, guesses))
    return Affine(weight, bias), held_out.float()


def mean_landing(windows: Tensor, offsets: Tensor, _: Preset) -> nn.Module:
    return Affine(torch.zeros(windows[0].numel(), offsets.shape[1]), offsets.mean(dim=0))


def majority(windows: Tensor, labels: Tensor, _: Preset) -> nn.Module:
    prior = labels[:, _CLASSES].mean(dim=0).clamp(min=1e-3).log()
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
            optimiser.zero_grad()
            loss(network(windows[rows]), targets[rows]).backward()
            optimiser.step()
        schedule.step()
    return network.eval()
