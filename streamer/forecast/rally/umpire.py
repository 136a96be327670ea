"""Sorts events into matches and points, and tells play from the warm-up and from dead balls."""

from collections import deque
from collections.abc import Iterator
from hashlib import blake2s

from streamer.court import HALF_LENGTH, opposite, side_of
from streamer.forecast.rally.point import SAME_MOMENT, Event, Point, Shot
from streamer.forecast.rally.roster import Roster
from streamer.forecast.rally.rules import distance_out, looks_like_serve
from streamer.forecast.rally.settings import RallySettings
from streamer.messages.base import Message
from streamer.messages.tracking import Ending, Lineup, PointEnd, RallyEnd, Score

# Seconds for which a point takes late and repeated events.
LATE = 120.0
# The least pause before a serve, and one that separates two matches with no ids.
BEFORE_SERVE = 2.0
BETWEEN_MATCHES = 3600.0


class Umpire:
    def __init__(self, settings: RallySettings) -> None:
        self.roster = Roster(settings)
        self.point: Point | None = None
        self._settings = settings
        self._recent: deque[Point] = deque(maxlen=8)
        self._own_match = self._first_label = ""
        # The last of each mark outside a point.
        self._strays: dict[str, Event] = {}

    def take_lineup(self, lineup: Lineup) -> Iterator[Message]:
        if self.roster.take_lineup(lineup):
            self._own_match = ""
        # A lineup that trails the serve, as one on a second stream may, is still this point's.
        point = self.point
        if point and not point.end and (not point.lineup or lineup.time < point.start):
            point.lineup = self.roster.lineup_of(point.match)
        if self.roster.lineup and self.roster.lineup != lineup:
            yield self.roster.lineup

    def take_score(self, score: Score) -> Iterator[Message]:
        yield from self.roster.take_score(score)
        if self.point and score.point and not self.point.score:
            self.point.score = self.roster.score_of(self.point.match, self.point.label)

    def take_call(self, call: PointEnd) -> Iterator[Message]:
        points = self._points_named(call.match, call.point) or self._points_named(call.match, "")
        if not call.point and self.point:
            points = [self.point]
        point = next((point for point in points if point.start <= call.time), None)
        if point := point or next(iter(points if call.point else ()), None):
            ending, strikes = point.verdict()
            if call.ending != "unknown":
                ending = call.ending
                strikes = 1 if ending == "fault" else call.strikes or point.strike
            yield from self._end(point, call, ending, strikes)
            point.called = True

    def take_event(self, event: Event) -> Iterator[Message]:
        if self.point and (leap := abs(event.time - self.point.last_time)) > LATE:
            yield from self.close(event.ball)
            self._recent.clear()
            if leap > BETWEEN_MATCHES:
                self._own_match, self.point = "", None
        point = self._point_of(event)
        if point is None:
            shots = self._opening(event)
            if shots is None:
                self._strays[event.mark] = event
                return
            yield from self.close(event.ball)
            point = self._start(event, shots)
        yield from point.add(event)
        if not point.numbered and point.is_decided() and not point.end:
            yield from self._end(point, event.ball, *point.verdict())

    def close_if_quiet(self, now: Message) -> Iterator[Message]:
        if self.point and now.time - self.point.last_time > self._settings.quiet:
            yield from self.close(now)

    def close(self, now: Message) -> Iterator[Message]:
        if self.point and not self.point.end:
            yield from self._end(self.point, now, *self.point.verdict())

    def _end(self, point: Point, now: Message, ending: Ending, strikes: int) -> Iterator[Message]:
        if not point.end or (point.end.ending, point.end.strikes) != (ending, strikes):
            point.end = RallyEnd(
                time=now.time,
                source=now.source,
                match=point.match,
                point=point.id,
                strikes=strikes,
                ending=ending,
            )
            yield point.end

    def _points_named(self, match: str, label: str) -> list[Point]:
        """The latest first. A fault and its second serve may share an id."""
        return [
            point
            for point in reversed(self._recent)
            if point.label == label and match in ("", point.match)
        ]

    def _point_of(self, event: Event) -> Point | None:
        """The point that an event continues, corrects or repeats."""
        ball = event.ball
        points = self._points_named(ball.match, ball.point)
        if not points:
            return None
        point = points[0]
        for earlier in points:
            if earlier.start - SAME_MOMENT <= event.time <= earlier.last_time:
                return earlier
        pause = event.time - point.last_time
        if ball.correction:
            return point
        if ball.strike is None:
            if point.end or not 0 <= pause < self._settings.quiet:
                return None
            return point if point.expects(event) else None
        if ball.strike <= 1 and event.mark == "hit" and (first := point.shots.get(1)):
            # Any other serve under this id is the point taken again.
            soon, live = pause < BEFORE_SERVE, point.is_live() and pause < self._settings.quiet
            same_serve = (soon or live) if point.holds(event) else (soon and live)
            return point if same_serve or (soon and "hit" not in first.events) else None
        return point if ball.point or pause < self._settings.quiet else None

    def _opening(self, event: Event) -> dict[int, Shot] | None:
        """The shots before this event, if it opens a point."""
        ball = event.ball
        # Neither a peak nor a net crossing tells which way the ball is going.
        if event.mark in ("peak", "net") or not self._may_be_play(event):
            return None
        fresh = not self._points_named(ball.match, ball.point)
        if ball.strike is not None or (fresh and ball.in_play and ball.point and not event.found):
            return {}
        if event.mark != "hit":
            return None
        hit, bounce = self._strays.get("hit"), self._strays.get("bounce")
        if looks_like_serve(ball, event.x, event.y, event.z):
            # In the warm-up, overheads answer other shots, and serves come on each other's heels.
            hurried = hit and 0 < event.time - hit.time < BEFORE_SERVE + 1
            return None if hurried and not (fresh and ball.point) else {}
        # A return whose serve was lost. Before the first point, that would be the warm-up.
        if bounce and self.point and self._own_or_fed_match(event) == self.point.match:
            answered = 0 < event.time - bounce.time < 0.8 and bounce.x * event.x > 0
            alone = not hit or event.time - hit.time > self._settings.quiet
            rested = event.time - self.point.last_time > self._settings.quiet
            in_box = distance_out(bounce.x, bounce.y, 0.0) < 0
            if answered and alone and rested and in_box and abs(event.x) > HALF_LENGTH - 1:
                return {1: Shot(opposite(side_of(event.x)), bounce.time, {"bounce": bounce})}
        return None

    def _may_be_play(self, event: Event) -> bool:
        ball, wait_for = event.ball, self._settings.wait_for
        # Once a feed has given ids to its points, a ball with none is not in play.
        gives_ids = self.point and self.point.label and self.point.source == ball.source
        if not ball.point and (wait_for == "point" or (gives_ids and ball.strike is None)):
            return False
        return wait_for != "score" or self.roster.score_of(ball.match, ball.point) is not None

    def _own_or_fed_match(self, event: Event) -> str:
        ball = event.ball
        told = (ball, self.roster.lineup, self.roster.score_of(ball.match, ball.point))
        return next((news.match for news in told if news and news.match), self._own_match)

    def _start(self, event: Event, shots: dict[int, Shot]) -> Point:
        ball = event.ball
        # Where the feed has no ids, the first event names the match and the point, so that one
        # input is remembered once, and neither another input nor a restart collides with it.
        sent = ball.time if ball.stamp is None else ball.stamp
        first = repr((event.mark, float(sent), ball.x, ball.y, ball.z))
        stamp = blake2s(first.encode(), digest_size=5).hexdigest()
        if self.point and self.point.label != ball.point == self._first_label != "":
            # The points are being counted again, so the same two have begun another match.
            self._own_match = ""
        if not (match := self._own_or_fed_match(event)):
            match = self._own_match = f"match-{stamp}"
            self._first_label = ball.point
        self.roster.note_point()
        self.point = Point(
            match=match,
            id=ball.point or f"point-{stamp}",
            label=ball.point,
            source=ball.source,
            lineup=self.roster.lineup_of(match),
            score=self.roster.score_of(match, ball.point),
            out_margin=self._settings.out_margin,
            start=event.time,
            last_time=event.time,
            shots=shots,
            strike=len(shots),
        )
        self._recent.append(self.point)
        return self.point
