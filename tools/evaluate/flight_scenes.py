"""Tracking feeds whose truth is known: a simulated match, and real shots with simulated flights."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

import numpy as np
from scipy.optimize import least_squares

from streamer.court import SIDES
from streamer.messages.tracking import Ball, Position, Stage
from streamer.simulation import ball, match
from streamer.sources.tracking.courtvision.dataset import Match, Shot

RATE = 50
# Time, x and y.
Moment = tuple[float, float, float]


@dataclass
class TrueShot:
    events: dict[Stage, Moment]
    # Where it was met after its bounce. The time is NaN for a real shot.
    contact: Moment | None


@dataclass
class Scene:
    balls: list[Ball] = field(default_factory=list)
    shots: list[TrueShot] = field(default_factory=list)


@dataclass(frozen=True)
class Sensor:
    # Metres of noise, and the shares of samples that are lost or are metres out.
    noise: float
    lost: float = 0.0
    wild: float = 0.0

    def measure(self, places: np.ndarray, random: np.random.Generator) -> np.ndarray:
        luck = random.random(len(places))
        sigma = np.where(luck > 1 - self.wild, 2.0, self.noise)[:, None]
        seen = places + sigma * random.standard_normal(places.shape)
        seen[luck < self.lost] = np.nan
        return seen


def _sample(time: float, place: list[float], players: list[Position]) -> Ball:
    x, y, z = (None, None, None) if math.isnan(place[0]) else place
    return Ball(time=time, x=x, y=y, z=z, players=players)


def simulated(points: int, sensor: Sensor, seed: int = 0) -> Scene:
    """Bare samples: no marks, ids, names or score."""
    scene, random = Scene(), np.random.default_rng(seed)
    for point in islice(match.points(seed), points):
        # The simulation strikes the ball on its own sampling instants; a real sensor's are apart.
        times = np.arange(point.ready + random.random() / RATE, point.end, 1 / RATE)
        places = sensor.measure(point.ball_at(times), random).tolist()
        feet = np.stack([athlete.places(times)[:, :2] for athlete in point.athletes], 1).tolist()
        for time, place, pair in zip(times.tolist(), places, feet, strict=True):
            ends = zip(SIDES, sorted(pair), strict=True)
            players = [Position(side=side, x=x, y=y) for side, (x, y) in ends]
            scene.balls.append(_sample(time, place, players))
        for shot, reply in zip(point.shots, [*point.shots[1:], None], strict=True):
            contact = reply and (reply.time, *reply.contact[:2])
            scene.shots.append(TrueShot(_events(shot.time, shot.path), contact))
    return scene


def _events(start: float, path: ball.Path) -> dict[Stage, Moment]:
    hit = ball.Event(0.0, tuple(path.positions[0].tolist()))
    stages: dict[Stage, ball.Event | None] = {
        "hit": hit,
        "net": path.net,
        "bounce": path.bounces[0],
    }
    return {stage: (start + it.time, *it.position[:2]) for stage, it in stages.items() if it}


def reconstructed(matches: list[Match], points: int, sensor: Sensor) -> Scene:
    """Real hits, bounces and contacts, marked, with samples on a flight fitted from hit to bounce.

    No sample follows a bounce, so nothing that is measured depends on the real contact.
    """
    scene, random, time = Scene(), np.random.default_rng(0), 0.0
    for name, shots in _rallies(matches, points):
        time += 20
        for shot, reply in pairwise([*shots, None]):
            assert shot is not None
            time += 0.4
            x, y, z = shot.hit
            marks = {"point": name, "strike": shot.strike}
            scene.balls.append(Ball(time=time, x=x, y=y, z=z, mark="hit", **marks))
            if not reply or reply.false_hit or not (path := _fit(shot)):
                time += 1
                continue
            events = _events(time, path)
            every = round(1 / RATE / ball.STEP)
            places = sensor.measure(path.positions[every:-1:every], random).tolist()
            for index, place in enumerate(places, 1):
                scene.balls.append(_sample(time + index / RATE, place, []))
                scene.balls[-1].point = name
            time, x, y = events["bounce"]
            scene.balls.append(Ball(time=time, x=x, y=y, mark="bounce", **marks))
            scene.shots.append(TrueShot(events, (math.nan, *reply.hit[:2])))
    return scene


def _rallies(matches: list[Match], points: int) -> Iterator[tuple[str, list[Shot]]]:
    for real in matches:
        for rally in islice((rally for rally in real.rallies() if rally.agrees), points):
            yield f"{real.code}/{rally.point}", rally.shots


def _fit(shot: Shot) -> ball.Path | None:
    """The flight whose length, height at the net and top are the real shot's, or None."""
    if not (shot.net and shot.bounce and shot.hit[2] and shot.net[2]):
        return None
    start, over_net = (*shot.hit[:2], shot.hit[2]), shot.net[2]
    bearing = math.atan2(shot.bounce[1] - start[1], shot.bounce[0] - start[0])
    length, top = math.dist(start[:2], shot.bounce[:2]), shot.peak and shot.peak[2]
    to_net = length * start[0] / (start[0] - shot.bounce[0])

    def misses(guess: np.ndarray) -> list[float]:
        # Sent from the net itself, the ball never meets it, so the search is smooth.
        path = ball.fly((1e-3, 0.0, start[2]), 0.0, *guess.tolist(), bounces=1)
        along, _, heights = path.positions.T
        reach = path.bounces[0].position[0] if path.bounces else along[-1]
        net = np.interp(to_net, along, heights)
        return [
            reach - length,
            net - over_net,
            heights.max() - (top or heights.max()),
            (guess[2] - 6) / 200,
        ]

    first = (-0.08, 45.0, 6.0) if shot.strike == 1 else (0.15, 28.0, 6.0)
    best = least_squares(misses, first, x_scale=(0.05, 5, 5), diff_step=1e-3, max_nfev=12)
    path = ball.fly(start, bearing, *best.x.tolist(), bounces=1)
    if np.abs(best.fun[:3]).max() > 0.1 or not path.bounces or not path.net or path.netted:
        return None
    # The real shot's swerve, as a parabola through its hit, net crossing and bounce.
    ends = start[0], path.bounces[0].position[0]
    x = path.positions[:, 0]
    swerve = (shot.net[1] - path.net.position[1]) / (ends[0] * ends[1])
    path.positions[:, 1] += swerve * (x - ends[0]) * (x - ends[1])
    return path
