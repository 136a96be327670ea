"""Who a mocap subject is, and where they are on the court."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from streamer.court import SIDES, Hand, Side, side_of
from streamer.messages.tracking import Lineup
from streamer.motion.settings import LabSettings, MotionSettings, SubjectSettings
from streamer.names import spelling

# The same few names are asked for ten times a second.
_spelling = lru_cache(maxsize=64)(spelling)
_UNKNOWN = SubjectSettings()


class Identity(NamedTuple):
    player: str
    # False when `player` is only the end or the subject.
    named: bool
    side: Side | None
    hand: Hand | None


def on_court(points: np.ndarray, lab: LabSettings | None) -> np.ndarray:
    """[..., xyz] from the rig's frame to the court's. An unplaced rig keeps its own."""
    if lab is None:
        return points
    cos, sin = math.cos(math.radians(lab.heading)), math.sin(math.radians(lab.heading))
    return points @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + (lab.x, lab.y, 0)


class Roster:
    def __init__(self, settings: MotionSettings) -> None:
        self.settings = settings
        self.lineup = Lineup(time=0)

    def identify(self, subject: str, place: np.ndarray, alone: bool = True) -> Identity:
        """The subject's own settings come first, then the lineup, then the general settings."""
        settings = self.settings
        # One name for two people would mix their strokes and their memories.
        meant = alone or _spelling(subject) == _spelling(settings.player or "")
        general = settings.player if meant else None
        own = settings.subjects.get(subject) or _UNKNOWN
        players = {side: player for side in SIDES if (player := getattr(self.lineup, side))}
        ends = {_spelling(player.name): side for side, player in players.items()}
        listed_end = ends.get(_spelling(own.player or general or subject))

        side = own.side
        if side is None and settings.lab and math.isfinite(x := on_court(place, settings.lab)[0]):
            side = side_of(x)
        side = side or listed_end
        # A name outranks an end: players cross the net before the lineup says so.
        end = listed_end or (None if own.player or self.lineup.doubles else side)
        listed = players.get(end) if end else None

        name = own.player or (listed.name if listed else general)
        hand = own.hand or (listed.hand if listed else None) or settings.hand
        return Identity(name or subject or side or "subject", bool(name), side, hand)
