"""How far from the net the receiver will meet the ball. Physics gives the path, but not this."""

import math
from typing import NamedTuple

import numpy as np

# Where a receiver is taken to stand in a feed that has no players.
USUAL_DEPTH = 12.5


class Situation(NamedTuple):
    """Metres from the net, but for `height`."""

    bounce: float
    top: float
    height: float
    receiver: float

    def features(self) -> np.ndarray:
        top = min(self.top, 16.0) - 12
        short = min(top, 0.0)
        return np.array(
            [1, self.bounce - 8, top, short, self.height - 1, self.receiver - USUAL_DEPTH]
        )


class Habit:
    """A linear rule that starts as the professionals', and follows the players now on court."""

    def __init__(self, weights: tuple[float, ...], sigma: float) -> None:
        self._weights = np.array(weights, float)
        self._doubt = np.diag(np.square([0.5, 0.1, 0.1, 0.1, 0.3, 0.4]))
        self._drift = self._doubt / 500
        self.sigma = sigma

    def depth(self, situation: Situation) -> float:
        return float(self._weights @ situation.features())

    def learn(self, situation: Situation, depth: float) -> None:
        """A Kalman step on the weights. A wild miss counts as a large one."""
        features, limit = situation.features(), 3 * self.sigma
        miss = min(max(depth - self.depth(situation), -limit), limit)
        spread = self._doubt @ features
        gain = spread / (features @ spread + 2 * self.sigma**2)
        self._weights += gain * miss
        self._doubt -= np.outer(gain, spread)
        # Doubt grows back, but never beyond where it began.
        self._doubt += self._drift - self._doubt / 500
        self.sigma = max(self.sigma + 0.03 * (math.sqrt(math.pi / 2) * abs(miss) - self.sigma), 0.2)


def professionals() -> dict[bool, Habit]:
    """By whether the ball is a serve.

    Least squares on 2,079 CourtVision shots of 2019 and 2020. Those have no players, so the last
    weight is a first guess.
    """
    return {
        True: Habit((11.53, -0.27, 0.37, -0.23, -0.72, 0.4), 1.15),
        False: Habit((12.19, -0.48, 0.76, 0.63, -1.33, 0.4), 1.2),
    }
