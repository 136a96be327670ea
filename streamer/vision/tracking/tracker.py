"""Follows every figure on the court, and picks each end's player from among them."""

import math
from itertools import permutations

from streamer import court
from streamer.court import Side
from streamer.vision.tracking.figures import Figure

# Metres a second, and m²/s³ of random acceleration.
MAX_SPEED, AGILITY = 10.0, 12.0
# Seconds that a player, and anyone else, may go unseen.
PLAYER_COAST, COAST = 1.5, 0.4
# Seconds after which something that has never moved is no person.
STATUE = 60.0
MAX_WALKERS = 24


class Axis:
    """A constant-velocity Kalman filter on one coordinate."""

    __slots__ = ("_pp", "_pv", "_vv", "position", "speed")

    def __init__(self, position: float, error: float) -> None:
        self.position, self.speed = position, 0.0
        self._pp, self._pv, self._vv = 4 * error**2, 0.0, 4.0

    def predict(self, seconds: float) -> None:
        self.position += self.speed * seconds
        self._pp += seconds * (2 * self._pv + seconds * (self._vv + seconds * AGILITY / 3))
        self._pv += seconds * (self._vv + seconds * AGILITY / 2)
        self._vv += seconds * AGILITY

    def correct(self, position: float, error: float) -> None:
        miss = position - self.position
        # A wild reading is believed only as far as a plausible one.
        variance = max(self._pp + error**2, abs(miss) * math.sqrt(self._pp + error**2) / 1.5)
        gain, speed_gain = self._pp / variance, self._pv / variance
        self.position += gain * miss
        self.speed = min(max(self.speed + speed_gain * miss, -MAX_SPEED), MAX_SPEED)
        self._vv -= speed_gain * self._pv
        self._pp, self._pv = self._pp * (1 - gain), self._pv * (1 - gain)


class Walker:
    """One figure, followed from frame to frame."""

    def __init__(self, figure: Figure) -> None:
        self.figure = figure
        self.x, self.y = Axis(figure.x, figure.x_error), Axis(figure.y, figure.y_error)
        self.age = self.unseen = 0.0
        # Metres a second across the picture, of late, and the most that it has been.
        self.activity = self._most_activity = 0.0
        self._size = figure.area

    @property
    def side(self) -> Side:
        return court.side_of(self.x.position)

    @property
    def alive(self) -> bool:
        return self.age < STATUE or self._most_activity > 0.1

    def predict(self, seconds: float) -> None:
        self.age += seconds
        if self.unseen:
            self.x.speed *= math.exp(-4 * seconds)
            self.y.speed *= math.exp(-4 * seconds)
        self.unseen += seconds
        self.x.predict(seconds)
        self.y.predict(seconds)

    def distance(self, figure: Figure) -> float:
        """Below 1 if this could be the same person: judged in the picture, as depth is noisy."""
        last = self.figure
        aside, reach = figure.column - last.column, last.scale * (1.2 + 4 * self.unseen)
        if abs(aside) > reach:
            return math.inf
        # Feet get hidden and heads get lost in hoardings, but seldom both at once.
        up = min(abs(figure.row - last.row), abs(figure.box[1] - last.box[1]) + 0.3 * last.scale)
        return math.hypot(aside, up) / reach + 0.15 * abs(math.log(figure.area / self._size))

    def is_behind(self, other: "Walker") -> bool:
        left, top, right, bottom = other.figure.box
        waist = self.figure.row - 0.5 * self.figure.scale
        slack = self.figure.scale
        return left - slack < self.figure.column < right + slack and top < waist < bottom

    def correct(self, figure: Figure, seconds: float) -> None:
        self.figure, self.unseen = figure, 0.0
        # Feet that leave the ground, or that are missed, seem further off than they are.
        risen = (figure.x - self.x.position) * figure.away > 0
        self.x.correct(figure.x, 0.1 + (4 if risen else 2.5) * figure.x_error)
        self.y.correct(figure.y, 0.05 + 1.5 * figure.y_error)
        self._size += min(3 * seconds, 1) * (figure.area - self._size)
        pace = min(abs(self.y.speed) + 0.3 * abs(self.x.speed), 2.0) * (1 - figure.stillness)
        self.activity += seconds / (seconds + min(self.age + 0.5, 3.0)) * (pace - self.activity)
        self._most_activity = max(self._most_activity, self.activity)

    def merit(self) -> float:
        """How like a player: of full size, on the move, near the court, and there for a while."""
        behind = max(abs(self.x.position) - court.HALF_LENGTH - 2.5, 0)
        wide = max(abs(self.y.position) - court.HALF_WIDTH, 0)
        return (
            min(self._size / 0.4, 1)
            + min(self.activity, 1)
            + min(self.age, 0.5)
            - 0.25 * behind
            - 0.6 * wide
            - 2 * self.unseen
        )


class Tracker:
    def __init__(self) -> None:
        self.walkers: list[Walker] = []
        self.players: dict[Side, Walker] = {}

    def update(self, figures: list[Figure], seconds: float) -> None:
        for walker in self.walkers:
            walker.predict(seconds)
        self._match(figures, seconds)
        players = self.players.values()
        for walker, other in permutations(players, 2):
            if walker.unseen > COAST and not other.unseen and walker.is_behind(other):
                walker.unseen = COAST
        self.walkers = [
            walker
            for walker in self.walkers
            if walker.unseen
            < (min(PLAYER_COAST, 2 * walker.age / 3) if walker in players else COAST)
            or not walker.unseen
        ][:MAX_WALKERS]
        best: dict[Side, tuple[float, Walker]] = {}
        for walker in self.walkers:
            merit = walker.merit()
            if walker in players:
                merit = max(merit, 0) + 0.4
            if walker.alive and merit > best.get(walker.side, (0.1,))[0]:
                best[walker.side] = merit, walker
        self.players = {side: best[side][1] for side in court.SIDES if side in best}

    def others(self) -> list[Walker]:
        """Whoever else seems to be playing."""
        players = self.players.values()
        lively = (w for w in self.walkers if w.age > 1 and w.activity > 0.2 and w not in players)
        return [walker for walker in lively if walker.merit() > 1.7]

    def _match(self, figures: list[Figure], seconds: float) -> None:
        players = self.players.values()
        pairs = sorted(
            # Two players who merge in the picture have the nearer one's feet.
            (distance - 0.2 * (walker in players) + (walker.x.position * figure.x < 0), w, f)
            for w, walker in enumerate(self.walkers)
            for f, figure in enumerate(figures)
            if (distance := walker.distance(figure)) < 1
        )
        walkers, free = dict(enumerate(self.walkers)), dict(enumerate(figures))
        for _, w, f in pairs:
            if w in walkers and f in free:
                walkers.pop(w).correct(free.pop(f), seconds)
        self.walkers += map(Walker, free.values())
