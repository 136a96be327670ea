"""A pruned network's categories, put into words."""

from typing import Literal

import msgspec

from streamer.motion.skill.features import THROUGHOUT, Feature

# Each quantity's unit, decimals, and name at a moment and over the whole swing.
QUANTITIES = {
    "reach": ("m", 2, "forward reach of the {}", "forward travel of the {}"),
    "side": ("m", 2, "reach of the {} to the backhand side", "sideways travel of the {}"),
    "height": ("m", 2, "height of the {}", "rise and fall of the {}"),
    "speed": ("m/s", 1, "speed of the {}", "change in speed of the {}"),
    "bend": ("°", 0, "bend of the {}", "change in bend of the {}"),
    "turn": ("°", 0, "forward turn of the {}", "total turn of the {}"),
    "stance": ("m", 2, "spread of the {}", "change in spread of the {}"),
}


class Condition(msgspec.Struct, kw_only=True):
    """The middle half of a category's strokes lie from `low` to `high`."""

    feature: Feature
    # Beside all the strokes in training.
    label: Literal["low", "middle", "high"]
    low: float
    high: float

    def met_by(self, value: float) -> bool:
        """Higher than high, or lower than low, still counts."""
        return (value >= self.low or self.label == "low") and (
            value <= self.high or self.label == "high"
        )

    @property
    def span(self) -> str:
        extra = int(_figure(self.feature, self.low) == _figure(self.feature, self.high))
        low, high = _figure(self.feature, self.low, extra), amount(self.feature, self.high, extra)
        return f"{low} to {high}" if low.startswith("−") else f"{low}–{high}"

    def __str__(self) -> str:
        return f"{title(self.feature)}: {self.label} ({self.span})"


class Rule(msgspec.Struct, kw_only=True):
    conditions: list[Condition]
    level: str
    # The training strokes for which it fired, and the share of them that were of its level.
    strokes: int
    share: float

    def __str__(self) -> str:
        conditions = "; ".join(map(str, self.conditions))
        return f"{conditions} → {self.share:.0%} {self.level}, {self.strokes} strokes"


def title(feature: Feature) -> str:
    *_, at_a_moment, throughout = QUANTITIES[feature.quantity]
    quantity = throughout if feature.phase == THROUGHOUT else at_a_moment
    return f"{quantity.format(feature.part)} {feature.phase}"


def amount(feature: Feature, value: float, extra_decimals: int = 0) -> str:
    unit = QUANTITIES[feature.quantity][0]
    return _figure(feature, value, extra_decimals) + (unit if unit == "°" else f" {unit}")


def _figure(feature: Feature, value: float, extra_decimals: int = 0) -> str:
    return f"{value:z.{QUANTITIES[feature.quantity][1] + extra_decimals}f}".replace("-", "−")
