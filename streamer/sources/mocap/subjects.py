"""Whose marker is whose: subject prefixes, props and repeated labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamer.errors import StreamerError

# A group with fewer markers is a prop, such as a racket.
BODY_MARKERS = 12
SIDES = {"l", "r", "left", "right"}
UNLABELLED = re.compile(r"\*\d+|unlabell?ed.*|", re.IGNORECASE)


@dataclass(frozen=True)
class Subject:
    name: str
    # Labels without the prefix, each once.
    labels: tuple[str, ...]
    # Each label's first column, then (label, column) for every repeat.
    columns: np.ndarray
    repeats: tuple[tuple[int, int], ...]

    def pick(self, points: np.ndarray) -> np.ndarray:
        """This subject's share of [..., marker, xyz]. A repeated label fills the first's gaps."""
        own = points.take(self.columns, axis=-2)
        for label, column in self.repeats:
            np.copyto(
                own[..., label, :], points[..., column, :], where=np.isnan(own[..., label, :])
            )
        return own


def find_subjects(names: Sequence[str], wanted: Sequence[str] = ()) -> list[Subject]:
    """The people among the markers. Props go to the only person, or to the one they name."""
    split = _split_prefixes(names)
    sizes = Counter(prefix for prefix, label in dict.fromkeys(split) if _labelled(label))
    people = [prefix for prefix, size in sizes.items() if size >= BODY_MARKERS]
    people = people or [max(sizes, key=sizes.__getitem__, default="")]
    if wanted and not set(wanted) & set(people):
        raise StreamerError(f"mocap.subjects names none of the subjects, which are {people}")

    subjects = []
    for person in people:
        own = {label for prefix, label in split if prefix == person}
        members = [
            (column, names[column] if prefix != person and label in own else label)
            for column, (prefix, label) in enumerate(split)
            if prefix == person
            or len(people) == 1
            or (prefix not in people and person and person in prefix)
        ]
        if not wanted or person in wanted:
            subjects.append(_subject(person, members))
    return subjects


def _subject(name: str, members: list[tuple[int, str]]) -> Subject:
    places: dict[str, int] = {}
    columns: list[int] = []
    repeats = []
    for column, label in members:
        if label in places:
            repeats.append((places[label], column))
        else:
            places[label] = len(columns)
            columns.append(column)
    return Subject(name, tuple(places), np.array(columns, np.intp), tuple(repeats))


def _labelled(label: str) -> bool:
    return not UNLABELLED.fullmatch(label)


def _split_prefixes(names: Sequence[str]) -> list[tuple[str, str]]:
    """`Name:LSHO` always has a prefix; `Name_HeadL` only if most markers are named that way."""
    if any(":" in name for name in names):
        return [(prefix, label) for prefix, _, label in (name.rpartition(":") for name in names)]
    stems = _stems({name for name in names if _labelled(name)})
    split = []
    for name in names:
        stem = next((stem for stem in stems if name.startswith(stem) and name != stem), "")
        split.append((stem[:-1], name.removeprefix(stem)))
    return split


def _stems(names: set[str], stem: str = "") -> list[str]:
    """The longest starts, like `Player_1_`, that most names share with a body's worth of others."""
    rests = [name.removeprefix(stem) for name in names if name.startswith(stem)]
    sizes = Counter(rest.partition("_")[0] for rest in rests if "_" in rest)
    words = [w for w, size in sizes.items() if size >= BODY_MARKERS and w.lower() not in SIDES]
    if sum(sizes[word] for word in words) < 0.75 * len(rests):
        return [stem]
    return [longer for word in words for longer in _stems(names, f"{stem}{word}_")]
