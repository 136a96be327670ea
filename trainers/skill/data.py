"""Swings with their players' levels, from a coach's takes or from the public sets."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.motion import StrokeKind, Swing
from streamer.motion import graph, marker_sets, takes
from streamer.motion.assembly import RATE
from streamer.motion.features import SWING_CONTACT
from streamer.motion.processor import Motion
from streamer.motion.skill.arm import ArmSwings
from streamer.motion.skill.features import measure
from streamer.motion.skill.history import fingerprint
from streamer.sources.mocap import files
from streamer.sources.tables import open_table
from trainers.skill.levels import Labelled, order_levels
from trainers.skill.validation import Strokes
from trainers.strokes.data import load_drills

log = logging.getLogger(__name__)

# A take with more markers than this that fits no marker set needs a map, or --markers.
MAX_ARM_MARKERS = 20
# A feature that more of the strokes lack is left out.
MOST_MISSING = 0.1
THETIS = "THETIS (Gourgari et al., CVPR Workshops 2013), no terms stated."
TENNIS_MOCAP = "Tennis-MoCap (Pulgarin-Giraldo et al. 2017), CC BY-SA 3.0."


@dataclass(frozen=True)
class Examples:
    """Swings of one kind on one rig. Each bears its player's name."""

    swings: list[Swing]
    # From lowest to highest.
    levels: list[str]
    strokes: Strokes
    credit: str


def own_takes(
    labelled: list[Labelled], config: Config, kind: StrokeKind | None, markers: Sequence[str]
) -> list[Swing]:
    """The swings that the live workers would find in these takes."""
    motion, swings = Motion(config.motion), []
    for take in labelled:
        messages = list(files.read(take.path, config.mocap))
        subjects = {message.subject: message.names for message in messages}
        subject = next(iter(subjects)) if len(subjects) == 1 else take.player
        if subject not in subjects:
            raise StreamerError(
                f"{take.path.name} holds {' and '.join(subjects)}: use one of these as the player"
            )
        settings = msgspec.structs.replace(config.motion, hand=take.hand or config.motion.hand)
        fits = marker_sets.describe(subjects[subject], settings)["marker_set"]
        if not markers and not fits and len(subjects[subject]) <= MAX_ARM_MARKERS:
            markers = subjects[subject]
        spotter = ArmSwings(tuple(markers), kind or "forehand", settings) if markers else motion
        spotter.roster.settings = settings
        try:
            outputs = [o for m in messages if m.subject == subject for o in spotter.handle(m)]
        except StreamerError as error:
            raise StreamerError(f"{take.path.name}: {error}") from error
        found = [swing for swing in (*outputs, *spotter.finish()) if isinstance(swing, Swing)]
        if not found:
            log.warning("no stroke was found in %s", take.path.name)
        swings += [msgspec.structs.replace(swing, player=take.player) for swing in found]
    return swings


def public_set(folder: Path, kind: StrokeKind) -> Examples | None:
    """THETIS or Tennis-MoCap as published. Stroke times are derived from the wrist's speed."""
    if (labels := folder / "labels.csv").is_file() and (folder / "data").is_dir():
        rows = open_table(labels, ["Filename"])
        known = {Path(cells[0]).stem.partition("_")[0]: cells[1].strip() for _, cells in rows}
        names, credit = {"0": "regular", "1": "high performance"}, TENNIS_MOCAP
    elif groups := [*folder.glob("ONI_*"), *folder.glob("*/ONI_*"), *folder.glob("*/*/ONI_*")]:
        folder, known = groups[0].parent, {}
        names, credit = {"ONI_AMATEURS": "amateur", "ONI_EXPERTS": "expert"}, THETIS
    else:
        return None
    swings, levels = [], {}
    for drill in load_drills(folder):
        level = names.get(known.get(drill.player) or drill.player.partition("/")[0])
        if level and drill.kind == kind:
            levels[drill.player] = level
            swings += [
                Swing(
                    time=contact,
                    source=drill.path.name,
                    kind=kind,
                    contact_time=contact,
                    player=drill.player,
                    named=True,
                    hand=drill.hand,
                    rig=drill.rig,
                    nodes=graph.NODES,
                    rate=RATE,
                    contact_frame=SWING_CONTACT,
                    filled_share=0.0,
                    parts=(takes.swing(drill.nodes, contact, drill.hand).data.cast("B"),),
                )
                for contact in drill.contacts.tolist()
            ]
    return examples(swings, levels, (), kind, f"{credit} Stroke times are derived.")


def examples(
    swings: list[Swing],
    levels: dict[str, str],
    order: Sequence[str],
    kind: StrokeKind | None,
    credit: str,
) -> Examples:
    """Of `kind`, or else of the commonest. `levels` is by player."""
    ranks = order_levels(set(levels.values()), order)
    kinds = Counter(swing.kind for swing in swings)
    kind = kind or max(kinds, key=kinds.__getitem__, default="forehand")
    # A copied take under another player's name would be tested on itself.
    swings = list({fingerprint(swing): swing for swing in swings if swing.kind == kind}.values())
    if not swings:
        raise StreamerError(f"the takes hold no {kind}; found: {dict(kinds) or 'no stroke'}")
    if len(rigs := {swing.rig for swing in swings}) > 1:
        raise StreamerError(f"a model is for one kind of rig, but the takes have {sorted(rigs)}")

    measured = [measure(swing) for swing in swings]
    inputs = np.array([list(measures.values()) for measures in measured])
    usable = np.isnan(inputs).mean(axis=0) <= MOST_MISSING
    whole = np.isfinite(inputs[:, usable]).all(axis=1)
    swings = [swing for swing, kept in zip(swings, whole, strict=True) if kept]
    names, players = np.unique([swing.player for swing in swings], return_inverse=True)
    if absent := sorted(set(levels) - set(names)):
        log.warning("left out, with no %s of their own: %s", kind, ", ".join(absent))
    player_levels = np.array([ranks.index(levels[name]) for name in names], int)
    for rank, count in zip(ranks, np.bincount(player_levels, minlength=len(ranks)), strict=True):
        if count < 2:
            raise StreamerError(
                f"the level {rank!r} has {count} player(s) with a {kind}: two are needed to hold "
                "one out, and three or more to show that the model beats chance"
            )
    if not usable.any():
        raise StreamerError("every marker is missing from too many strokes")
    strokes = Strokes(list(measured[0]), inputs[whole], players, player_levels, len(ranks))
    return Examples(swings, ranks, strokes.with_features(usable), credit)
