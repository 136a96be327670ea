"""Keeps who is who through changes of ends, by what the players wear."""

import numpy as np

from streamer.court import SIDES, Side
from streamer.messages.tracking import Lineup

# Sun and shade change luma more than chroma.
WEIGHTS = np.array([0.4, 1.0, 1.0])
# Seconds of watching before the looks are known, and of contrary evidence before the names swap.
LEARNING, CONVICTION = 1.0, 1.5
# Looks are averaged over this many seconds.
MEMORY = 30.0


class Identity:
    def __init__(self, lineup: Lineup | None) -> None:
        players = (lineup.near, lineup.far) if lineup else (None, None)
        self.names = {
            side: player.name if player else None
            for side, player in zip(SIDES, players, strict=True)
        }
        self._looks = np.zeros((2, 2, 3))
        self._watched = self._doubt = 0.0

    def observe(self, colours: dict[Side, np.ndarray], seconds: float) -> None:
        """Take both players' colours, seen for that long."""
        seen = np.array([colours[side] for side in SIDES]) * WEIGHTS
        same, swapped = (np.abs(seen - looks).sum() for looks in (self._looks, self._looks[::-1]))
        if self._watched < LEARNING or same < swapped:
            self._watched = min(self._watched + seconds, MEMORY)
            self._looks += (seen - self._looks) * seconds / self._watched
            self._doubt = max(self._doubt - seconds, 0)
        elif swapped < 0.7 * same - 5:
            self._doubt += seconds
        if self._doubt > CONVICTION:
            self.names = dict(zip(SIDES, reversed(self.names.values()), strict=True))
            self._looks, self._doubt = self._looks[::-1], 0.0
