"""Turns the events of one point into shots."""

import math

from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.forecast import shots as col
from streamer.forecast.shots import OUTCOMES, STAGES, Shot, context_row
from streamer.messages.tracking import Play, RallyEnd

# Far beyond any real rally; it bounds memory when a feed never ends a point.
MAX_SHOTS = 1000
_LONGEST_FLIGHT = 20.0
_RETURN = OUTCOMES.index("return")
# Where shot n's flight stands in the rows of shots n, n + 1, n + 2 and n + 3.
_FLIGHT_COLUMNS = (col.REPLY, col.INCOMING, col.PREVIOUS, col.EARLIER)


class Point:
    """`shots[n]` is strike n. The highest is the reply that is yet to be played."""

    def __init__(self, match: str, point: str) -> None:
        self.match, self.point = match, point
        self.shots: dict[int, Shot] = {}
        self._hit_times: dict[int, float] = {}
        # Shots up to this one have their result, and belong in the memory.
        self._complete = 0
        self._changed: set[int] = set()
        self._is_fault = False

    def is_served_again(self, play: Play) -> bool:
        is_serve = play.strike == 1 and play.stage == "hit" and not play.revised
        return is_serve and 1 in self._hit_times

    def fault(self) -> Shot | None:
        """A first serve that missed, as strike 0: the second may take its point's id."""
        serve = self.shots.get(1)
        return replace(serve, strike=0) if serve and self._is_fault else None

    def add(self, play: Play) -> Shot:
        """Take in an event, and return the reply to it."""
        if not (abs(play.x) <= 100 and abs(play.y) <= 100 and abs(play.z or 0) <= 100):
            raise StreamerError(f"point {self.point}: the ball is not within 100 m of the net")
        if not 0 < play.strike <= MAX_SHOTS:
            raise StreamerError(f"point {self.point}: shots are numbered 1 to {MAX_SHOTS}")
        strike, stage = play.strike, STAGES.index(play.stage)
        if strike not in self.shots or strike + 1 not in self.shots:
            self._open(play)
        reply = self.shots[strike + 1].row
        self._place(strike, 3 * stage, (play.x, play.y, math.nan if play.z is None else play.z))
        if play.peak and stage and (stage == 2 or play.peak[0] * reply[col.HIT] >= 0):
            self._place(strike, col.PEAK, play.peak)
        for feet in play.players:
            at = col.FEET + 4 * stage + 2 * (feet.side == play.side)
            reply[at : at + 2] = round(feet.x, 3), round(feet.y, 3)
        if stage:
            reply[col.TIMES + stage - 1] = self._since_hit(strike, play.time)
        else:
            self._hit_times[strike] = play.time
            self.shots[strike].row[col.TIMES + 2] = self._since_hit(strike - 1, play.time)
            if play.speed:
                reply[col.SPEED] = round(abs(play.speed), 3)
        return self.shots[strike + 1]

    def end(self, end: RallyEnd) -> None:
        """Settle the outcomes. A later word on the same point may settle them again."""
        self._complete, self._is_fault = max(self._complete, end.strikes), end.ending == "fault"
        last = OUTCOMES.index(end.ending) if end.ending in OUTCOMES else math.nan
        for strike in self.shots:
            outcome = last if strike == end.strikes else math.nan
            self._settle(strike, _RETURN if strike < end.strikes else outcome)

    def news(self) -> list[Shot]:
        """The complete shots that are new, or changed, since the last call."""
        ready = sorted(strike for strike in self._changed if strike <= self._complete)
        self._changed.difference_update(ready)
        return [self.shots[strike] for strike in ready if self.shots[strike].was_played]

    def _open(self, play: Play) -> None:
        names = [player.name if player else "" for player in (play.hitter, play.receiver)]
        for strike, replying in ((play.strike, False), (play.strike + 1, True)):
            if strike not in self.shots:
                row = context_row(play, replying)
                if before := self.shots.get(strike - 1):
                    row[: col.FLIGHT] = before.row[col.REPLY : col.OUTCOME]
                    row[col.PREVIOUS : col.STRIKE] = before.row[col.INCOMING : col.EARLIER]
                player, opponent = names[replying], names[not replying]
                self.shots[strike] = Shot(self.match, self.point, strike, player, opponent, row)
        if play.strike - 1 in self.shots:
            self._settle(play.strike - 1, _RETURN)
        self._complete = max(self._complete, play.strike - 1)

    def _place(self, strike: int, event: int, place: tuple[float, float, float]) -> None:
        # Millimetres, as stored: a memory is then the same whether it was kept or reloaded.
        rounded = [round(value, 3) for value in place]
        for later, flight in enumerate(_FLIGHT_COLUMNS, strike):
            if shot := self.shots.get(later):
                shot.row[flight + event : flight + event + 3] = rounded
                self._changed.add(later)

    def _settle(self, strike: int, outcome: float) -> None:
        row = self.shots[strike].row
        old = row[col.OUTCOME]
        if old != outcome and not (math.isnan(old) and math.isnan(outcome)):
            row[col.OUTCOME] = outcome
            self._changed.add(strike)

    def _since_hit(self, strike: int, time: float) -> float:
        seconds = time - self._hit_times.get(strike, math.nan)
        return round(seconds, 3) if 0 < seconds < _LONGEST_FLIGHT else math.nan
