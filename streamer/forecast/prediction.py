"""One forecast: read the memories, run the network, and turn its answer to the court's frame."""

import math
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from streamer.forecast import habits, heatmap
from streamer.forecast import shots as col
from streamer.forecast.player import PlayerMemory
from streamer.forecast.shots import Floats, Shot
from streamer.messages.forecast import Outcome, Spot

_OUTPUTS = ["heat", "summary"]
# Probabilities are whole numbers of this, and never 0: short in JSON, and safe to take a log of.
_PARTS = 100_000
# A Laplace distribution's standard deviation, in scales.
_SIGMA = math.sqrt(2)
# Far more than a ball can fly, or take.
_LIMIT = 30.0


class Prediction(NamedTuple):
    heatmap: list[list[float]]
    outcome: Outcome
    contact: Spot
    landing: Spot


def predict(
    shot: Shot, player: PlayerMemory, opponent: PlayerMemory, slots: Floats | None
) -> Prediction:
    """Writes to no memory."""
    model = player.model
    _, inputs = model.perceive([shot])
    if player.tree:
        inputs["nodes"] = player.tree.top(model.design.levels)[None]
    if model.has_habits:
        inputs["habits"] = habits.read(player.sums, opponent.sums, inputs["features"][0])
    if slots is not None:
        inputs["slots"] = slots[None]
    heat, summary = model.run(_OUTPUTS, inputs)
    grid, outcome, spots = _to_court(heat, summary, shot.row)
    contact, landing = (
        Spot(x=x, y=y, z=z, eta=eta, sigma_x=sigma_x, sigma_y=sigma_y, sigma_eta=sigma_eta)
        for x, y, z, eta, sigma_x, sigma_y, sigma_eta in spots.tolist()
    )
    return Prediction(grid.tolist(), Outcome(*outcome.tolist()), contact, landing)


@numba.njit(cache=True)
def _in_parts(chances: Floats) -> NDArray[np.float64]:
    parts = np.ones(len(chances))
    for i in range(len(chances)):
        if chances[i] * _PARTS > 1:
            parts[i] = round(chances[i] * _PARTS)
    parts[parts.argmax()] += _PARTS - parts.sum()
    return parts / _PARTS


@numba.njit(cache=True)
def _to_court(
    heat: Floats, summary: Floats, row: Floats
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    along = row[col.FACING]
    across = -along if row[col.LEFT_HANDED] == 1 else along
    grid = _in_parts(heat[0]).reshape(heatmap.ROWS, heatmap.COLUMNS)[:, :: int(across)].copy()
    means, spreads = summary[0, 3:10], summary[0, 10:17]
    spots = np.zeros((2, 7))
    for spot, (x, y, eta) in enumerate(((0, 1, 3), (4, 5, 6))):
        seconds = math.exp(min(means[eta], 2.0))
        spots[spot, 0], spots[spot, 1], spots[spot, 3] = (
            along * means[x],
            across * means[y],
            seconds,
        )
        for i, (at, unit) in enumerate(((x, 1.0), (y, 1.0), (eta, seconds))):
            spots[spot, 4 + i] = max(_SIGMA * unit * math.exp(spreads[at]), 0.01)
    spots[0, 2] = max(means[2], 0.0)
    for spot in range(2):
        for i in range(7):
            spots[spot, i] = round(min(max(spots[spot, i], -_LIMIT), _LIMIT) * 1000) / 1000
    return grid, _in_parts(summary[0, :3]), spots
