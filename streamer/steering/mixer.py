"""Which head has the best shot, for a vision mixer."""

from collections.abc import Iterable
from math import inf

from streamer.steering.head import Head
from streamer.steering.situation import Situation


class Mixer:
    def __init__(self, minimum_hold: float) -> None:
        self.minimum_hold = minimum_hold
        self.best: Head | None = None
        self._since = -inf

    def cut(self, heads: Iterable[Head], situation: Situation) -> Head | None:
        """The head to cut to now, if any."""
        if situation.now - self._since < self.minimum_hold:
            return None
        merits = {head: merit(head, situation) for head in heads}
        best = max(merits, key=merits.__getitem__, default=None)
        if best is None or merits[best] <= (merits[self.best] if self.best else 0):
            return None
        self.best, self._since = best, situation.now
        return best


def merit(head: Head, situation: Situation) -> int:
    """Best is the player about to hit, then the whole court, then any player, then the rest."""
    if head.director is None or head.held or not head.on_target():
        return 0
    if head.controller and not head.controller.ready(situation.now):
        return 0
    side = head.director.side
    if side is None:
        return 2 if head.mode.role == "landing" and situation.landing else 3
    if not situation.knows(side):
        return 1
    return 4 if side == (situation.turn or situation.server) else 2
