"""Between a profile's steps and degrees, and ONVIF's numbers from -1 to 1."""

from collections.abc import Sequence
from math import copysign

from streamer.steering.geometry import clamp


def velocity_of(step: int, speeds: Sequence[float]) -> float:
    """Squared, so that the steps are finest where a tight shot needs them."""
    return round(copysign(min(abs(step) / len(speeds), 1.0) ** 2, step), 5)


def degrees_of(position: float, span: tuple[float, float]) -> float:
    return span[0] + (clamp(position, -1, 1) + 1) / 2 * (span[1] - span[0])


def position_of(degrees: float, span: tuple[float, float]) -> float:
    return 2 * (degrees - span[0]) / (span[1] - span[0]) - 1
