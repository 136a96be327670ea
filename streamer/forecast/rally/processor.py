"""Reads the rally from a tracking feed."""

from collections.abc import Iterator

from streamer.contracts import Processor
from streamer.forecast.rally.point import Event
from streamer.forecast.rally.settings import RallySettings
from streamer.forecast.rally.umpire import Umpire
from streamer.messages.base import Message
from streamer.messages.system import Status
from streamer.messages.tracking import DOUBLES_UNSUPPORTED, Ball, Lineup, PointEnd, Score


class Rally(Processor):
    inputs = (Ball, Lineup, Score, PointEnd)

    def __init__(self, settings: RallySettings) -> None:
        self._umpire = Umpire(settings)
        self._last: Message | None = None
        self._crowded = False

    def handle(self, message: Message) -> Iterator[Message]:
        self._last = message
        match message:
            case Ball():
                yield from self._take_ball(message)
            case Lineup():
                yield from self._umpire.take_lineup(message)
            case Score():
                yield from self._umpire.take_score(message)
            case PointEnd():
                yield from self._umpire.take_call(message)

    def finish(self) -> Iterator[Message]:
        if self._last:
            yield from self._umpire.close(self._last)

    def status(self) -> Status:
        return Status(problem=DOUBLES_UNSUPPORTED if self._is_doubles() else None)

    def _is_doubles(self) -> bool:
        lineup = self._umpire.lineup
        return self._crowded or bool(lineup and lineup.doubles)

    def _take_ball(self, ball: Ball) -> Iterator[Message]:
        if ball.players:
            self._crowded = len(ball.players) == 4
        if ball.in_play is False or self._is_doubles():
            yield from self._umpire.close(ball)
        elif ball.mark and ball.x is not None and ball.y is not None:
            event = Event(ball.mark, ball.time, ball.x, ball.y, ball.z, ball)
            yield from self._umpire.take_event(event)
        else:
            yield from self._umpire.close_if_quiet(ball)
