"""One timeline, and each sender's clock mapped onto it."""

import math
import time

# The quickest arrival within one or two of these sets the offset.
WINDOW = 3.0
# Offsets follow a drifting clock by at most this share, so that intervals stay true.
SLEW = 0.002
# A clock that seems this late for this long has been set back.
LATE = 1.0
LEAP = 600.0


class Timeline:
    """Unix seconds that never step, whatever happens to the host's clock."""

    def __init__(self, epoch: float | None = None) -> None:
        self.epoch = time.time() - time.monotonic() if epoch is None else epoch

    def now(self) -> float:
        return self.epoch + time.monotonic()


class SenderClock:
    """Learns what to add to a sender's stamps, from when its messages arrive."""

    def __init__(self, sent: float, arrival: float) -> None:
        self._anchor(arrival - sent, arrival)

    def _anchor(self, gap: float, arrival: float) -> None:
        self._offset = self._quickest = self._quickest_before = gap
        self._window_start = self._last_arrival = arrival
        self._late_since = math.inf

    def map(self, sent: float, arrival: float, replay: bool = False) -> tuple[float, float]:
        """The offset, and the lead of the mapped time over the present.

        The offset keeps the sender's intervals even when it runs faster or slower than we do.
        """
        gap = arrival - sent
        if replay:
            return self._offset, self._offset - gap
        behind = gap - min(self._quickest, self._quickest_before)
        self._late_since = min(self._late_since, arrival) if behind > LATE else math.inf
        if abs(behind) > LEAP or arrival - self._late_since > LATE:
            self._anchor(gap, arrival)
        elif arrival - self._window_start > WINDOW:
            self._next_window(gap, arrival)
        self._quickest = min(self._quickest, gap)
        floor = min(self._quickest, self._quickest_before)
        step = SLEW * (arrival - self._last_arrival)
        self._offset += max(-step, min(step, floor - self._offset))
        self._last_arrival = arrival
        return self._offset, self._offset - floor

    def _next_window(self, gap: float, arrival: float) -> None:
        keeps_pace = abs(self._quickest - self._quickest_before) < 0.05
        if keeps_pace and abs(self._offset - self._quickest) > 0.25:
            self._offset = self._quickest
        self._quickest_before, self._quickest = self._quickest, gap
        self._window_start = arrival
