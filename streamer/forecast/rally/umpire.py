"""Sorts marked events into matches and points, and keeps the lineup and the score."""

from collections import deque
from collections.abc import Iterator
from hashlib import blake2s

from msgspec.structs import replace

from streamer.court import SERVICE_LINE, opposite, side_of
from streamer.forecast.rally.names import Names
from streamer.forecast.rally.point import Event, Point, Shot
from streamer.forecast.rally.rules import distance_out, ends_changed, looks_like_serve
from streamer.forecast.rally.settings import RallySettings
from streamer.messages.base import Message
from streamer.messages.tracking import Ending, Lineup, PointEnd, RallyEnd, Score

# Seconds for which a point takes late and repeated events.
LATE = 120.0
# The least pause before a serve is taken again, and one that separates matches with no ids.
RESERVE = 2.5
BETWEEN_MATCHES = 3600.0


class Umpire:
    def __init__(self, settings: RallySettings) -> None:
        self.lineup: Lineup | None = None
        self.point: Point | None = None
        self._settings = settings
        self._names = Names(settings.aliases)
        self._recent: deque[Point] = deque(maxlen=8)
        self._scores: deque[Score] = deque(maxlen=4)
        self._played_since_lineup = False
        self._feed_changes_ends = False
        self._own_match = ""
        self._stray: Event | None = None

    def take_lineup(self, lineup: Lineup) -> Iterator[Message]:
        near, far = self._names.resolve(lineup.near), self._names.resolve(lineup.far)
        before, self.lineup = self.lineup, replace(lineup, near=near, far=far)
        self._played_since_lineup = lineup.derived
        if before and _players(before) - _players(self.lineup):
            self._own_match, self._feed_changes_ends = "", False
        elif before and near != far and (before.far, before.near) == (near, far):
            self._feed_changes_ends = True
        # A lineup that trails the serve, as one on a second stream may, is still this point's.
        point = self.point
        if point and not point.end and (not point.lineup or lineup.time <= point.last_time):
            point.lineup = self._lineup_for(point.match)
        if (near, far) != (lineup.near, lineup.far):
            yield replace(self.lineup, derived=True)

    def take_score(self, score: Score) -> Iterator[Message]:
        before, lineup = self._scores[-1] if self._scores else None, self.lineup
        self._scores.append(score)
        if lineup and before and self._must_change_ends(before, score):
            self._played_since_lineup = False
            self.lineup = replace(
                lineup, time=score.time, near=lineup.far, far=lineup.near, derived=True
            )
            yield self.lineup
        if self.point and score.point and self.point.label == score.point:
            self.point.score = self.point.score or score

    def take_call(self, call: PointEnd) -> Iterator[Message]:
        point = self._find(call.match, call.point) if call.point else None
        if point is None and self.point and not (call.point and self.point.label):
            point = self.point
        if point:
            ending = point.verdict() if call.ending == "unknown" else call.ending
            strikes = 1 if ending == "fault" else call.strikes
            yield from self._end(point, call, ending, strikes)
            point.called = True

    def take_event(self, event: Event) -> Iterator[Message]:
        if self.point and not -LATE < event.time - self.point.last_time < LATE:
            yield from self.close(event.ball)
            if abs(event.time - self.point.last_time) > BETWEEN_MATCHES:
                self._own_match = ""
            self._recent.clear()
            self.point = None
        point = self._point_of(event)
        if point is None:
            opening = self._opening(event)
            self._stray = event
            if opening is None:
                return
            yield from self.close(event.ball)
            point = self._start(event, opening)
        yield from point.add(event)
        if event.ball.strike is None and point.is_decided() and not point.end:
            yield from self._end(point, event.ball, point.verdict())

    def close_if_quiet(self, now: Message) -> Iterator[Message]:
        if self.point and now.time - self.point.last_time > self._settings.quiet:
            yield from self.close(now)

    def close(self, now: Message) -> Iterator[Message]:
        if self.point and not self.point.end:
            yield from self._end(self.point, now, self.point.verdict())

    def _end(
        self, point: Point, now: Message, ending: Ending, strikes: int | None = None
    ) -> Iterator[Message]:
        strikes = point.strike if strikes is None else strikes
        if point.end and (point.end.ending, point.end.strikes) == (ending, strikes):
            return
        point.end = RallyEnd(
            time=now.time,
            source=now.source,
            match=point.match,
            point=point.id,
            strikes=strikes,
            ending=ending,
        )
        yield point.end

    def _find(self, match: str, label: str) -> Point | None:
        for point in reversed(self._recent):
            if point.label == label and match in ("", point.match):
                return point
        return None

    def _point_of(self, event: Event) -> Point | None:
        """The point that an event continues, corrects or repeats."""
        ball = event.ball
        point = self._find(ball.match, ball.point)
        if point is None:
            return None
        pause = event.time - point.last_time
        if ball.correction or (pause < RESERVE and event.time >= point.start):
            served_again = ball.strike == 1 and event.mark == "hit" and point.is_decided()
            return None if served_again and pause > 0 and not point.holds(event) else point
        for earlier in self._recent:
            if earlier.label == ball.point and earlier.match == point.match:
                if earlier.start <= event.time <= earlier.last_time or (
                    event.mark != "net" and earlier.holds(event) and pause < RESERVE
                ):
                    return earlier
        if ball.strike is None:
            waiting = pause < self._settings.quiet and not point.end
            return point if waiting else None
        if ball.strike <= 1 and event.mark == "hit":
            return point if 1 not in point.shots or point.holds(event) and ball.point else None
        return point if ball.point or pause < self._settings.quiet else None

    def _opening(self, event: Event) -> dict[int, Shot] | None:
        """The shots that a point opened by this event is known to have had; None if it opens none."""
        ball = event.ball
        if event.mark == "peak":
            return None
        if ball.strike is not None:
            return {}
        if event.mark != "hit":
            return {} if ball.in_play and self._find(ball.match, ball.point) is None else None
        if looks_like_serve(ball, event.x, event.y):
            return {}
        # A return whose serve was lost. Before the first point, that is the warm-up.
        stray = self._stray
        if (
            stray
            and (self.point or ball.in_play)
            and stray.mark == "bounce"
            and 0 < event.time - stray.time < 0.8
            and distance_out(stray.x, stray.y, 0.0) < 0
            and stray.x * event.x > 0
            and abs(event.x) > SERVICE_LINE + 3
            and ball.point
            and self._find(ball.match, ball.point) is None
        ):
            return {1: Shot(opposite(side_of(event.x)), stray.time, {"bounce": stray})}
        return {} if ball.in_play and self._find(ball.match, ball.point) is None else None

    def _start(self, event: Event, shots: dict[int, Shot]) -> Point:
        ball = event.ball
        # With no ids from the feed, the event itself names the match and the point, so that the
        # same input is remembered once and no other input collides with it.
        stamp = blake2s(repr(event[:5]).encode(), digest_size=5).hexdigest()
        score = self._score_for(ball.match, ball.point)
        match = ball.match or next((it.match for it in (self.lineup, score) if it and it.match), "")
        if not match:
            match = self._own_match = self._own_match or f"match-{stamp}"
        self._played_since_lineup = True
        lineup = self._lineup_for(match)
        self.point = Point(
            match,
            ball.point or f"point-{stamp}",
            ball.point,
            lineup,
            score,
            self._settings.out_margin,
            start=event.time,
            last_time=event.time,
            shots=shots,
            strike=len(shots),
        )
        self._recent.append(self.point)
        return self.point

    def _lineup_for(self, match: str) -> Lineup | None:
        return self.lineup if self.lineup and self.lineup.match in ("", match) else None

    def _score_for(self, match: str, label: str) -> Score | None:
        for score in reversed(self._scores):
            other_match = match and score.match and score.match != match
            if not other_match and (score.point == label or not (label and score.point)):
                return score
        return None

    def _must_change_ends(self, before: Score, after: Score) -> bool:
        left_to_us = self._settings.follow_ends and not self._feed_changes_ends
        stale = self._played_since_lineup and before.match == after.match
        return left_to_us and stale and ends_changed(before, after)


def _players(lineup: Lineup) -> set[str]:
    return {player.name for player in (lineup.near, lineup.far) if player}
