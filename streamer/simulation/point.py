"""One point, played out in advance, so that its whole truth is known."""

import math
from dataclasses import dataclass
from random import Random

import numpy as np

from streamer import court
from streamer.messages.tracking import Ending, Score
from streamer.simulation import ball
from streamer.simulation.athlete import Athlete
from streamer.simulation.body import Kind, ease

SAMPLE_RATE = 50
TOSS = 0.8
WIND_UP = 1.5
REACTION = 0.15
# A player is still slowing down this long after the hit.
OVERRUN = 0.3
# The pace between points is brisk, so that a short demo shows mostly tennis.
JOG = 2.6
# The share of easy balls that are hit hard at the open court.
ATTACKS = 0.3


@dataclass(frozen=True)
class Shot:
    time: float
    strike: int
    kind: Kind
    # An index into the point's `athletes`.
    hitter: int
    path: ball.Path

    @property
    def contact(self) -> ball.Vector:
        x, y, z = self.path.positions[0].tolist()
        return x, y, z

    @property
    def side(self) -> court.Side:
        return court.side_of(self.contact[0])

    @property
    def is_good(self) -> bool:
        """Whether the ball lands in the court or, for a serve, in the box across from it."""
        x, y, _ = self.path.bounces[0].position
        serve = self.kind == "serve"
        return (
            x * self.contact[0] < 0
            and abs(x) <= (court.SERVICE_LINE if serve else court.HALF_LENGTH)
            and abs(y) <= court.HALF_SINGLES_WIDTH
            and not (serve and y * self.contact[1] > 0)
        )


class Point:
    """From the walk to the marks (`start`) until both players have stopped (`end`).

    `ready` is when they stand at their marks, and `decided` when the ball is dead.
    """

    def __init__(
        self, score: Score, athletes: list[Athlete], server: int, ready: float, random: Random
    ) -> None:
        self.score, self.athletes, self._random = score, athletes, random
        self.start, self.ready = score.time, ready
        self.shots = [self._serve(server)]
        while self.shots[-1].is_good and (reply := self._reply(self.shots[-1])):
            self.shots.append(reply)
        last = self.shots[-1]
        miss: Ending = "fault" if last.kind == "serve" else "error"
        self.ending: Ending = "winner" if last.is_good else miss
        self.decided = last.time + last.path.bounces[-1 if last.is_good else 0].time + 0.1
        self.end = max(self.decided + 0.2, *(athlete.rests_at for athlete in athletes))

    @property
    def winner(self) -> int:
        last = self.shots[-1]
        return last.hitter if last.is_good else 1 - last.hitter

    def ball_at(self, times: np.ndarray) -> np.ndarray:
        """[time, xyz], NaN while the ball is out of play."""
        positions = np.full((len(times), 3), np.nan)
        serve = self.shots[0]
        tossed = (times >= serve.time - TOSS) & (times < serve.time)
        early = serve.time - times[tossed]
        positions[tossed] = serve.contact
        positions[tossed, 2] += early * (2.6 - court.GRAVITY / 2 * early)
        for shot in self.shots:
            steps, path = (times - shot.time) / ball.STEP, shot.path.positions
            flying = (steps > -1e-6) & (steps < len(path) - 1) & (times < self.decided + 0.2)
            for axis in range(3):
                positions[flying, axis] = np.interp(steps[flying], range(len(path)), path[:, axis])
        return positions

    def bodies_at(self, times: np.ndarray) -> np.ndarray:
        """[time, player, joint, xyz]."""
        return np.stack([athlete.joints(times) for athlete in self.athletes], axis=1)

    def _serve(self, server: int) -> Shot:
        athlete, random = self.athletes[server], self._random
        habits, first = athlete.habits, self.score.serve == 1
        time = math.ceil((self.ready + WIND_UP) * SAMPLE_RATE) / SAMPLE_RATE
        x, y, z = (athlete.destination * (1, 1, 0) + athlete.reach("serve")).tolist()
        width = 3.3 if random.random() < habits.wide_serves else 0.8
        # The match opens with a rally.
        fault = self.start > 0 and random.random() < (0.3 if first else 0.08)
        length = random.uniform(6.7, 7.4) if fault else random.uniform(4.9, 6.0)
        target = -math.copysign(length, x), -math.copysign(width + random.uniform(-0.5, 0.5), y)
        speed = habits.serve_pace * random.gauss(1.0 if first else 0.8, 0.03)
        if fault and random.random() < 0.5:
            path = ball.into_net((x, y, z), target[1] / 2, speed)
        else:
            path = ball.aim((x, y, z), target, speed, 5.0 if first else 11.0, clearance=0.08)
        return self._hit(Shot(time, 1, "serve", server, path))

    def _reply(self, incoming: Shot) -> Shot | None:
        """The receiver runs for the ball, and hits it if they get there."""
        hitter = 1 - incoming.hitter
        athlete = self.athletes[hitter]
        step = _meeting_step(incoming.path, athlete)
        time, contact = incoming.time + step * ball.STEP, incoming.path.positions[step]
        here = athlete.place(time)[:2]
        kinds: tuple[Kind, Kind] = ("forehand", "backhand")
        runs = {kind: contact[:2] - athlete.reach(kind)[:2] - here for kind in kinds}
        kind = min(kinds, key=lambda k: math.hypot(*runs[k]) - 0.5 * (k == "forehand"))
        start = incoming.time + REACTION
        distance, duration = math.hypot(*runs[kind]), time + OVERRUN - start
        limit = min(2.2 * duration**2, 3.6 * duration)
        share = min(1.0, limit / max(distance, 1e-6))
        athlete.move(start, duration, *(runs[kind] * share / ease(1 - OVERRUN / duration)))
        if share < 1:
            return None
        x, y, z = contact.tolist()
        path = self._drive(athlete, (x, y, z), distance / limit, incoming.strike + 1)
        return self._hit(Shot(time, incoming.strike + 1, kind, hitter, path))

    def _drive(self, athlete: Athlete, start: ball.Vector, strain: float, strike: int) -> ball.Path:
        habits, random = athlete.habits, self._random
        across = -1 if random.random() < habits.cross_court else 1
        width = across * math.copysign(random.triangular(0.2, 3.9, 2.6), start[1])
        length = min(max(random.gauss(habits.depth - strain, 1.1), 5.5), 11.4)
        speed = habits.pace * random.gauss(1.05 - 0.2 * strain, 0.06)
        # The opening rally is kept going, for the sake of a short demo.
        if self.start == 0 and strike < 6:
            width *= 0.6
        elif strain < 0.4 and random.random() < ATTACKS:
            opponent = next(other for other in self.athletes if other is not athlete)
            width, speed = -math.copysign(3.7, opponent.destination[1]), 1.15 * speed
        elif random.random() < habits.errors * (0.8 + 1.5 * strain):
            miss = random.choice(("net", "long", "wide"))
            if miss == "net":
                return ball.into_net(start, (start[1] + width) / 2, speed)
            length = random.uniform(12.2, 13.2) if miss == "long" else length
            width = math.copysign(random.uniform(4.4, 5.0), width) if miss == "wide" else width
        target = -math.copysign(length, start[0]), width
        return ball.aim(start, target, speed, habits.topspin * random.uniform(0.7, 1.3), 0.25)

    def _hit(self, shot: Shot) -> Shot:
        """Swing, then recover to the middle of the opponent's angles."""
        athlete = self.athletes[shot.hitter]
        athlete.swings.append((shot.time, shot.kind))
        x, y, _ = athlete.destination
        home_x = math.copysign(athlete.habits.home, x)
        home_y = -0.2 * shot.path.bounces[0].position[1]
        change = 0.8 * (home_x - x), 0.85 * (home_y - y)
        athlete.move(shot.time + 0.1, max(1.2, math.hypot(*change) / 2.7), *change)
        return shot


