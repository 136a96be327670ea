"""From examples to a model, with its rules and its honest score."""

from collections.abc import Callable
from typing import Any

import numpy as np

from streamer.motion.skill.model import Importance, Reference, SkillModel
from streamer.motion.skill.paths import hand_path, scatter
from streamer.motion.skill.rules import Condition, Rule
from streamer.motion.skill.tam import POSITIONS, Network
from trainers.skill import validation
from trainers.skill.compact import Compact, choose, fit_compact
from trainers.skill.data import Examples
from trainers.skill.validation import Strokes, held_out, on_arrays, stroke_accuracy

REPEATS = 3
# The middle half of a normal distribution lies within this many standard deviations.
QUARTILE = 0.6745


def train(examples: Examples) -> tuple[SkillModel, dict[str, Any]]:
    """The model fitted to everyone, and its scores on held-out players."""
    strokes, first = examples.strokes, examples.swings[0]
    evidence = held_out(strokes, fit_compact, REPEATS)
    scores = {
        "balanced_accuracy": round(float(validation.player_accuracy(strokes, evidence).mean()), 3),
        "single_strokes": round(stroke_accuracy(strokes, evidence), 3),
        "chance": round(1 / strokes.classes, 3),
        "p_value": validation.luck(strokes, evidence),
        "players": len(strokes.levels),
        "strokes": len(strokes.inputs),
    }
    fit = on_arrays(choose(strokes))
    compact = fit(strokes)
    model = SkillModel(
        kind=first.kind,
        rig=first.rig,
        nodes=first.nodes,
        levels=examples.levels,
        features=[strokes.features[column] for column in compact.columns],
        arrays={
            name: array.astype(float).round(8).tolist()
            for name, array in vars(compact.network).items()
        },
        rules=rules_of(compact, strokes, examples.levels),
        temperature=validation.best_temperature(strokes, evidence),
        accuracy=scores["balanced_accuracy"],
        players=len(strokes.levels),
        beats_chance=validation.beats_chance(strokes, evidence),
        importance=importance(strokes, fit),
        reference=_reference(examples),
    )
    return model, scores


def rules_of(compact: Compact, strokes: Strokes, levels: list[str]) -> list[Rule]:
    network, inputs = compact.network, strokes.inputs[:, compact.columns]
    fired = network.activations(inputs).argmax(axis=1)
    centres, spreads = _tuning(network)
    usual = np.quantile(inputs, [0.42, 0.58], axis=0)
    rules = []
    for category, says in enumerate(network.votes.argmax(axis=1)):
        conditions = []
        for link in np.flatnonzero(network.links[category]):
            centre, spread = centres[category, link], QUARTILE * spreads[category, link]
            below, above = usual[:, link]
            conditions.append(
                Condition(
                    feature=strokes.features[compact.columns[link]],
                    label="low" if centre < below else "high" if centre > above else "middle",
                    low=round(float(centre - spread), 4),
                    high=round(float(centre + spread), 4),
                )
            )
        labels = strokes.labels[fired == category]
        share = round(float((labels == says).sum()) / max(len(labels), 1), 3)
        rules.append(
            Rule(conditions=conditions, level=levels[says], strokes=len(labels), share=share)
        )
    return rules


def importance(strokes: Strokes, fit: Callable[[Strokes], Compact]) -> list[Importance]:
    """By removal: the model is trained again without each body part, and on that part alone."""

    def accuracy(chosen: np.ndarray) -> float:
        if not chosen.any():
            return 1 / strokes.classes
        return stroke_accuracy(strokes, held_out(strokes.with_features(chosen), fit, REPEATS))

    parts = np.array([feature.part for feature in strokes.features])
    whole = accuracy(parts == parts)
    found = [
        Importance(
            part, round(whole - accuracy(parts != part), 3), round(accuracy(parts == part), 3)
        )
        for part in dict.fromkeys(parts.tolist())
    ]
    return sorted(found, key=lambda item: (-item.loss, -item.alone))


def _tuning(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """[category, input]: the centre and standard deviation of each link, in the input's unit."""
    positions = np.arange(POSITIONS) + 0.5
    centres = network.weights @ positions
    # Each sample was learnt as a bump, which adds 1 to the variance.
    spreads = np.sqrt(np.maximum(network.weights @ positions**2 - centres**2 - 1, 0.1))
    step = (network.high - network.low) / POSITIONS
    return network.low + centres * step, spreads * step


def _reference(examples: Examples) -> Reference:
    strokes = examples.strokes
    paths = np.array([hand_path(swing) for swing in examples.swings])
    best = [
        paths[strokes.players == p] for p in np.flatnonzero(strokes.levels == strokes.classes - 1)
    ]
    mean = np.nanmean([own.mean(axis=0) for own in best], axis=0)
    scatters = [scatter(own) for own in best if len(own) > 1] or [0.0]
    return Reference(mean.round(3).tolist(), round(float(np.nanmedian(scatters)), 3))
