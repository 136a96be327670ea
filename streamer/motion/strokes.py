"""The stroke network, and the choice of which wrist-speed peaks are strokes."""

import math
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple, get_args

import msgspec
import numpy as np

from streamer.court import Hand
from streamer.errors import StreamerError
from streamer.inference import open_session, read_card
from streamer.messages.motion import StrokeKind
from streamer.motion.assembly import LOOK_AHEAD, RATE, node_speed
from streamer.motion.features import active_features, graph_features, normalise, poses_at
from streamer.motion.graph import NODES, WRISTS
from streamer.motion.settings import MotionSettings

# The network's classes are these, then "none".
KINDS: tuple[StrokeKind, ...] = get_args(StrokeKind)
_FAMILIES = [
    (KINDS.index(a), KINDS.index(b))
    for a, b in (
        ("forehand", "forehand_volley"),
        ("backhand", "backhand_volley"),
        ("serve", "smash"),
    )
]
REFRACTORY = round(0.8 * RATE)
# The evidence for the right hand, in strokes: where it starts, and the most that can build up.
FIRST_LEAN = 0.1
FULL_LEAN = 2.5
SPEEDS_KEPT = 7
# Before its follow-through, a serve may look as much like a smash.
EARLY_SERVE = 0.4
# Shares of the usual doubt allowed in a player who has not hit for RALLY_GAP, and in one who has
# only just come into view: a runner then seems to swing out of stillness.
RALLY_GAP = 6 * RATE
DOUBT_AT_REST = 0.75
DOUBT_ON_ENTERING = 0.35


class Inputs(msgspec.Struct):
    """How a model wants its swings: the card's settings."""

    nodes: list[str]
    # [node, axis, knot] of the fuzzy sets; empty for the plain network.
    knots: list[list[tuple[float, float, float, float]]]


class Encoder:
    def __init__(self, inputs: Inputs) -> None:
        self.nodes = np.array([NODES.index(node) for node in inputs.nodes])
        self.knots = np.array(inputs.knots, np.float32).reshape(-1, 3, 4)
        if len(self.knots) not in (0, len(self.nodes)):
            raise ValueError("`knots` needs a row for each node")

    def __call__(self, poses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return graph_features(poses, self.nodes, self.knots), active_features(poses, self.nodes)


class StrokeModel:
    def __init__(self, path: Path, providers: Sequence[str] = ()) -> None:
        try:
            self.encode = Encoder(msgspec.convert(read_card(path, "strokes").settings, Inputs))
        except (ValueError, msgspec.ValidationError) as error:
            raise StreamerError(f"the card of {path} is damaged: {error}") from error
        self.session = open_session(path, providers)

    def chances(self, poses: np.ndarray, hand: Hand) -> list[float]:
        """The probability of each of KINDS, played with this hand."""
        graph, active = self.encode(normalise(poses, hand == "left"))
        (chances,) = self.session.run(None, {"graph": graph[None], "active": active[None]})
        # With no hips or limbs to normalise by, the network was shown nothing.
        return chances[0, :-1].tolist() if active.any() else [0.0] * len(KINDS)


class Found(NamedTuple):
    sample: int
    hand: Hand
    kind: StrokeKind
    confidence: float


def _likeliest_family(chances: list[float]) -> float:
    """Doubt between a stroke and its volley is still a stroke. Doubt between all kinds is not."""
    return max(chances[a] + chances[b] for a, b in _FAMILIES)


class Spotter:
    """Judges one subject's peaks, and learns their playing hand from them."""

    def __init__(self, model: StrokeModel, settings: MotionSettings) -> None:
        self.model = model
        self.settings = settings
        self.speeds = {kind: deque[float](maxlen=SPEEDS_KEPT) for kind in KINDS}
        self.lean = FIRST_LEAN
        self.quiet_until = self.in_play_until = 0

    def is_serve(
        self, ring: np.ndarray, sample: int, count: int, hand: Hand, known: Hand | None
    ) -> bool:
        """A first look at a peak, which leaves `judge` free to differ."""
        if known not in (None, hand):
            return False
        chances = self.model.chances(poses_at(ring, sample, count, 1.0), hand)
        serve, smash = (chances[KINDS.index(kind)] for kind in ("serve", "smash"))
        return serve > EARLY_SERVE and serve + smash > max(self.settings.threshold, 0.5)

    def judge(
        self, ring: np.ndarray, sample: int, count: int, hand: Hand, known: Hand | None
    ) -> Found | None:
        if sample < self.quiet_until or known not in (None, hand):
            return None
        poses = poses_at(ring, sample, count, 1.0)
        chances = self.model.chances(poses, hand)
        chance = _likeliest_family(chances)
        if chance < self._needed(ring, sample, hand):
            return None
        sign = 1 if hand == "right" else -1
        if known is None and sign * self.lean < FULL_LEAN:
            # Both wrists peak in a two-handed stroke, so ask which of them leads.
            rival = _likeliest_family(
                self.model.chances(poses, "left" if hand == "right" else "right")
            )
            self.lean = min(max(self.lean + sign * (chance - rival), -FULL_LEAN), FULL_LEAN)
            if sign * self.lean < 0:
                return None
        best = max(chances)
        kind = KINDS[chances.index(best)]
        speeds = self.speeds[kind]
        speeds.append(node_speed(ring, WRISTS[hand], sample, count))
        if speeds[-1] < self.settings.rehearsal * median(speeds):
            return None
        self.quiet_until = sample + REFRACTORY
        self.in_play_until = sample + RALLY_GAP
        return Found(sample, hand, kind, round(best, 3))

    def _needed(self, ring: np.ndarray, sample: int, hand: Hand) -> float:
        """The chance that a peak needs: more where strokes are rarer, or easily imagined."""
        doubt = 1 - self.settings.threshold
        if math.isnan(ring[(sample - LOOK_AHEAD) % len(ring), WRISTS[hand], 0]):
            return 1 - DOUBT_ON_ENTERING * doubt
        return 1 - (DOUBT_AT_REST if sample >= self.in_play_until else 1) * doubt
