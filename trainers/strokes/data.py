"""Drills: takes that repeat one kind of stroke, with the stroke times derived from the motion."""

import hashlib
import logging
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from streamer.court import Hand
from streamer.errors import StreamerError
from streamer.messages.motion import StrokeKind
from streamer.motion.marker_sets import recognise
from streamer.motion.settings import MotionSettings
from streamer.motion.takes import contact_times, resample, wrist_speed
from streamer.sources.mocap import files
from streamer.sources.mocap.settings import MocapSettings
from streamer.sources.mocap.take import Take

log = logging.getLogger(__name__)

# Our names, Tennis-MoCap's and THETIS'. The first that matches counts.
KIND_WORDS: dict[StrokeKind, str] = {
    "backhand_volley": "vreves|volley.?backhand|backhand.?volley",
    "forehand_volley": "vderecha|volley",
    "backhand": "reves|backhand",
    "forehand": "derecha|forehand|forslice",
    "smash": "remate|smash",
    "serve": "servi|serve",
}
# Seconds of smoothing before peaks are taken from a depth camera's jittery joints.
KINECT_BLUR = 0.08
# The public sets, where DATA is the folder that holds them all.
PUBLIC_SETS = ("tennis-mocap", "thetis-skeletons")


@dataclass(frozen=True, kw_only=True)
class Drill:
    path: Path
    player: str
    kind: StrokeKind
    hand: Hand
    rig: str
    take: Take
    # [sample, node, xyz] at 100 Hz, and the strokes' times in seconds.
    nodes: np.ndarray
    contacts: np.ndarray

    @property
    def jittery(self) -> bool:
        return self.rig.startswith("kinect")


def load_drills(
    folder: Path, motion: MotionSettings | None = None, mocap: MocapSettings = files.DEFAULTS
) -> list[Drill]:
    """Every readable take named PLAYER_KIND... or KIND/PLAYER..., less any that is there twice.

    A repeated take has two names, and nothing says which of them is right.
    """
    copies = defaultdict(list)
    for path, player, kind in _labelled(folder):
        try:
            take = max(files.load(path, mocap).subjects().values(), key=lambda t: len(t.names))
            rig = recognise(take.names, motion or MotionSettings())
        except StreamerError as error:
            log.warning("left out %s: %s", path.name, error)
            continue
        copies[hashlib.sha256(take.points.tobytes()).digest()].append(
            (player, path, kind, rig, take)
        )
    by_player = defaultdict(list)
    for (player, path, kind, rig, take), *repeats in copies.values():
        if repeats:
            log.warning("left out %s and %s: they are the same take", path, repeats[0][1])
        else:
            nodes = resample(take.times, take.points, rig.weights)
            by_player[player].append((path, kind, rig.name, take, nodes))
    if not by_player:
        raise StreamerError(
            f"{folder} has no readable takes named PLAYER_KIND or KIND/PLAYER, "
            f"where KIND is one of {', '.join(KIND_WORDS)}"
        )

    drills = []
    for player, takes in by_player.items():
        # The other hand is as fast in a two-handed backhand.
        telling = [nodes for _, kind, *_, nodes in takes if kind != "backhand"]
        hand = _faster_hand(telling) if telling else "right"
        for path, kind, rig_name, take, nodes in takes:
            blur = KINECT_BLUR if rig_name.startswith("kinect") else 0.0
            drills.append(
                Drill(
                    path=path,
                    player=player,
                    kind=kind,
                    hand=hand,
                    rig=rig_name,
                    take=take,
                    nodes=nodes,
                    contacts=contact_times(nodes, hand, blur),
                )
            )
    return drills


def player_folds(drills: list[Drill], count: int, seed: int = 0) -> list[set[str]]:
    """Players dealt into folds, with each rig's spread evenly."""
    rigs = {drill.player: drill.rig for drill in drills}
    shuffled = np.random.default_rng(seed).permutation(sorted(rigs)).tolist()
    players = sorted(shuffled, key=lambda player: rigs[player])
    return [set(players[fold::count]) for fold in range(min(count, len(players)))]


def _labelled(folder: Path) -> list[tuple[Path, str, StrokeKind]]:
    roots = [folder / name for name in PUBLIC_SETS if (folder / name).is_dir()] or [folder]
    found = []
    for path in sorted(path for root in roots for path in root.rglob("*") if files.accepts(path)):
        player, _, rest = path.stem.partition("_")
        if kind := _kind_in(rest):
            found.append((path, player, kind))
        elif kind := _kind_in(path.parent.name):
            # THETIS numbers its amateurs and its experts apart.
            group = path.parent.parent.name
            found.append((path, f"{group}/{player}" if group.startswith("ONI_") else player, kind))
    return found


def _kind_in(text: str) -> StrokeKind | None:
    return next((kind for kind, words in KIND_WORDS.items() if re.search(words, text, re.I)), None)


def _faster_hand(takes: list[np.ndarray]) -> Hand:
    def pace(hand: Hand) -> float:
        return float(np.mean([np.mean(wrist_speed(nodes, hand) ** 2) ** 0.5 for nodes in takes]))

    return "left" if pace("left") > pace("right") else "right"
