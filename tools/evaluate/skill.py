"""Skill ratings on held-out players, beside four baselines on the same features."""

import json
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any

import numpy as np
import typer
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from streamer.errors import StreamerError
from streamer.messages.motion import StrokeKind
from streamer.motion.skill.tam import Network
from trainers.skill import validation
from trainers.skill.boosting import Ensemble
from trainers.skill.compact import fit_compact
from trainers.skill.data import public_set
from trainers.skill.pruning import prune
from trainers.skill.validation import Strokes, held_out, on_arrays
from trainers.strokes.data import PUBLIC_SETS

REPEATS = 10
EVEN = {"class_weight": "balanced", "random_state": 0}
# Each baseline is given the best of its settings on the test players, which favours it.
BASELINES: dict[str, list[BaseEstimator]] = {
    "tree": [
        DecisionTreeClassifier(max_leaf_nodes=10, min_samples_leaf=n, **EVEN) for n in (1, 10)
    ],
    "naive_bayes": [
        make_pipeline(StandardScaler(), GaussianNB(var_smoothing=v)) for v in (1e-9, 1)
    ],
    "random_forest": [RandomForestClassifier(100, min_samples_leaf=n, **EVEN) for n in (1, 5)],
    "logistic_regression": [
        make_pipeline(StandardScaler(), LogisticRegression(C=c, max_iter=1000, **EVEN))
        for c in (0.01, 0.1, 1)
    ],
}


def command(
    path: Path,
    as_json: Annotated[bool, typer.Option("--json")] = False,
    kind: StrokeKind = "forehand",
) -> None:
    """Balanced accuracy per player on THETIS or Tennis-MoCap, over ten splits into five folds."""
    folders = [path / name for name in reversed(PUBLIC_SETS) if (path / name).is_dir()] or [path]
    results = {}
    for folder in folders:
        if not (examples := public_set(folder, kind)):
            raise StreamerError(f"{folder} holds neither THETIS skeletons nor Tennis-MoCap")
        results[folder.resolve().name] = evaluate(examples.strokes)
    if as_json:
        first, *others = results
        print(json.dumps(results[first] | {name: results[name] for name in others}))
    else:
        print("\n\n".join(_table(name, result) for name, result in results.items()))


def evaluate(strokes: Strokes) -> dict[str, Any]:
    def scored(fit: Callable[[Strokes], Any], size: Callable[[Any], list[Network]] | None = None):
        fitted: list[Any] = []

        def remembering(some: Strokes) -> Any:
            model = fit(some)
            fitted.extend([size(model)] if size else [])
            return model

        evidence = held_out(strokes, remembering, REPEATS)
        accuracy = validation.player_accuracy(strokes, evidence)
        result = {
            "balanced_accuracy": round(float(accuracy.mean()), 4),
            "sd": round(float(accuracy.std()), 4),
            "single_strokes": round(validation.stroke_accuracy(strokes, evidence), 4),
            "beats_chance": validation.beats_chance(strokes, evidence),
        }
        if fitted:
            # The most that any fold's model had.
            result["rules"] = max(sum(len(n.links) for n in networks) for networks in fitted)
            result["conditions"] = int(max(n.links.sum(axis=1).max() for f in fitted for n in f))
        return result

    variants = {
        "plain": scored(on_arrays(Network.fit), lambda network: [network]),
        "pruned": scored(on_arrays(_pruned), lambda network: [network]),
        "boosted": scored(on_arrays(Ensemble.fit), lambda e: [n for m in e.members for n, _ in m]),
        "compact": scored(fit_compact, lambda compact: [compact.network]),
    }
    baselines = {
        name: max((scored(_fitter(e)) for e in estimators), key=lambda r: r["balanced_accuracy"])
        for name, estimators in BASELINES.items()
    }
    return {
        "tam": variants["compact"] | {"variant": "compact"},
        "variants": variants,
        "baselines": baselines,
        "players": len(strokes.levels),
        "strokes": len(strokes.inputs),
        "chance": 1 / strokes.classes,
    }


def _pruned(inputs: np.ndarray, labels: np.ndarray, classes: int) -> Network:
    return prune(Network.fit(inputs, labels, classes), inputs, labels)


def _fitter(estimator: BaseEstimator) -> Callable[[Strokes], Any]:
    return lambda strokes: SimpleNamespace(
        probabilities=clone(estimator).fit(strokes.inputs, strokes.labels).predict_proba
    )


def _table(name: str, result: dict[str, Any]) -> str:
    lines = [
        f"{name}: {result['strokes']} strokes by {result['players']} players; "
        f"chance is {result['chance']:.2f}. The default TAM is the compact one.",
        f"{'':<22}{'players':>14}{'strokes':>9}{'beats chance':>14}{'rules':>7}{'conditions':>12}",
    ]
    rows = {f"TAM, {variant}": row for variant, row in result["variants"].items()}
    for label, row in (rows | result["baselines"]).items():
        lines.append(
            f"{label:<22}{row['balanced_accuracy']:>7.3f} ± {row['sd']:.2f}"
            f"{row['single_strokes']:>9.3f}{'yes' if row['beats_chance'] else 'no':>14}"
            f"{row.get('rules', ''):>7}{row.get('conditions', ''):>12}"
        )
    return "\n".join(lines)