def _meeting_step(path: ball.Path, athlete: Athlete) -> int:
    """The sample after the bounce at which the ball is at a good height and near their place."""
    stride = round(1 / SAMPLE_RATE / ball.STEP)
    earliest = math.ceil((path.bounces[0].time + 0.2) * SAMPLE_RATE) * stride
    steps = np.arange(earliest, len(path.positions), stride)
    x, _, z = path.positions[steps].T
    awkward = np.abs(z - 1.0) + 0.3 * np.abs(np.abs(x) - abs(athlete.destination[0]) + 0.3)
    return int(steps[awkward.argmin()])


def take_marks(
    athletes: list[Athlete], server: int, near: int, deuce_court: bool, time: float
) -> float:
    """Send the players to their marks, round the net posts if need be. Returns when they arrive."""
    arrival = time
    for index, athlete in enumerate(athletes):
        mark = starting_place(index == server, index == near, deuce_court)
        (x, y, _), (dx, dy, _) = athlete.origin, mark - athlete.origin
        duration = max(0.6, math.hypot(dx, dy) / JOG)
        athlete.move(time, duration, dx, dy)
        if x * mark[0] < 0:
            detour = math.copysign(court.POST_Y + 1.0, x) - (y + dy / 2)
            athlete.move(time, duration / 2, 0.0, detour)
            athlete.move(time + duration / 2, duration / 2, 0.0, -detour)
            athlete.move(time + duration - 1.0, 1.0, 0.0, 0.0, math.pi)
        arrival = max(arrival, time + duration)
    return arrival


def starting_place(serving: bool, near: bool, deuce_court: bool) -> np.ndarray:
    """Where a player starts a point: x, y and heading."""
    end, box = (-1 if near else 1), (1 if deuce_court else -1)
    back, wide = (court.HALF_LENGTH + 0.25, 0.9) if serving else (13.2, 3.2)
    return np.array([end * back, end * box * wide, 0.0 if near else math.pi])
