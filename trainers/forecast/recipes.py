"""The presets and the ablations: one network and one training loop, under different switches."""

from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.forecast.habits import TRAITS

Size = Annotated[int, msgspec.Meta(ge=1, le=65536)]
Whole = Annotated[int, msgspec.Meta(ge=0, le=65536)]


class Recipe(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    # Pixels a side of the perception image, or 0 to perceive numbers.
    side: Whole
    # The first convolution's filters, or the perceptron's width.
    width: Size
    # The paper's k, N, l and b.
    state: Size
    leaves: Size
    levels: Size = 3
    slots: Size
    episodic: bool = True
    semantic: bool = True
    adversarial: bool = True
    class_head: bool = True
    # Noise draws averaged in a forecast.
    draws: Size = 1
    # Train on this many players, those with most shots; 0 takes all.
    players: Whole = 0
    epochs: Size
    # Further epochs for a copy of the network per player; 0 keeps one for all.
    adapt_epochs: Whole = 0
    batch: Size
    rate: Annotated[float, msgspec.Meta(gt=0, le=1)]
    # For the perceptron: most of a reply is chance, which it would soon learn by heart.
    weight_decay: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.0
    dropout: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.0
    # The memories are rebuilt with the latest weights after this many epochs.
    refresh: Size = 1
    seed: Whole = 0

    def __post_init__(self) -> None:
        if self.side not in (0, 16, 32, 64, 128, 256, 512):
            raise ValueError("side must be 0, or a power of two from 16 to 512")
        if not self.side and (self.adversarial or self.state != TRAITS):
            raise ValueError(f"without an image, adversarial must be false and state {TRAITS}")
        if self.leaves < 2**self.levels:
            raise ValueError("leaves must be at least 2 ** levels")
        if self.semantic and not self.episodic:
            raise ValueError("the semantic memory is written from the episodic one: it needs it")


_PAPER = Recipe(
    side=256, width=64, state=512, leaves=1100, slots=80, players=3,
    epochs=20, adapt_epochs=10, batch=32, rate=2e-3,
)  # fmt: skip
PRESETS = {
    "paper": _PAPER,
    "compact": replace(
        _PAPER, side=32, width=8, state=32, slots=16, draws=4, epochs=6, adapt_epochs=1, batch=64,
        refresh=2,
    ),
    "live": Recipe(
        side=0, width=160, state=TRAITS, leaves=2048, levels=2, slots=8,
        adversarial=False, class_head=False, epochs=10, batch=1536, rate=4e-3, weight_decay=1.6,
        dropout=0.15, refresh=3,
    ),
}  # fmt: skip

_SHARED = {"adapt_epochs": 0}
_FORGETFUL = _SHARED | {"episodic": False, "semantic": False}
# The rows of the paper's table, from the generator alone up to the last before the full method.
ABLATIONS: dict[str, dict[str, int]] = {
    "generator": _FORGETFUL | {"adversarial": False, "class_head": False},
    "gan": _FORGETFUL | {"class_head": False},
    "no-memory": _FORGETFUL,
    "episodic-shared": _SHARED | {"semantic": False},
    "episodic": {"semantic": False},
    "shared": _SHARED,
}


def choose(preset: str, ablation: str | None = None, changes: Iterable[str] = ()) -> Recipe:
    """`changes` are `key=value`."""
    for name, table in ((preset, PRESETS), (ablation, ABLATIONS)):
        if name is not None and name not in table:
            raise StreamerError(f"{name!r} is not one of: {', '.join(table)}")
    fields = msgspec.structs.asdict(PRESETS[preset]) | (ABLATIONS[ablation] if ablation else {})
    fields |= {key: value for key, _, value in (change.partition("=") for change in changes)}
    try:
        return msgspec.convert(fields, Recipe, strict=False)
    except msgspec.ValidationError as error:
        known = ", ".join(Recipe.__struct_fields__)
        raise StreamerError(f"bad recipe: {error} (the keys are {known})") from error
