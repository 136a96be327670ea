"""Patches of the ground where a ball should land."""

from math import sqrt
from typing import NamedTuple

from streamer.court import Side
from streamer.messages.forecast import Spot


class Zone(NamedTuple):
    x: float
    y: float
    sigma_x: float
    sigma_y: float


def zone_of(spot: Spot) -> Zone | None:
    """None if its doubts are absurd."""
    if all(0 <= sigma < 100 for sigma in (spot.sigma_x, spot.sigma_y, spot.sigma_eta)):
        return Zone(spot.x, spot.y, spot.sigma_x, spot.sigma_y)
    return None


def spread_of(heatmap: list[list[float]], side: Side) -> Zone | None:
    """The mean and standard deviations of a heat map that lies at the given end."""
    rows = [sum(row) for row in heatmap]
    if not (0.9 < sum(rows) < 1.1 and min(rows) >= 0):
        return None
    depth, sigma_x = _moments(rows)
    across, sigma_y = _moments([sum(column) for column in zip(*heatmap, strict=False)])
    return Zone(-depth if side == "near" else depth, across - 6, sigma_x, sigma_y)


def _moments(cells: list[float]) -> tuple[float, float]:
    total = sum(cells)
    mean = sum(share * (cell + 0.5) for cell, share in enumerate(cells)) / total
    variance = sum(share * (cell + 0.5 - mean) ** 2 for cell, share in enumerate(cells)) / total
    return mean, sqrt(max(variance, 0.0))
