"""Held-out scores of every candidate, and the export of the best."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np
import torch
from scipy.stats import binomtest

from streamer.inference import Card, write_card
from streamer.motion.serves import Inputs
from trainers.export import export_onnx
from trainers.serve import fit
from trainers.serve.examples import FEWEST_SERVES, Arrays
from trainers.serve.networks import Predictor, Preset, Standardise

# A model is trusted if so many wins over the constant would be this unlikely by luck.
LUCK = 0.05


class Verdict(NamedTuple):
    """Each candidate's scores, the best learnt one, and whether it beats the constant."""

    scores: dict[str, dict[str, Any]]
    best: str
    trusted: bool


def folds_of(serves: Arrays, count: int) -> np.ndarray:
    """Each serve's fold: by server where there are several, else by its place in time."""
    names, groups = np.unique(serves.servers, return_inverse=True)
    return groups % count if len(names) > 1 else np.arange(len(groups)) * count // len(groups)


def judge_outcomes(
    serves: Arrays,
    folds: np.ndarray,
    preset: Preset,
    fitters: Mapping[str, fit.Fitter] = fit.OUTCOME_FITTERS,
) -> Verdict:
    """Serves in fold -1 are only trained on."""
    guesses = _held_out(serves, fit.outcome_targets(serves), folds, preset, fitters)
    wrong = {name: g.argmax(axis=1) != serves.outcomes[folds >= 0] for name, g in guesses.items()}
    return _verdict(wrong, {name: _accuracy(~errors) for name, errors in wrong.items()})


def judge_landings(serves: Arrays, folds: np.ndarray, preset: Preset) -> Verdict | None:
    folds, serves = folds[np.isfinite(serves.landings[:, 0])], serves.landed
    if len(folds) < FEWEST_SERVES or len(set(folds)) < 2:
        return None
    targets = fit.landing_targets(serves)
    guesses = _held_out(serves, targets, folds, preset, fit.LANDING_FITTERS)
    misses = {name: guess - targets.numpy()[folds >= 0] for name, guess in guesses.items()}
    distances = {name: np.linalg.norm(miss, axis=1) for name, miss in misses.items()}
    return _verdict(distances, {name: landing_scores(miss) for name, miss in misses.items()})


def landing_scores(misses: np.ndarray) -> dict[str, Any]:
    """MAE and RMSE are per axis, in metres."""
    distances = np.linalg.norm(misses, axis=1)
    figures = {
        "within_1m": np.mean(distances <= 1),
        "within_2m": np.mean(distances <= 2),
        "mae": np.abs(misses).mean(),
        "rmse": np.sqrt(np.mean(misses**2)),
        "mean_distance": distances.mean(),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def export(
    serves: Arrays,
    preset: Preset,
    verdicts: Mapping[Literal["outcome", "landing"], Verdict | None],
    inputs: Inputs,
    path: Path,
    *,
    data: str,
    simulated: bool,
) -> None:
    """Refit the best of each on all the serves."""
    standardise = Standardise(torch.from_numpy(serves.windows))
    windows = standardise(torch.from_numpy(serves.windows))
    outcome, landing = verdicts["outcome"], verdicts["landing"]
    fitter = fit.OUTCOME_FITTERS[outcome.best if outcome else "majority"]
    classifier = fitter(windows, fit.outcome_targets(serves), preset)
    if landing:
        landed = standardise(torch.from_numpy(serves.landed.windows))
        targets = fit.landing_targets(serves.landed)
        regressor = fit.LANDING_FITTERS[landing.best](landed, targets, preset)
    else:
        regressor = fit.mean_landing(windows, torch.zeros(1, 2), preset)
    predictor = Predictor(standardise, classifier, regressor)
    export_onnx(predictor, {"markers": windows[:1]}, ["outcome", "landing"], path)
    trusted = [name for name, verdict in verdicts.items() if verdict and verdict.trusted]
    card = Card(
        task="serve",
        inputs={"markers": "[1, frame, marker, xyz] in metres about the server, serving to +x"},
        marker_set=f"{len(inputs.markers)} markers, listed in the settings",
        data=data,
        simulated=simulated,
        scores={name: verdict._asdict() for name, verdict in verdicts.items() if verdict},
        settings=msgspec.to_builtins(msgspec.structs.replace(inputs, trusted=trusted)),
    )
    write_card(path, card)


def _held_out(
    serves: Arrays,
    targets: torch.Tensor,
    folds: np.ndarray,
    preset: Preset,
    fitters: Mapping[str, fit.Fitter],
) -> dict[str, np.ndarray]:
    torch.set_num_threads(1)
    guesses: dict[str, list[torch.Tensor]] = {name: [] for name in fitters}
    order = []
    raw = torch.from_numpy(serves.windows)
    for fold in np.unique(folds[folds >= 0]):
        held = folds == fold
        order.append(np.flatnonzero(held))
        windows = Standardise(raw[~held])(raw)
        for name, fitter in fitters.items():
            model = fitter(windows[~held], targets[~held], preset)
            with torch.no_grad():
                guesses[name] += map(model, windows[held].split(preset.batch))
    rows = np.concatenate(order).argsort()
    return {name: torch.cat(guess).numpy()[rows] for name, guess in guesses.items()}


def _accuracy(right: np.ndarray) -> dict[str, Any]:
    interval = binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    return {
        "accuracy": round(float(right.mean()), 3),
        "interval": [round(float(end), 3) for end in interval],
    }


def _verdict(errors: dict[str, np.ndarray], scores: dict[str, dict[str, Any]]) -> Verdict:
    *learnt, constant = errors
    best = min(learnt, key=lambda name: errors[name].mean())
    wins = int(np.sum(errors[best] < errors[constant]))
    losses = int(np.sum(errors[best] > errors[constant]))
    lucky = binomtest(wins, max(wins + losses, 1), alternative="greater").pvalue > LUCK
    return Verdict(scores, best, not lucky)
