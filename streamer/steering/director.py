"""What one head should show: its role and the state of play, turned into a picture."""

import re
from collections.abc import Iterable
from math import atan, cos, degrees, dist, hypot, radians
from typing import NamedTuple

from streamer.court import HALF_LENGTH, HALF_WIDTH, SIDES, Side
from streamer.messages.steering import HeadMode
from streamer.messages.tracking import Lineup
from streamer.steering.geometry import Point, clamp, sight, wrap
from streamer.steering.profiles import ASPECT
from streamer.steering.situation import Situation

PLAYER_HEIGHT = 1.85
# The picture's centre is above the waist, which leaves headroom for a serve.
AIM_HEIGHT = 1.1
# Seconds by which the aim leads a walking player. In play, heading for the contact gives the room.
LEAD = 0.1
# Metres of picture height added per metre of doubt about where the player will be.
CAUTION = 1.0
# The course is laid at these seconds ahead, each with its weight. A contact adds its own.
HORIZON = ((0.06, 0.1), (0.15, 0.12), (0.27, 0.14), (0.42, 0.14), (0.62, 0.12), (0.9, 0.08))
CONTACT_WEIGHT = 6.0
# The horizon's weights are scaled by these, without forecasts and with them. A head that swings
# between the players has only to arrive by the contact.
FOLLOWING, SWINGING = (0.7, 0.55), (0.35, 0.025)


class Shot(NamedTuple):
    """The court's pan and tilt, and the picture's height, all in degrees."""

    pan: float
    tilt: float
    height: float


class Waypoint(NamedTuple):
    ahead: float
    weight: float
    pan: float
    tilt: float


