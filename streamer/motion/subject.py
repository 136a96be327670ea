"""One person's stream of markers: their recent motion, and the peaks that wait to be judged."""

import math
from collections.abc import Iterator

import numpy as np

from streamer.court import Hand
from streamer.errors import StreamerError
from streamer.messages.motion import Markers
from streamer.motion.assembly import LOOK_AHEAD, RATE, advance, new_assembly, next_peak
from streamer.motion.graph import HEAD, LEFT_ANKLE, NODES, SPINE
from streamer.motion.marker_sets import Rig
from streamer.motion.strokes import Found, Spotter

RING = 4 * RATE
EARLY_LOOK_AHEAD = 18
# A longer leap in time, either way, starts a new stream.
LEAP = 1.0
_HANDS: tuple[Hand, Hand] = ("left", "right")


class Peaks:
    """Hands out each wrist-speed peak in a ring once, when `delay` samples have followed it."""

    def __init__(self, ring: np.ndarray, delay: int) -> None:
        self.ring = ring
        self.delay = delay
        self._cursor = 0

    def ready(self, count: int) -> bool:
        stop = count - self.delay
        if self._cursor >= 2 * stop:
            return False
        code = next_peak(self.ring, self._cursor, stop, count)
        self._cursor = 2 * stop if code < 0 else code
        return code >= 0

    def take(self, count: int) -> Iterator[tuple[int, Hand]]:
        while self.ready(count):
            sample, right = divmod(self._cursor, 2)
            self._cursor += 1
            yield sample, _HANDS[right]


class Subject:
    def __init__(self, first: Markers, rig: Rig, extra: list[int], spotter: Spotter) -> None:
        """The markers in columns `extra` follow the graph's nodes in the ring."""
        self.source, self.name, self.names = first.source, first.subject, first.names
        self.rig = rig
        self.spotter = spotter
        self.origin = float(first.time)
        self.elapsed = -1e-9
        self.count = 0
        # Swings that wait for their follow-through.
        self.waiting: list[Found] = []
        self.next_skeleton = 0
        self.state = new_assembly(np.vstack([rig.weights, np.eye(len(self.names))[extra]]), RING)
        self.ring = self.state.ring
        self.peaks = Peaks(self.ring, LOOK_AHEAD)
        # A prediction must beat the ball, so it does not wait for the whole stroke.
        self.early_peaks = Peaks(self.ring, EARLY_LOOK_AHEAD) if extra else None
        self.last_serve = -RING
        self._has_stood = False
        self._frame = self.state.frame.data.cast("B")

    def is_at(self, time: float) -> bool:
        return abs(time - self.origin - self.elapsed) < LEAP

    def is_beside(self, other: "Subject") -> bool:
        """Whether the same rig has this other person in view."""
        return (
            other is not self
            and other.source == self.source
            and other.is_at(self.origin + self.elapsed)
            and math.isfinite(other.nodes_at(other.count - 1)[SPINE, 0])
        )

    def take(self, message: Markers) -> bool:
        """False if the frame belongs to a new stream. A repeated or overtaken one is dropped."""
        elapsed = message.time - self.origin
        same_names = message.names is self.names or message.names == self.names
        if not same_names or abs(elapsed - self.elapsed) >= LEAP:
            return False
        if elapsed <= self.elapsed:
            return True
        try:
            (part,) = message.parts
            self._frame[:] = part.cast("B")
        except (ValueError, TypeError) as error:
            raise StreamerError(
                f"{len(self.names)} markers need one part of {len(self._frame)} bytes (float32 "
                f"x, y, z), but the parts have {[part.nbytes for part in message.parts]}"
            ) from error
        self.elapsed = elapsed
        self.count = advance(elapsed, *self.state)
        return True

    def nodes_at(self, sample: int) -> np.ndarray:
        return self.ring[sample % RING, : len(NODES), :3]

    def never_upright(self) -> bool:
        """Whether the body has lain along x or y, or on its head, each time that this was asked."""
        nodes = self.nodes_at(self.count - 1)
        x, y, z = (nodes[HEAD] - nodes[LEFT_ANKLE]).tolist()
        self._has_stood |= z > math.hypot(x, y)
        return not self._has_stood and math.isfinite(z)

    def time_of(self, sample: float) -> float:
        return self.origin + sample / RATE
