"""The fitted flight of the shot in the air: where it will land, and where it will be met."""

import math
from collections.abc import Iterator

import numpy as np

from streamer.court import NET_HEIGHT, opposite
from streamer.forecast.rally.flight import physics
from streamer.forecast.rally.flight.habits import USUAL_DEPTH, Situation, professionals
from streamer.forecast.rally.flight.physics import ACROSS_VARIANCE, TIME, VX, VY, X, Y, Z
from streamer.forecast.rally.flight.tracker import Sample, Tracker
from streamer.forecast.rally.point import Event, Point
from streamer.forecast.rally.rules import distance_out
from streamer.messages.forecast import Flight, Spot
from streamer.messages.tracking import Ball, Play

LONGEST_FLIGHT = 5.0
# A receiver this close to the net volleys, give or take a step.
VOLLEY_DEPTH, VOLLEY_SIGMA, REACH = 7.5, 1.0, 3.2


class Follower:
    def __init__(self) -> None:
        self._tracker = Tracker()
        self._habits = professionals()
        self._path = np.zeros((round(LONGEST_FLIGHT / physics.STEP), ACROSS_VARIANCE + 1))
        self._landing = np.zeros(TIME + 1)
        self._crossing = np.zeros(ACROSS_VARIANCE + 1)
        # The shot in the air as it looked at each stage, to learn from once it is met.
        self._shot: tuple[str, int] = ("", 0)
        self._situations: dict[int, Situation] = {}

    def find_events(self, ball: Ball, x: float, y: float, z: float) -> Iterator[Event]:
        sample = Sample(ball.time, (float(x), float(y), float(z)))
        for mark, time, place, speed in self._tracker.take(sample, ball.mark == "hit"):
            seen = Ball(
                time=ball.time,
                source=ball.source,
                match=ball.match,
                point=ball.point,
                speed=speed and round(speed, 1),
                players=ball.players,
                in_play=ball.in_play,
            )
            x, y, z = (round(value, 3) + 0.0 for value in place)
            yield Event(mark, round(time, 4), x, y, z, seen, found=True)

    def learn(self, hit: Play, point: Point) -> None:
        """From where a ball that had bounced was met."""
        if self._shot == (hit.point, hit.strike - 1) and point.id == hit.point:
            if not hit.misplaced and "bounce" in point.shots[hit.strike - 1].events:
                for situation in self._situations.values():
                    self._habits[hit.strike == 2].learn(situation, abs(hit.x))
            self._situations.clear()

    def flight(self, ball: Ball, point: Point) -> Flight | None:
        """None unless the latest samples are of the point's last shot."""
        tracker, shot = self._tracker, point.shots[point.strike]
        forward = 1 if shot.side == "near" else -1
        if tracker.time != ball.time or not tracker.is_settled() or tracker.state[VX] * forward < 1:
            return None
        bounce = shot.events.get("bounce")
        if bounce and tracker.state[physics.VZ] < 0 and ball.time < bounce.time + 0.1:
            # The feed's mark is just ahead of the fit.
            return None
        rows = physics.foresee(
            tracker.state.copy(), tracker.cov.copy(), int(not bounce), self._path, self._landing
        )
        path, landing, contact = self._path[:rows], None, None
        if self._meets_net(path, forward):
            path = path[: max(np.count_nonzero(path[:, X] * forward < 0), 1)]
        elif bounce:
            contact = self._contact(ball, point, path, forward * bounce.x, 0.0)
        elif (landing := self._landing_spot()) and _may_be_in(landing, forward, point):
            contact = self._contact(ball, point, path, forward * landing.x, landing.eta)
        return Flight(
            time=ball.time,
            source=ball.source,
            match=point.match,
            point=point.id,
            strike=point.strike,
            side=opposite(shot.side),
            contact=contact,
            landing=landing,
            path=list(map(tuple, path[::2, :3].round(2).tolist())),
        )

    def _meets_net(self, path: np.ndarray, forward: int) -> bool:
        if path[0, X] * forward >= 0:
            return False
        physics.crossing(path, 0.0, self._crossing)
        doubt = math.sqrt(self._tracker.cov[physics.VZ, physics.VZ]) + self._crossing[TIME]
        return bool(self._crossing[Z] + 2 * doubt * self._crossing[TIME] < NET_HEIGHT - 0.05)

    def _landing_spot(self) -> Spot | None:
        x, y, z, *variances, eta = self._landing.tolist()
        if eta < 0:
            return None
        return _spot(x, y, z, eta, *(math.sqrt(max(variance, 0.0)) for variance in variances))

    def _contact(
        self, ball: Ball, point: Point, path: np.ndarray, bounce: float, bounce_eta: float
    ) -> Spot | None:
        forward = math.copysign(1.0, path[0, VX])
        receiver = next((abs(it.x) for it in ball.players if it.x * forward > 0), USUAL_DEPTH)
        if bounce_eta and point.strike > 1 and receiver < min(VOLLEY_DEPTH, bounce):
            volley = self._spot_at(path, forward * max(receiver - 0.7, 0.5), VOLLEY_SIGMA)
            if volley and volley.z < REACH:
                return volley
        top, height = physics.rebound(path, bounce_eta)
        situation = Situation(bounce, top, height, receiver)
        if self._shot != (point.id, point.strike):
            self._shot, self._situations = (point.id, point.strike), {}
        if path[0, X] * forward > 0:
            self._situations.setdefault(int(not bounce_eta), situation)
        habit = self._habits[point.strike == 1]
        depth = max(habit.depth(situation), bounce + 0.5)
        # Once the ball nears the likeliest place unhit, only the places beyond it are left.
        early = (depth - path[0, X] * forward) / habit.sigma
        if early < 2:
            depth += habit.sigma * _hazard(early)
        return self._spot_at(path, forward * depth, habit.sigma)

    def _spot_at(self, path: np.ndarray, x: float, sigma: float) -> Spot | None:
        physics.crossing(path, x, self._crossing)
        row = self._crossing.tolist()
        pace = max(abs(row[VX]), 1.0)
        across = math.sqrt(max(row[ACROSS_VARIANCE], 0.0) + (sigma * row[VY] / pace) ** 2)
        timing = math.hypot(sigma / pace, 0.03 * row[TIME])
        return _spot(row[X], row[Y], max(row[Z], 0.0), row[TIME], sigma, across, timing)


def _hazard(ahead: float) -> float:
    """The mean of a standard normal variable that is known to exceed `-ahead`."""
    ahead = max(ahead, -5.0)
    return math.sqrt(2 / math.pi) * math.exp(-(ahead**2) / 2) / math.erfc(-ahead / math.sqrt(2))


def _may_be_in(landing: Spot, forward: int, point: Point) -> bool:
    doubt = 2 * math.hypot(landing.sigma_x, landing.sigma_y)
    out = distance_out(landing.x, landing.y, 0.0 if point.strike == 1 else None)
    return landing.x * forward > 0 and out < point.out_margin + doubt


def _spot(*values: float) -> Spot | None:
    x, y, z, eta, sigma_x, sigma_y, sigma_eta = (round(value, 3) for value in values)
    if not max(abs(x), abs(y), abs(z)) < 100:
        return None
    # No feed is surer than this.
    sigma_x, sigma_y, sigma_eta = max(sigma_x, 0.005), max(sigma_y, 0.005), max(sigma_eta, 0.001)
    return Spot(x=x, y=y, z=z, eta=eta, sigma_x=sigma_x, sigma_y=sigma_y, sigma_eta=sigma_eta)
