"""Reads the rally from a tracking feed."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from streamer.contracts import Processor
from streamer.errors import StreamerError
from streamer.forecast.rally.point import Event
from streamer.forecast.rally.settings import RallySettings
from streamer.forecast.rally.umpire import Umpire
from streamer.messages.base import Message
from streamer.messages.system import Status
from streamer.messages.tracking import DOUBLES_UNSUPPORTED, Ball, Lineup, Play, PointEnd, Score

if TYPE_CHECKING:
    from streamer.forecast.rally.flight.follower import Follower


class Rally(Processor):
    """The feed's marks come first. Samples supply those that it lacks, and the fitted flight."""

    inputs = (Ball, Lineup, Score, PointEnd)

    def __init__(self, settings: RallySettings) -> None:
        self._settings = settings
        self._umpire = Umpire(settings)
        # Made at the first plain sample: a feed of events alone never waits for Numba to load.
        self._follower: Follower | None = None
        self._last: Message | None = None
        self._four_on_court = False

    def handle(self, message: Message) -> Iterable[Message]:
        self._last = message
        match message:
            case Ball():
                return self._take_ball(message)
            case Lineup():
                self._four_on_court = False
                return self._umpire.take_lineup(message)
            case Score():
                return self._umpire.take_score(message)
            case PointEnd():
                return self._umpire.take_call(message)
        return ()

    def finish(self) -> Iterable[Message]:
        return self._umpire.close(self._last) if self._last else ()

    def warm_up(self) -> None:
        rehearsal = Rally(RallySettings())
        for step in range(8):
            ball = Ball(time=step / 50, x=step * 0.6 - 11.5, y=0.5, z=2.7 - step / 40)
            list(rehearsal.handle(ball))

    def status(self) -> Status:
        return Status(problem=DOUBLES_UNSUPPORTED if self._is_doubles() else None)

    def _is_doubles(self) -> bool:
        lineup = self._umpire.roster.lineup
        return self._four_on_court or bool(lineup and lineup.doubles)

    def _take_ball(self, ball: Ball) -> Iterator[Message]:
        if ball.players:
            self._four_on_court = len(ball.players) == 4
        if ball.in_play is False or self._is_doubles():
            yield from self._umpire.close(ball)
            return
        if not ball.mark:
            yield from self._umpire.close_if_quiet(ball)
        if ball.x is None or ball.y is None:
            return
        if not (abs(ball.x) <= 100 and abs(ball.y) <= 100 and abs(ball.z or 0) <= 100):
            raise StreamerError("the ball is not within 100 m of the net: check the feed's units")
        if ball.mark:
            yield from self._take_event(Event(ball.mark, ball.time, ball.x, ball.y, ball.z, ball))
        if ball.z is not None and (self._follower or not ball.mark):
            yield from self._take_sample(ball, ball.x, ball.y, ball.z)

    def _take_event(self, event: Event) -> Iterator[Message]:
        for message in self._umpire.take_event(event):
            yield message
            point = self._umpire.point
            if self._follower and point and isinstance(message, Play) and event.mark == "hit":
                self._follower.learn(message, point)

    def _take_sample(self, ball: Ball, x: float, y: float, z: float) -> Iterator[Message]:
        if self._follower is None:
            from streamer.forecast.rally.flight.follower import Follower

            self._follower = Follower()
        for event in self._follower.find_events(ball, x, y, z):
            if self._settings.find_events:
                yield from self._take_event(event)
        point = self._umpire.point
        if point and point.is_live() and (flight := self._follower.flight(ball, point)):
            yield flight