class Director:
    def __init__(self, position: Point) -> None:
        self.position = position
        # The end on show, or None for the whole court or a landing zone.
        self.side: Side | None = None
        self._wide = {
            side: self._fit(
                (x, y, z)
                for x in (sign * (HALF_LENGTH + 3), far_edge)
                for y in (-HALF_WIDTH - 0.5, HALF_WIDTH + 0.5)
                for z in (0.0, PLAYER_HEIGHT)
            )
            for side, sign, far_edge in (
                ("near", -1, -3.0),
                ("far", 1, 3.0),
                (None, -1, HALF_LENGTH + 3),
            )
        }
        # For a head that follows whoever started at an end: that match, end and player.
        self._starter: tuple[str, str, str] | None = None
        self._found: tuple[HeadMode | None, Lineup | None, Side | None] = None, None, None

    def choose(self, mode: HeadMode, situation: Situation, time: float) -> None:
        """Decide which end to show at `time`."""
        if mode.role == "next_hitter":
            # A whip across the court is not for air.
            if not mode.tally:
                self.side = situation.turn_at(time) or situation.server
        elif mode.role in ("follow", "end"):
            # Matching names is slow, and is done again only for a new mode or line-up.
            if self._found[0] is not mode or self._found[1] is not situation.lineup:
                self._found = mode, situation.lineup, self._find(mode, situation.lineup)
            self.side = self._found[2]
        else:
            self.side = None

    def _find(self, mode: HeadMode, lineup: Lineup) -> Side | None:
        subject = mode.subject or "far"
        if subject in SIDES:
            player = getattr(lineup, subject)
            if mode.role == "end" or player is None:
                return "near" if subject == "near" else "far"
            starter = self._starter
            if not (
                starter and starter[:2] == (lineup.match, subject) and _end(starter[2], lineup)
            ):
                starter = self._starter = lineup.match, subject, player.name
            subject = starter[2]
        return _end(subject, lineup)

    def shot(self, mode: HeadMode, situation: Situation, time: float) -> Shot:
        """The picture wanted at `time`, or at the contact if the player has one ahead."""
        if mode.role == "landing" and (zone := situation.landing):
            reach = 1.5 + 3 * (1 - mode.tightness)
            along, across = reach + min(zone.sigma_x, 4), reach + min(zone.sigma_y, 4)
            return self._fit(
                (zone.x + a, zone.y + b, 0.0) for a in (-along, along) for b in (-across, across)
            )
        side = self.side
        if side is None or not situation.knows(side):
            return self._wide[side]
        player, company = situation.players[side], situation.company(side)
        if situation.lineup.doubles and not company:
            return self._wide[side]
        x, y, doubt = player.at(time if situation.lively else time + LEAD)
        run = 0.0
        if situation.contact and situation.contact.side == side:
            start = y
            x, y, doubt = player.at(situation.contact.time)
            run = abs(y - start)
        height = PLAYER_HEIGHT / (0.2 + 0.6 * mode.tightness)
        if company:
            margin = (height - PLAYER_HEIGHT) / 2
            return self._fit(
                (a + edge, b + edge * turn, AIM_HEIGHT + edge * turn * 1.3)
                for a, b in ((x, y), *company)
                for edge in (-0.5 - margin, 0.5 + margin)
                for turn in (-1, 1)
            )
        height = max(height + CAUTION * min(doubt, 3.0), 2 * (run + 1) / ASPECT)
        distance = max(dist(self.position, (x, y, AIM_HEIGHT)), 1.0)
        pan, tilt = sight(self.position, x, y, AIM_HEIGHT)
        return Shot(pan, tilt, 2 * degrees(atan(height / 2 / distance)))

    def course(
        self, mode: HeadMode, situation: Situation, shot: Shot, start: float
    ) -> list[Waypoint]:
        """Where to point from `start` on: along one player's path, or else still on the shot."""
        side = self.side
        if side is None or shot is self._wide[side] or situation.company(side):
            return still(shot.pan, shot.tilt)
        care = (SWINGING if mode.role == "next_hitter" else FOLLOWING)[situation.foretold]
        moments = [(ahead, weight * care) for ahead, weight in HORIZON]
        contact, lead = situation.contact, 0.0 if situation.lively else LEAD
        if contact and contact.side == side and 0 < (until := contact.time - start) < 1.5:
            moments.append((until, CONTACT_WEIGHT))
        if not situation.lively:
            # A head at rest waits on this first point, which no noisy extrapolation can shift.
            moments.insert(0, (situation.now - start - lead, 0.0))
        course = []
        for ahead, weight in moments:
            x, y, _ = situation.players[side].at(start + ahead + lead)
            course.append(Waypoint(ahead, weight, *sight(self.position, x, y, AIM_HEIGHT)))
        return course

    def _fit(self, points: Iterable[Point]) -> Shot:
        """The tightest picture that holds all the points."""
        pans, tilts = zip(*(sight(self.position, *point) for point in points), strict=True)
        # Measured from the way to the net, so that pans on either side of 180 stay together.
        middle = sight(self.position, 0.0, 0.0, 0.0)[0] if hypot(*self.position[:2]) else 0.0
        turns = [wrap(pan - middle) for pan in pans]
        tilt = (max(tilts) + min(tilts)) / 2
        width = (max(turns) - min(turns)) * cos(radians(tilt))
        height = clamp(max(max(tilts) - min(tilts), width / ASPECT), 0.5, 120.0)
        return Shot(wrap(middle + (max(turns) + min(turns)) / 2), tilt, height)


def still(pan: float, tilt: float) -> list[Waypoint]:
    return [Waypoint(ahead, weight, pan, tilt) for ahead, weight in HORIZON]


def _end(name: str, lineup: Lineup) -> Side | None:
    """The end of the one player whose name holds every word of `name`, such as a surname."""
    names = {side: player.name for side in SIDES if (player := getattr(lineup, side))}
    for side, full in names.items():
        if full == name:
            return side
    ends = [side for side, full in names.items() if _words(name) <= _words(full)]
    return ends[0] if len(ends) == 1 else None


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", name.casefold()))
