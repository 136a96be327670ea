"""A ball's flight under gravity, drag and spin, with its bounces."""

import math
from dataclasses import dataclass

import numpy as np

from streamer import court

STEP = 0.005
RADIUS = 0.033
# Half the air's density, times the ball's cross-section, over its mass.
AIR = 0.5 * 1.21 * math.pi * RADIUS**2 / 0.057
DRAG = 0.55
RESTITUTION = 0.76
LONGEST = 4.0

Vector = tuple[float, float, float]


@dataclass(frozen=True)
class Event:
    """`time` counts from the hit."""

    time: float
    position: Vector


@dataclass(frozen=True)
class Path:
    """A position every `STEP` from the hit."""

    positions: np.ndarray
    speed: float
    # Where it passed over the net, or struck it.
    net: Event | None
    netted: bool
    bounces: list[Event]


def net_height(y: float) -> float:
    return court.NET_HEIGHT + (court.POST_HEIGHT - court.NET_HEIGHT) * (y / court.POST_Y) ** 2


def fly(
    start: Vector, bearing: float, elevation: float, speed: float, spin: float, bounces: int = 2
) -> Path:
    """Follow a ball to its last bounce. `spin` is the surface's speed in m/s, topspin positive."""
    x, y, z = start
    along, across = math.cos(bearing), math.sin(bearing)
    forward, up = speed * math.cos(elevation), speed * math.sin(elevation)
    positions, landed = [start], list[Event]()
    net, netted = None, False
    for step in range(round(LONGEST / STEP)):
        pace = math.hypot(forward, up)
        drag = AIR * DRAG * pace
        lift = AIR * pace * spin / (2 * abs(spin) + pace)
        forward, up = (
            forward + (lift * up - drag * forward) * STEP,
            up - (court.GRAVITY + lift * forward + drag * up) * STEP,
        )
        dx, dy, dz = forward * along * STEP, forward * across * STEP, up * STEP
        if net is None and not landed and x * (x + dx) <= 0:
            share = -x / dx
            net = Event((step + share) * STEP, (0.0, y + share * dy, z + share * dz))
            netted = net.position[2] < net_height(net.position[1]) + RADIUS
            if netted:
                forward, up, spin, dx = -0.04 * forward, 0.0, 0.0, 0.0
        if z + dz < RADIUS:
            share = (RADIUS - z) / dz
            landed.append(Event((step + share) * STEP, (x + share * dx, y + share * dy, RADIUS)))
            # Friction brings the ball towards rolling, as far as the impact lets it.
            grip = min(0.4 * (forward - spin), -0.6 * (1 + RESTITUTION) * up)
            forward, spin, up = forward - grip, spin + 1.5 * grip, -RESTITUTION * up
            dz = RADIUS - z + (1 - share) * up * STEP
        x, y, z = x + dx, y + dy, z + dz
        positions.append((x, y, z))
        if len(landed) == bounces:
            break
    return Path(np.array(positions), speed, net, netted, landed)


def aim(
    start: Vector, target: tuple[float, float], speed: float, spin: float, clearance: float
) -> Path:
    """The flight that lands on `target`, slowed until it clears the net by `clearance`."""
    bearing = math.atan2(target[1] - start[1], target[0] - start[0])
    distance = math.dist(start[:2], target)
    # A ball sent along +x from the net itself never meets it, so the search is smooth.
    free = (1e-3, 0.0, start[2])
    for _ in range(12):
        low, high = -0.35, 0.6
        for _ in range(9):
            elevation = (low + high) / 2
            reach = fly(free, 0.0, elevation, speed, spin, bounces=1).positions[-1, 0]
            low, high = (elevation, high) if reach < distance else (low, elevation)
        path = fly(start, bearing, elevation, speed, spin)
        if path.net and path.net.position[2] >= net_height(path.net.position[1]) + clearance:
            break
        speed *= 0.93
    return path


def into_net(start: Vector, y: float, speed: float) -> Path:
    """A flat ball that meets the net about halfway up."""
    distance = math.hypot(start[0], y - start[1])
    drop = 0.65 * court.GRAVITY * (distance / speed) ** 2
    elevation = math.atan2(0.55 + drop - start[2], distance)
    return fly(start, math.atan2(y - start[1], -start[0]), elevation, speed, 0.0)
