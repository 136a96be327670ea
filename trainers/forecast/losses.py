"""What the network is taught, and how it is marked."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from streamer.forecast import habits, heatmap
from streamer.forecast import shots as col
from streamer.forecast.shots import Floats
from trainers.forecast.gan import Discriminator
from trainers.forecast.network import Prediction
from trainers.forecast.scoring import true_contacts

# Places are far easier to learn than replies, and at equal weight they crowd them out.
_SPOT_WEIGHTS = torch.tensor([0.1, 0.15, 0.04, 0.04, 0.04, 0.04, 0.02])
_OUTCOME_WEIGHT = 1.4
_TRAIT_WEIGHT = 0.5
_PICTURE_WEIGHT = 2.0
_ADVERSARY_WEIGHT = 0.05


class Targets(NamedTuple):
    """Unknown is -1 in a class and NaN in a number."""

    cell: Tensor
    outcome: Tensor
    spots: Tensor
    traits: Tensor


def targets(turned: Floats, known: Floats, table: Floats) -> Targets:
    """`known` is what the network is shown of the rows `turned`, and `table` is its features."""
    contact = true_contacts(turned)
    landing = turned[:, col.BOUNCE : col.BOUNCE + 2].copy()
    at_net, at_bounce, at_contact = turned[:, col.TIMES :].T
    has_landed = ~np.isnan(known[:, col.BOUNCE])
    now = np.where(has_landed, at_bounce, np.where(np.isnan(known[:, col.NET]), 0, at_net))
    landing[has_landed | (np.abs(landing) > 25).any(1)] = np.nan
    contact_eta = np.log((at_contact - now + 0 * contact[:, 0]).clip(0.02))
    landing_eta = np.log((at_bounce - now + 0 * landing[:, 0]).clip(0.02))
    return Targets(
        torch.from_numpy(heatmap.landing_cells(turned)),
        torch.from_numpy(np.nan_to_num(turned[:, col.OUTCOME], nan=-1)).long(),
        torch.from_numpy(np.column_stack([contact, contact_eta, landing, landing_eta])),
        torch.from_numpy(habits.traits(turned, table)),
    )


def class_loss(logits: Tensor, classes: Tensor) -> Tensor:
    return functional.cross_entropy(logits, classes, ignore_index=-1, reduction="sum") / len(logits)


def supervised(prediction: Prediction, truth: Targets) -> Tensor:
    miss = (prediction.spots - truth.spots.nan_to_num()).abs() / prediction.spreads.exp()
    # Laplace's loss finds the median; the far tail is flattened, since it is mostly bad tracks.
    laplace = (20 * torch.log1p(miss / 20) + prediction.spreads) * ~truth.spots.isnan()
    surprise = (prediction.expected - truth.traits.nan_to_num()) * ~truth.traits.isnan()
    return (
        class_loss(prediction.heat, truth.cell)
        + _OUTCOME_WEIGHT * class_loss(prediction.outcome, truth.outcome)
        + laplace.mean(0) @ _SPOT_WEIGHTS
        + _TRAIT_WEIGHT * surprise.square().mean()
    )


def reconstruction(drawn: Tensor, real: Tensor) -> Tensor:
    """The line and the background weigh the same, or a blank picture would nearly be right."""
    miss = (drawn - real).abs()
    return _PICTURE_WEIGHT * ((miss * real).sum() / real.sum().clamp(min=1) + miss.mean()) / 2


def _verdict_loss(verdict: Tensor, real: bool) -> Tensor:
    return functional.softplus(-verdict if real else verdict).mean()


def discriminator(
    judge: Discriminator, inputs: dict[str, Tensor], real: Tensor, drawn: Tensor, outcome: Tensor
) -> Tensor:
    verdict, shot_class = judge(inputs, real)
    fooled, _ = judge(inputs, drawn.detach())
    return (
        _verdict_loss(verdict, True)
        + _verdict_loss(fooled, False)
        + class_loss(shot_class, outcome)
    )


def generator(
    judge: Discriminator, inputs: dict[str, Tensor], drawn: Tensor, outcome: Tensor
) -> Tensor:
    verdict, shot_class = judge(inputs, drawn)
    return _ADVERSARY_WEIGHT * (_verdict_loss(verdict, True) + class_loss(shot_class, outcome))
