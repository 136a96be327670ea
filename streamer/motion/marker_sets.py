"""Marker sets: data files that say which markers make each node of the graph."""

import functools
import json
import re
import tomllib
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
import numpy as np
from msgspec import Meta

from streamer.errors import StreamerError
from streamer.motion.graph import DERIVED, NODES, OPTIONAL, REQUIRED, RIGHT_WRIST
from streamer.motion.settings import MotionSettings

SHIPPED_SETS = Path(__file__).parent / "sets"
Weight = Annotated[float, Meta(gt=0, le=1000)]

# What labels tend to call each joint, for drafting a map.
_HINTS = {
    "head": "head|hd|temp|^.?ear|skull",
    "shoulder": "sho|shld|acr|^ac$",
    "elbow": "elb|epic|^el$|^[lm]e$",
    "wrist": "wr|styl|^[lm]w$",
    "hand": "hand|fin|meta",
    "hip": "hip|asi|psi|waist|troc|pelv|^pv$",
    "knee": "kne|cond|^[lm]k$",
    "ankle": "ank|mal|^[lm]a$",
}
_SIDE_SPELLINGS = (
    "(?i)left|right",
    "(?i)(?<![a-z])[lr](?![a-z])",
    "(?<=[a-z])[LR]$",
    "(?i)^[lr]",
    "(?i)[lr]$",
)


class MarkerSet(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """A node is the mean, plain or weighted, of those of its markers that the rig has."""

    version: Literal[1] = 1
    name: str
    nodes: dict[str, list[str] | dict[str, Weight]]

    def __post_init__(self) -> None:
        if unknown := sorted(self.nodes.keys() - {*REQUIRED, *OPTIONAL}):
            raise ValueError(
                f"unknown nodes {', '.join(unknown)}; known are {', '.join(REQUIRED + OPTIONAL)}"
            )


class Rig(NamedTuple):
    """A marker set, matched to one subject's labels."""

    name: str
    # [node, marker]. A row sums to 1, or to 0 for a node that the rig lacks.
    weights: np.ndarray

    def has(self, node: str) -> bool:
        return bool(self.weights[NODES.index(node)].any())

    @property
    def lacking(self) -> list[str]:
        return [node for node in REQUIRED if not self.has(node)]


def recognise(names: Sequence[str], settings: MotionSettings) -> Rig:
    """The set that fits these labels, or an error that names the lacking joints."""
    rig = _closest(tuple(names), settings.marker_sets)
    if rig.lacking:
        closest = f" (the closest is {rig.name})" if rig.weights.any() else ""
        raise StreamerError(
            f"the markers fit no marker set{closest}; lacking joints: {', '.join(rig.lacking)}. "
            "`streamer inspect FILE` drafts a marker map for motion.marker_sets"
        )
    wrist = label_key(names[int(rig.weights[RIGHT_WRIST].argmax())])
    if len(people := {name.rpartition(":")[0] for name in names if label_key(name) == wrist}) > 1:
        raise StreamerError(
            f"the markers are of {len(people)} people: send a message for each, with its `subject`"
        )
    return rig


def describe(names: Sequence[str], settings: MotionSettings) -> dict[str, Any]:
    """The set that fits, or else the lacking joints and a draft of a set as TOML."""
    rig = _closest(tuple(names), settings.marker_sets)
    if rig.lacking:
        return {"marker_set": None, "lacking": rig.lacking, "draft": _draft(names, rig)}
    return {"marker_set": rig.name, "racket": rig.has("racket_head")}


def label_key(label: str) -> str:
    """A label less its subject prefix, case and punctuation."""
    return re.sub(r"[\W_]|^q_", "", label.rpartition(":")[2].casefold())


@functools.lru_cache(maxsize=32)
def load_set(path: Path) -> MarkerSet:
    try:
        return msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), MarkerSet)
    except (OSError, ValueError, RecursionError, msgspec.ValidationError) as error:
        raise StreamerError(f"cannot read the marker set {path}: {error}") from error


@functools.lru_cache(maxsize=64)
def _closest(names: tuple[str, ...], own: tuple[Path, ...]) -> Rig:
    # Of duplicate labels, the first counts.
    columns = {label_key(name): column for column, name in reversed(list(enumerate(names)))}
    paths = (*own, *sorted(SHIPPED_SETS.glob("*.toml")))
    rigs = {path: _match(load_set(path), columns, len(names)) for path in paths}

    def misfit(path: Path) -> tuple[int, bool, int]:
        return len(rigs[path].lacking), path not in own, -int(np.count_nonzero(rigs[path].weights))

    return rigs[min(paths, key=misfit)]


def _match(marker_set: MarkerSet, columns: dict[str, int], count: int) -> Rig:
    weights = np.zeros((len(NODES), count))
    for node, markers in marker_set.nodes.items():
        row = weights[NODES.index(node)]
        for marker in markers:
            if (column := columns.get(label_key(marker))) is not None:
                row[column] = markers[marker] if isinstance(markers, dict) else 1
        row /= row.sum() or 1
    for node, parents in DERIVED.items():
        weights[NODES.index(node)] = weights[[NODES.index(name) for name in parents]].mean(axis=0)
    return Rig(marker_set.name, weights)


def _draft(names: Sequence[str], closest: Rig) -> str:
    lines = [
        "# Check each guess, fill the empty joints, and list this file in motion.marker_sets.",
        "version = 1",
        'name = "my-lab"',
        "",
        "[nodes]",
    ]
    for node in (*REQUIRED, *OPTIONAL):
        known = list(compress(names, closest.weights[NODES.index(node)]))
        guesses = known or [name for name in names if _sounds_like(name, node)]
        labels = list(dict.fromkeys(name.rpartition(":")[2] for name in guesses))
        note = "  # optional" if node in OPTIONAL else ""
        lines.append(f"{node} = {json.dumps(labels, ensure_ascii=False)}{note}")
    return "\n".join(lines) + "\n"


def _sounds_like(label: str, node: str) -> bool:
    side, _, joint = node.rpartition("_")
    if side == "racket":
        key = label_key(label)
        return bool(re.search("rac(k|qu)et", key)) and (joint == "handle") == bool(
            re.search("handle|grip|butt", key)
        )
    initial, rest = _split_side(label) if side else ("", label_key(label))
    return initial == side[:1] and bool(re.search(_HINTS[joint], rest))


def _split_side(label: str) -> tuple[str, str]:
    """A label's side as l or r, and the key of the rest. The surer spellings come first."""
    label = label.rpartition(":")[2]
    for pattern in _SIDE_SPELLINGS:
        if found := re.search(pattern, label):
            return found[0][0].lower(), label_key(label[: found.start()] + label[found.end() :])
    return "", label_key(label)
