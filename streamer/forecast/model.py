"""A trained forecaster: its ONNX network, and what its card says of it."""

from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from streamer.errors import StreamerError
from streamer.forecast import habits
from streamer.forecast import shots as col
from streamer.forecast.features import features, to_player_frame
from streamer.forecast.memories import EpisodicMemory
from streamer.forecast.shots import Floats, Shot
from streamer.inference import open_session, read_card
from streamer.names import spelling

# Changes whenever the features or the network's inputs and outputs do.
INTERFACE = 1
# Arrays that the file holds for the runtime, as outputs that no node computes.
CELL = ("episodic.tree.from_h", "episodic.tree.from_u", "episodic.tree.peephole")
SLOTS, CAREERS = "semantic.start", "careers"


class Design(msgspec.Struct, kw_only=True):
    """The card's settings."""

    interface: int
    side: int
    state: int
    leaves: int
    levels: int
    episodic: bool
    semantic: bool
    # Inputs that the training data had. Others are hidden from the network.
    speed: bool
    feet: bool
    players: list[str]
    left_handed: list[str]
    matches: list[str]
    # The files, beside this one, of copies adapted to one player.
    adapted: dict[str, str] = {}


class Encoded(NamedTuple):
    """Shots as a memory takes them."""

    table: Floats
    leaves: Floats


class Model:
    def __init__(self, path: Path, providers: tuple[str, ...] = ()) -> None:
        self.path = path
        self.design = _read_design(path)
        self._session = open_session(path, providers)
        self._inputs = {node.name: node.shape for node in self._session.get_inputs()}
        self._ids = {spelling(name): n for n, name in enumerate(self.design.players, 1)}
        self._matches = frozenset(self.design.matches)
        self._adapted = {
            spelling(player): Model(path.with_name(file), providers)
            for player, file in self.design.adapted.items()
        }
        self.has_habits = "habits" in self._inputs
        names = [node.name for node in self._session.get_outputs()]
        names = [name for name in names if name in (*CELL, SLOTS, CAREERS)]
        blank = Shot("", "", 2, "", "", col.blank_row())
        arrays = self.run(names, *self.perceive([blank])[1:]) if names else []
        self._arrays = dict(zip(names, arrays, strict=True))

    def adapted_to(self, player: str) -> "Model":
        """The player's own copy of the network, or else this shared one."""
        return self._adapted.get(spelling(player), self)

    def knows_player(self, player: str) -> bool:
        return spelling(player) in self._ids

    def is_left_handed(self, player: str) -> bool:
        return spelling(player) in map(spelling, self.design.left_handed)

    def knows_match(self, match: str) -> bool:
        return match in self._matches

    def new_tree(self) -> EpisodicMemory | None:
        if not self.design.episodic:
            return None
        from_h, from_u, peephole = (self._arrays[name] for name in CELL)
        return EpisodicMemory(self.design.leaves, (from_h, from_u, peephole))

    def new_slots(self) -> Floats | None:
        return self._arrays[SLOTS].copy() if self.design.semantic else None

    def career(self, player: str) -> Floats | None:
        """A player's habits at the end of the training data."""
        known = CAREERS in self._arrays and self.knows_player(player)
        return self._arrays[CAREERS][self._ids[spelling(player)] - 1] if known else None

    def perceive(self, shots: list[Shot]) -> tuple[Floats, dict[str, np.ndarray]]:
        """The rows in the players' frames, and the network's inputs apart from memories."""
        turned = to_player_frame(np.array([shot.row for shot in shots]))
        if not self.design.speed:
            turned[:, col.SPEED] = np.nan
        if not self.design.feet:
            turned[:, col.FEET : col.REPLY] = np.nan
        inputs: dict[str, np.ndarray] = {"features": features(turned)}
        if self.design.side:
            from streamer.forecast import picture

            inputs["picture"] = picture.perception(turned, self.design.side)
            opponents = [self._ids.get(spelling(shot.opponent), 0) for shot in shots]
            inputs["opponent"] = np.array(opponents, np.int64)
        return turned, inputs

    def run(self, outputs: list[str], inputs: dict[str, np.ndarray]) -> list[Floats]:
        """A memory that is not among the inputs is taken as empty."""
        if len(inputs) < len(self._inputs):
            count = len(inputs["features"])
            inputs = inputs | {
                name: np.zeros((count, *shape[1:]), np.float32)
                for name, shape in self._inputs.items()
                if name not in inputs
            }
        return self._session.run(outputs, inputs)

    def encode(
        self, shots: list[Shot], nodes: Floats | None = None
    ) -> tuple[Encoded, Floats | None]:
        """Complete shots for the episodic memory, and notes for the semantic one if there is one.

        The notes come from reading `nodes`, the top of the player's tree.
        """
        turned, inputs = self.perceive(shots)
        if nodes is not None:
            inputs["nodes"] = nodes[None].repeat(len(shots), 0)
        outputs = ["state" if self.design.side else "expected"] + ["note"] * self.design.semantic
        leaves, *notes = self.run(outputs, inputs)
        table = inputs["features"]
        if not self.design.side:
            leaves = habits.surprises(turned, table, leaves)
        return Encoded(table, leaves), notes[0] if notes else None


def _read_design(path: Path) -> Design:
    settings = read_card(path, "forecast").settings
    if settings.get("interface") != INTERFACE:
        raise StreamerError(f"{path} was trained for another version of streamer: train it again")
    try:
        return msgspec.convert(settings, Design)
    except msgspec.ValidationError as error:
        raise StreamerError(f"the card of {path} is damaged: {error}") from error
