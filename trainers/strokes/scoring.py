"""Scores a model as it runs live: marker frames in, through the motion worker, strokes out."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from streamer.messages.motion import Markers, Stroke
from streamer.motion.processor import Motion
from streamer.sources.mocap.take import Take
from trainers.strokes.data import Drill
from trainers.strokes.examples import SAME_STROKE

MAIN_KINDS = ("forehand", "backhand", "serve")
GROUND_STROKES = ("forehand", "backhand")
Output = TypeVar("Output")


class Result(NamedTuple):
    drill: Drill
    strokes: list[Stroke]

    def matches(self) -> list[Stroke]:
        """The strokes that lie at a contact, one for each at most."""
        nearest: dict[int, Stroke] = {}
        for stroke in self.strokes:
            away = np.abs(self.drill.contacts - stroke.contact_time)
            if away.min(initial=np.inf) <= SAME_STROKE + 1e-9:
                nearest.setdefault(int(away.argmin()), stroke)
        return list(nearest.values())


def frames(names: tuple[str, ...], times: np.ndarray, points: np.ndarray) -> Iterator[Markers]:
    for time, frame in zip(times.tolist(), np.ascontiguousarray(points, np.float32), strict=True):
        yield Markers(time=time, names=names, parts=(frame.data,))


def outputs_of(kind: type[Output], motion: Motion, messages: Iterable[Markers]) -> list[Output]:
    outputs = [output for message in messages for output in motion.handle(message)]
    return [output for output in (*outputs, *motion.finish()) if isinstance(output, kind)]


def spot(motion: Motion, take: Take) -> list[Stroke]:
    return outputs_of(Stroke, motion, frames(take.names, take.times, take.points))


def event_f1(results: list[Result], kinds: tuple[str, ...] = MAIN_KINDS) -> float:
    """Over the drills of these kinds. A stroke must have the right time and the right kind."""
    chosen = [result for result in results if result.drill.kind in kinds]
    right = sum(s.kind == result.drill.kind for result in chosen for s in result.matches())
    return _share(2 * right, sum(len(r.strokes) + len(r.drill.contacts) for r in chosen))


def scores(results: list[Result]) -> dict[str, float]:
    """Events are scored on optical rigs. Kinect's peaks are too noisy, so its takes are voted."""
    optical = [result for result in results if not result.drill.jittery]
    voted = [r for r in results if r.drill.jittery and r.drill.kind in GROUND_STROKES]
    found: dict[str, float] = {}
    if optical:
        matched = [(result.drill, stroke) for result in optical for stroke in result.matches()]
        right = sum(drill.kind == stroke.kind for drill, stroke in matched)
        contacts = sum(len(result.drill.contacts) for result in optical)
        strokes = [stroke for result in optical for stroke in result.strokes]
        minutes = sum(result.drill.take.times[-1] for result in optical) / 60
        found |= {
            "strokes": contacts,
            "event_f1": event_f1(optical),
            "six_kinds": _share(right, len(matched)),
            "six_kinds_counting_misses": _share(right, contacts),
            "recall": _share(len(matched), contacts),
            "false_alarms_per_minute": _share(len(strokes) - len(matched), minutes),
            "longest_delay": round(max((s.time - s.contact_time for s in strokes), default=0), 3),
        }
    if voted:
        votes = [(result.drill.kind, _vote(result.strokes)) for result in voted]
        found |= {
            "kinect_takes": len(votes),
            "kinect_forehand_backhand": _share(sum(k == wing for k, wing in votes), len(votes)),
        }
    return found


def _vote(strokes: list[Stroke]) -> str | None:
    """The wing with most confidence behind it. A volley counts for its wing."""
    tally: Counter[str] = Counter()
    for stroke in strokes:
        tally[stroke.kind.removesuffix("_volley")] += round(1000 * stroke.confidence)
    return tally.most_common(1)[0][0] if tally else None


def _share(part: float, whole: float) -> float:
    return round(float(part / whole), 4) if whole else 0.0
