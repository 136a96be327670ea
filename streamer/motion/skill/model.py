"""A trained skill model: its file, and what it makes of a swing."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from streamer.errors import StreamerError
from streamer.messages.motion import StrokeKind, Swing
from streamer.motion.graph import NODES
from streamer.motion.skill.features import BODY_FEATURES, Feature, measure
from streamer.motion.skill.rules import QUANTITIES, Rule
from streamer.motion.skill.settings import SkillSettings
from streamer.motion.skill.tam import POSITIONS, Network, softmax

VERSION = 1
FILE_NAME = "skill.tam"
SHIPPED = Path(__file__).parents[2] / "models" / FILE_NAME
MAX_BYTES = 2**22
# No single stroke may speak more strongly against a level than this.
LEAST_CHANCE = 0.02


class Importance(msgspec.Struct):
    """Held-out balanced accuracy on single strokes: lost without a part, and with it alone."""

    part: str
    loss: float
    alone: float


class Reference(msgspec.Struct):
    """The top level's mean path, and the usual distance of a player's swings from their own."""

    path: list[tuple[float, float, float]]
    scatter: float


class Rating(NamedTuple):
    # Log probabilities, by level.
    evidence: np.ndarray
    rule: Rule
    # The value of each of the model's features.
    inputs: np.ndarray


class Verdict(NamedTuple):
    level: str | None
    probabilities: dict[str, float]
    strokes: int
    abstained: str | None


class SkillModel(msgspec.Struct, kw_only=True, dict=True):
    version: int = VERSION
    # What it may rate.
    kind: StrokeKind
    rig: str
    nodes: tuple[str, ...]
    # From lowest to highest.
    levels: Annotated[list[str], Meta(min_length=2)]
    features: Annotated[list[Feature], Meta(min_length=1)]
    # The network's arrays, and a rule for each of its categories.
    arrays: dict[str, list]
    rules: Annotated[list[Rule], Meta(min_length=1)]
    temperature: Annotated[float, Meta(gt=0.01, le=100)]
    # Balanced accuracy on held-out players.
    accuracy: float
    players: int
    beats_chance: bool
    importance: list[Importance]
    reference: Reference

    @cached_property
    def network(self) -> Network:
        return Network(**{name: np.array(values, float) for name, values in self.arrays.items()})

    @cached_property
    def id(self) -> str:
        return hashlib.sha256(msgspec.json.encode(self.arrays)).hexdigest()[:16]

    def fits_rig(self, swing: Swing) -> bool:
        return (swing.rig, swing.nodes) == (self.rig, self.nodes)

    def covers(self, swing: Swing) -> bool:
        return self.beats_chance and self.fits_rig(swing) and swing.kind == self.kind

    def rate(self, swing: Swing, settings: SkillSettings) -> Rating | None:
        """None if too much was filled in, or a body part that the rules need was not seen."""
        measures = measure(swing, self.features)
        inputs = np.array([[measures.get(feature, np.nan) for feature in self.features]])
        if swing.filled_share > settings.max_filled or not np.isfinite(inputs).all():
            return None
        fired = softmax(self.network.activations(inputs))[0]
        evidence = evidence_of(fired @ self.network.votes)
        return Rating(evidence, self.rules[fired.argmax()], inputs[0])

    def judge(
        self, evidence: Sequence[np.ndarray | list[float]], settings: SkillSettings
    ) -> Verdict:
        """Of a player with these strokes, oldest first."""
        recent = evidence[-settings.strokes :]
        mean = np.array(recent).mean(axis=0) if recent else np.zeros(len(self.levels))
        chances = softmax(mean / self.temperature)
        abstained = None
        if len(recent) < settings.min_strokes:
            abstained = "too few strokes"
        elif chances.max() < settings.min_probability:
            abstained = "between levels"
        return Verdict(
            level=None if abstained else self.levels[chances.argmax()],
            probabilities=dict(zip(self.levels, chances.round(4).tolist(), strict=True)),
            strokes=len(recent),
            abstained=abstained,
        )


def evidence_of(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, LEAST_CHANCE))


def score_of(evidence: Iterable[float]) -> float:
    """A stroke's expected level, from 0 for the lowest to 100 for the highest."""
    chances = list(map(math.exp, evidence))
    rank = sum(level * chance for level, chance in enumerate(chances)) / sum(chances)
    return round(100 * rank / (len(chances) - 1), 1)


def model_path(setting: Path | None) -> Path:
    path = setting or SHIPPED
    return path / FILE_NAME if path.is_dir() else path.with_suffix(".tam")


def load_model(path: Path) -> SkillModel:
    try:
        with path.open("rb") as file:
            plain = msgspec.json.decode(file.read(MAX_BYTES), type=dict)
        if plain.get("version") != VERSION:
            raise ValueError(f"it is not of version {VERSION}: train it again, or upgrade streamer")
        model = msgspec.convert(plain, SkillModel)
        _check(model)
    except (OSError, ValueError, TypeError, RecursionError, msgspec.MsgspecError) as error:
        raise StreamerError(f"cannot read the skill model {path}: {error}") from error
    return model


def _check(model: SkillModel) -> None:
    """The kernels do not check their bounds."""
    network, rules, inputs = model.network, len(model.rules), len(model.features)
    shapes = [array.shape for array in (network.low, network.high, network.links, network.votes)]
    named = [condition.feature for rule in model.rules for condition in rule.conditions]
    if not (
        shapes == [(inputs,), (inputs,), (rules, inputs), (rules, len(model.levels))]
        and network.weights.shape == (rules, inputs, POSITIONS)
        and all(np.isfinite(array).all() for array in vars(network).values())
        and (network.high > network.low).all()
        and min(network.weights.min(), network.votes.min()) >= 0
        and (model.nodes != NODES or set(model.features) <= set(BODY_FEATURES))
        and all(f in model.features and f.quantity in QUANTITIES for f in named)
    ):
        raise ValueError("its parts do not fit together")
