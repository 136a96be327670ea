"""Shots as a network's inputs: cut at a stage, and now and then thinned like a poorer feed."""

import numpy as np
import torch
from torch import Tensor

from streamer.forecast import habits, picture
from streamer.forecast import shots as col
from streamer.forecast.features import features
from streamer.forecast.shots import Floats
from trainers.forecast import replay
from trainers.forecast.data import Shots
from trainers.forecast.network import Network

BOUNCE_STAGE = col.STAGES.index("bounce")
_STAGE_SHARES = (0.12, 0.28, 0.6)
# The share of shots from a poorer feed, and then how often that lacks each group of columns.
_POORER = 0.12
_FLIGHTS = (col.INCOMING, col.PREVIOUS, col.EARLIER)
_UNKNOWN_OPPONENT = 0.3


def _events(event: int) -> list[int]:
    return [flight + event + axis for flight in _FLIGHTS for axis in range(3)]


_GAPS = (
    (0.3, [*range(2, col.STRIKE, 3), *_events(col.PEAK)]),
    (0.3, _events(col.NET)),
    (0.15, _events(col.BOUNCE)),
    (0.7, _events(col.PEAK)),
    (0.5, list(range(col.SCORE, col.FEET))),
    (0.6, [col.SPEED]),
    (0.6, list(range(col.FEET, col.REPLY))),
    (0.1, list(range(col.PREVIOUS, col.STRIKE))),
    (0.03, [col.HIT, col.HIT + 1, col.HIT + 2]),
)
_GAP_CHANCES = np.array([chance for chance, _ in _GAPS])
_GAP_COLUMNS = np.array([np.isin(range(col.WIDTH), columns) for _, columns in _GAPS])


class Batches:
    def __init__(self, network: Network, shots: Shots, players: list[str]) -> None:
        self.network, self.shots = network, shots
        self.snapshots = replay.empty(network, len(shots))
        ids = {name: n for n, name in enumerate(players, 1)}
        self._opponents = np.array([ids.get(name, 0) for name in shots.opponent.tolist()], np.int64)
        self._matches = np.split(
            np.arange(len(shots)), np.flatnonzero(shots.match[1:] != shots.match[:-1]) + 1
        )

    def inputs(
        self, chosen: np.ndarray, known: Floats, random: np.random.Generator | None = None
    ) -> dict[str, Tensor]:
        """`known` is what the network may see of the chosen rows."""
        inputs = self._perceived(chosen, known, random)
        return inputs | self.snapshots.inputs(self.network, chosen, inputs["features"].numpy())

    def draw_stages(self, count: int, random: np.random.Generator) -> np.ndarray:
        return random.choice(len(_STAGE_SHARES), count, p=_STAGE_SHARES)

    def thinned(
        self, chosen: np.ndarray, stages: np.ndarray, random: np.random.Generator
    ) -> Floats:
        known = col.rewind(self.shots.rows[chosen], stages)
        poorer = np.flatnonzero(random.random(len(chosen)) < _POORER)
        gaps = random.random((len(poorer), len(_GAPS))) < _GAP_CHANCES
        known[poorer] = np.where(gaps @ _GAP_COLUMNS, np.nan, known[poorer])
        return known

    @torch.no_grad()
    def remember(
        self, careers: dict[str, Floats], random: np.random.Generator | None = None
    ) -> None:
        """Rebuild the memories with the present weights.

        With `random` the matches are shuffled, so that no memory can be learnt by heart.
        """
        network, rows = self.network.eval(), self.shots.rows
        if not network.episodic:
            return
        table = features(rows)
        states, leaves = np.zeros((2, len(rows), network.recipe.state), np.float32)
        played = np.flatnonzero(self.shots.answered)
        for chosen in np.array_split(played, len(played) // network.recipe.batch + 1):
            seen = network.perception(self._perceived(chosen, rows[chosen]))
            states[chosen] = leaves[chosen] = network.to_state(seen).numpy()
            if not network.recipe.side:
                expected = network.expect(seen).numpy()
                leaves[chosen] = habits.surprises(rows[chosen], table[chosen], expected)
        order = random.permutation(len(self._matches)) if random else range(len(self._matches))
        matches = [self._matches[n] for n in order]
        self.snapshots = replay.replay(
            network, self.shots, matches, (table, states, leaves), careers
        )

    def _perceived(
        self, chosen: np.ndarray, known: Floats, random: np.random.Generator | None = None
    ) -> dict[str, Tensor]:
        arrays = {"features": features(known)}
        if side := self.network.recipe.side:
            # In a knock-out most opponents are new, so the unknown one must be learnt too.
            kept = random.random(len(chosen)) > _UNKNOWN_OPPONENT if random else True
            arrays["picture"] = picture.perception(known, side)
            arrays["opponent"] = self._opponents[chosen] * kept
        return {name: torch.from_numpy(array) for name, array in arrays.items()}
