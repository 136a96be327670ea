"""One point: its shots so far, and how the ball's flight says that it ended."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from streamer.court import Side, opposite, side_of
from streamer.forecast.rally.rules import BALL_RADIUS, distance_out, touches_net
from streamer.messages.tracking import (
    Ball,
    Ending,
    Lineup,
    Mark,
    Play,
    RallyEnd,
    Score,
    is_misplaced,
)

MAX_STRIKES = 1000
ORDER = {"hit": 0, "peak": 0, "net": 1, "bounce": 2}
# Two reports of one mark this close in time are one event.
SAME_MOMENT = 0.12
LONGEST_REBOUND = 2.0


class Event(NamedTuple):
    """A marked ball with a place."""

    mark: Mark
    time: float
    x: float
    y: float
    z: float | None
    ball: Ball
    # By us, in the samples.
    found: bool = False

    def repeats(self, other: "Event") -> bool:
        return self.mark == other.mark and self[2:5] == other[2:5]


@dataclass(slots=True)
class Shot:
    side: Side
    start: float
    events: dict[str, Event] = field(default_factory=dict)
    bounced_twice: bool = False


@dataclass(slots=True)
class Point:
    match: str
    id: str
    # The feed's own id, which may be empty.
    label: str
    source: str
    lineup: Lineup | None
    score: Score | None
    out_margin: float
    start: float
    last_time: float
    shots: dict[int, Shot] = field(default_factory=dict)
    strike: int = 0
    end: RallyEnd | None = None
    # The feed has said that the point is over.
    called: bool = False
    # The feed numbers its strikes.
    numbered: bool = False

    def holds(self, event: Event) -> bool:
        return any(
            event.repeats(known)
            for shot in self.shots.values()
            if (known := shot.events.get(event.mark))
        )

    def add(self, event: Event) -> Iterator[Play]:
        strike = self._strike_of(event)
        if strike is None or strike > MAX_STRIKES:
            return
        if strike > self.strike and not self._goes_on(event, strike):
            return
        shot = self.shots.get(strike)
        if shot is None:
            shot = self.shots[strike] = Shot(self._side_of(event, strike), event.time)
        known = shot.events.get(event.mark)
        if known and (event.repeats(known) or (event.found and not _is_second(event, known))):
            return
        if event.mark == "peak" and "bounce" in shot.events:
            return
        self.numbered = self.numbered or event.ball.strike is not None
        self.last_time = max(self.last_time, event.time)
        if known and event.mark == "bounce" and not _corrects(event, known, strike < self.strike):
            shot.bounced_twice = True
            return
        overtaken = any(ORDER[mark] > ORDER[event.mark] for mark in shot.events)
        revised = bool(known) or overtaken or strike < self.strike or self.called
        if event.mark == "hit":
            shot.side, shot.start = side_of(event.x), event.time
        shot.events[event.mark] = event
        if strike > self.strike:
            self.strike, self.end = strike, self.end if self.called else None
        if event.mark != "peak":
            yield self._play(event, strike, revised)

    def is_live(self) -> bool:
        return bool(self.strike) and not self.end and not self.is_decided()

    def is_decided(self) -> bool:
        """Whether the flight leaves no doubt that the point is over."""
        shot = self.shots.get(self.strike)
        return bool(shot and (shot.bounced_twice or self._miss(self.strike) > self.out_margin))

    def expects(self, event: Event) -> bool:
        """False for a hit so long after the bounce that the ball has been caught or is dead."""
        shot = self.shots.get(self.strike)
        bounce = shot.events.get("bounce") if shot else None
        return not (bounce and event.mark == "hit" and event.time - bounce.time > LONGEST_REBOUND)

    def verdict(self) -> tuple[Ending, int]:
        """How the point ended, if nothing more happens, and with which strike."""
        # A ball that is only just out is often hit back before the call is heard.
        strike = self.strike - (self._miss(self.strike - 1) > BALL_RADIUS)
        miss = self._miss(strike)
        if miss == -math.inf:
            return "unknown", strike
        if miss > 0:
            return "fault" if strike == 1 else "error", strike
        net = self.shots[strike].events.get("net")
        return "let" if strike == 1 and net and touches_net(net.y, net.z) else "winner", strike

    def _miss(self, strike: int) -> float:
        """Metres by which a shot was out; minus infinity until it lands."""
        shot = self.shots.get(strike)
        if shot is None or (bounce := shot.events.get("bounce")) is None:
            return -math.inf
        if side_of(bounce.x) == shot.side:
            return math.inf
        hit = shot.events.get("hit")
        return distance_out(bounce.x, bounce.y, (hit.y if hit else 0.0) if strike == 1 else None)

    def _goes_on(self, event: Event, strike: int) -> bool:
        """Whether a further shot belongs to the point, or is a dead ball knocked away."""
        if self.called and self.end:
            return strike <= self.end.strikes
        if not self.is_decided():
            return True
        if event.ball.strike is None:
            return False
        # The feed counts on. One more hit may be a reflex; after two, the bounce was mismeasured.
        return strike > self.strike + 1 or self._miss(self.strike) == math.inf

    def _strike_of(self, event: Event) -> int | None:
        if event.ball.strike is not None:
            return max(event.ball.strike, 1)
        if not self.shots:
            return 1
        if self.holds(event):
            return None
        strike = self.strike
        while strike > 1 and self._began(strike) > event.time + SAME_MOMENT / 2:
            strike -= 1
        shot = self.shots.get(strike)
        if shot is None or event.mark == "peak":
            return strike
        known = shot.events.get(event.mark)
        if known and (event.ball.correction or abs(event.time - known.time) < SAME_MOMENT):
            return strike
        at_hitters_end = side_of(event.x) == shot.side
        if event.mark == "hit":
            if not at_hitters_end:
                return strike + 1
            if known is None:
                return strike
            # The other player's shot was lost, or a dead ball is being tapped about.
            return strike + 2 if event.time - shot.start > 1.2 and len(shot.events) > 1 else None
        # The ball is coming back, so a hit was lost.
        bounce = shot.events.get("bounce")
        landed = bounce and bounce.time < event.time and side_of(bounce.x) != shot.side
        if event.mark == "net":
            return strike + 1 if landed or known else strike
        net = shot.events.get("net")
        volleyed = net and abs(event.x) > 3 and event.time - net.time > 0.6
        return strike + 1 if at_hitters_end and (landed or volleyed) else strike

    def _began(self, strike: int) -> float:
        return self.shots[strike].start if strike in self.shots else math.inf

    def _side_of(self, event: Event, strike: int) -> Side:
        """The end that a shot came from, even if its hit was lost."""
        if event.mark == "hit":
            return side_of(event.x)
        if not self.shots:
            return opposite(side_of(event.x))
        last = self.shots[self.strike].side
        return opposite(last) if (strike - self.strike) % 2 else last

    def _play(self, event: Event, strike: int, revised: bool) -> Play:
        assert event.mark != "peak"
        shot, before = self.shots[strike], self.shots.get(strike - 1)
        ends = (self.lineup.near, self.lineup.far) if self.lineup else (None, None)
        hitter, receiver = ends if shot.side == "near" else ends[::-1]
        incoming = before.events.get("bounce") if before else None
        peak = shot.events.get("peak") if event.mark != "hit" else None
        passed = peak and (peak.x - event.x) * (1 if shot.side == "far" else -1) >= 0
        return Play(
            time=event.time,
            source=event.ball.source,
            match=self.match,
            point=self.id,
            strike=strike,
            stage=event.mark,
            x=event.x,
            y=event.y,
            z=event.z,
            side=shot.side,
            hitter=hitter,
            receiver=receiver,
            score=self.score,
            speed=event.ball.speed,
            players=event.ball.players,
            peak=(peak.x, peak.y, peak.z) if peak and passed and peak.z is not None else None,
            misplaced=bool(event.mark == "hit" and incoming and is_misplaced(event.x, incoming.x)),
            revised=revised,
        )


def _is_second(event: Event, known: Event) -> bool:
    return event.mark == "bounce" and event.time - known.time > 2 * SAME_MOMENT


def _corrects(bounce: Event, known: Event, is_past: bool) -> bool:
    """Whether a shot's second report of a bounce is the first bounce again."""
    if bounce.ball.correction or abs(bounce.time - known.time) < SAME_MOMENT:
        return True
    numbered = bounce.ball.strike is not None
    return numbered and (is_past or math.dist(bounce[2:4], known[2:4]) < 0.5)
