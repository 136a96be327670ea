"""A player's rated strokes, as they are remembered from one practice to the next."""

import hashlib
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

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
    evidence: list[Annotated[float, Meta(gt=-100, le=0)]]


class Practice(NamedTuple):
    name: str
    # Unix time of its first stroke's storing, or 0.
    stored: float
    entries: list[Entry]

    @property
    def scores(self) -> list[float]:
        return [score_of(evidence_in(entry)) for entry in self.entries]


def practice_name(swing: Swing) -> str:
    """Of a practice that begins with this swing: its moment if live, or else its file."""
    if UNIX_TIMES[0] < swing.contact_time < UNIX_TIMES[1]:
        return f"{datetime.fromtimestamp(swing.contact_time, UTC):%Y-%m-%d %H:%M} UTC"
    return swing.source or "practice"


def fingerprint(swing: Swing) -> str:
    """Tells strokes apart by their motion, so that one counts once under any file name or clock."""
    points = points_of(swing).reshape(-1, 3).T
    points = points.compress(np.isfinite(points[0]), axis=1)
    moments = np.rint(1e4 * np.concatenate([points.mean(axis=1), points.std(axis=1)]))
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
        if (rated.version, rated.model, len(rated.evidence)) == (VERSION, model, levels):
            found.setdefault(entry.point, entry)
    return list(found.values())


def evidence_in(entry: Entry) -> list[float]:
    return entry.data["evidence"]


def practices(entries: Iterable[Entry]) -> list[Practice]:
    """Usable ratings by practice, oldest first. A file's name may come again another day."""
    found: list[Practice] = []
    latest: dict[str, Practice] = {}
    for entry in entries:
        practice = latest.get(entry.match)
        if practice is None or (practice.stored and entry.stored - practice.stored > 12 * 3600):
            practice = latest[entry.match] = Practice(entry.match, entry.stored, [])
            found.append(practice)
        practice.entries.append(entry)
    return found
