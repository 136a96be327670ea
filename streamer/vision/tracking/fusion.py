"""One view of the players, from all the cameras that cover the court."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from streamer.court import SIDES
from streamer.messages.vision import Person

# Seconds for which another camera's word counts, and metres within which it means the same person.
FRESH, SAME = 0.15, 3.0


class Sighting(NamedTuple):
    time: float
    person: Person
    # Metres.
    x_error: float
    y_error: float


def fuse(own: list[Sighting], elsewhere: Iterable[Sighting], time: float) -> list[Person]:
    """Each camera counts by its precision, and fills in for one that cannot see a player."""
    fresh = [sighting for sighting in elsewhere if abs(time - sighting.time) < FRESH]
    if not fresh:
        return [sighting.person for sighting in own]
    players = []
    for side in SIDES:
        if seen := [sighting for sighting in own + fresh if sighting.person.side == side]:
            players.append(_blend(seen, time, seen[0] in own))
    return players


def _blend(sightings: list[Sighting], time: float, first_is_own: bool) -> Person:
    first = sightings[0].person
    x = y = vx = vy = x_total = y_total = 0.0
    for then, person, x_error, y_error in sightings:
        if math.hypot(person.x - first.x, person.y - first.y) < SAME:
            x_weight, y_weight = x_error**-2, y_error**-2
            x += x_weight * (person.x + person.vx * (time - then))
            y += y_weight * (person.y + person.vy * (time - then))
            vx, vy = vx + x_weight * person.vx, vy + y_weight * person.vy
            x_total, y_total = x_total + x_weight, y_total + y_weight
    return Person(
        side=first.side,
        x=round(x / x_total, 3),
        y=round(y / y_total, 3),
        vx=round(vx / x_total, 3),
        vy=round(vy / y_total, 3),
        box=first.box if first_is_own else None,
        name=first.name,
    )
