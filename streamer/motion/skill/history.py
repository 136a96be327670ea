"""A player's rated strokes, as they are remembered from one practice to the next."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

import msgspec
import numpy as np

from streamer.messages.memory import Entry
from streamer.messages.motion import Swing
from streamer.motion.skill.features import points_of
from streamer.motion.skill.model import score_of

VERSION = 1
# Live messages carry Unix time, and files count from 0.
UNIX_TIMES = (1e9, 1e10)


class Rated(msgspec.Struct, kw_only=True):
    """An entry's `data`."""

    version: int = VERSION
    # Ratings by different models cannot be compared.
    model: str
    # Log probabilities, from the lowest level to the highest.
    evidence: list[float]


class Practice(NamedTuple):
    name: str
    # Unix time of its first stroke's storing, or 0.
    stored: float
    scores: list[float]


def practice_name(swing: Swing) -> str:
    """Of a practice that begins with this swing: its moment if live, or else its file."""
    if UNIX_TIMES[0] < swing.contact_time < UNIX_TIMES[1]:
        return f"{datetime.fromtimestamp(swing.contact_time, UTC):%Y-%m-%d %H:%M} UTC"
    return swing.source or "practice"


def fingerprint(swing: Swing) -> str:
    """Tells strokes apart by their motion, so that one counts once under any file name or clock."""
    points = points_of(swing).reshape(-1, 3)
    points = points[np.isfinite(points[:, 0])]
    moments = np.rint(1e4 * np.concatenate([points.mean(axis=0), points.std(axis=0)]))
    return hashlib.sha256(moments.astype("<i8").tobytes()).hexdigest()[:16]


def entry_for(swing: Swing, practice: str, model: str, evidence: np.ndarray) -> Entry:
    data = msgspec.structs.asdict(Rated(model=model, evidence=evidence.round(4).tolist()))
    return Entry(
        player=swing.player,
        kind="rating",
        match=practice,
        point=fingerprint(swing),
        strike=0,
        data=data,
    )


def usable(entries: Iterable[Entry], model: str, levels: int) -> list[Entry]:
    """The ratings that this model made, each stroke once, in their order."""
    found: dict[str, Entry] = {}
    for entry in entries:
        try:
            rated = msgspec.convert(entry.data, Rated)
        except msgspec.ValidationError:
            continue
        sound = len(rated.evidence) == levels and all(-100 < v <= 0 for v in rated.evidence)
        if sound and (rated.version, rated.model) == (VERSION, model):
            found.setdefault(entry.point, entry)
    return list(found.values())


def evidence_in(entry: Entry) -> np.ndarray:
    return np.array(entry.data["evidence"])


def practices(entries: Iterable[Entry]) -> list[Practice]:
    """Usable ratings by practice, oldest first. A file's name may come again another day."""
    found: list[Practice] = []
    latest: dict[str, Practice] = {}
    for entry in entries:
        practice = latest.get(entry.match)
        if practice is None or (practice.stored and entry.stored - practice.stored > 12 * 3600):
            practice = latest[entry.match] = Practice(entry.match, entry.stored, [])
            found.append(practice)
        practice.scores.append(score_of(evidence_in(entry)))
    return found
