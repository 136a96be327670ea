"""The state of play, fused from tracks, the feed and forecasts. All heads share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import copysign, dist, hypot, inf, sqrt

from streamer.court import HALF_LENGTH, Side, opposite
from streamer.messages.forecast import Flight, Forecast, Spot
from streamer.messages.motion import Stroke
from streamer.messages.tracking import Ball, Lineup, Play, Position
from streamer.messages.vision import Person, Track
from streamer.steering.geometry import clamp
from streamer.steering.players import Goal, Player
from streamer.steering.settings import SteeringSettings
from streamer.steering.zones import Zone, spread_of, zone_of

# Standard deviations, in metres, of a position from a camera and from a feed, along the court
# and across it, and of one from a hit.
CAMERA_NOISE, FEED_NOISE, HIT_NOISE = (0.15, 0.05), (0.06, 0.06), 0.7
# A player meets the ball this far to the side and in front, give or take `STANCE_NOISE`.
REACH, IN_FRONT, STANCE_NOISE = 0.93, 0.38, 0.15
# They set off this many seconds after the hit, and go this many metres farther for a forehand.
REACTION, FAVOUR = 0.3, 0.5
# Beside a track, a forecast's sigmas count as this many times their size, along and across. At
# least `OFF_LINE` of its variance across the court is not explained by depth.
SIGMA_SCALES, OFF_LINE = (1.5, 0.72), 0.17
# Seconds from one contact to the next, and after which a rally with no news is over.
EXCHANGE, RALLY_TIMEOUT = 1.3, 2.5
# Seconds after a contact for which the shot stays on the hitter.
FOLLOW_THROUGH = 0.15
# The most seconds by which a player's track may move a forecast contact, and the share of the
# forecast's doubt about the time that is owed to depth.
RETIMING, RETIMED_SHARE = 0.6, 0.6
# A feed that is less than `PUNCTUAL` seconds late tells of the net before the contact. Until it
# has, the ball may be a lob that hangs for `LOB` seconds more.
PUNCTUAL, LOB = 0.35, 1.5
# Seconds that heads get to settle after a point, and that a partner or coach is remembered.
SETTLING, COMPANY = 3.0, 2.0
# A hit that is reported this many seconds late no longer says whose turn it is.
LATE_HIT = 1.0
# Metres a second across the court that are no longer a walk.
RUNNING = 2.0
BASE = HALF_LENGTH + 0.6


@dataclass(slots=True)
class Contact:
    time: float
    # Seconds after that until it is surely over, and the shot may leave the hitter.
    lasting: float
    side: Side
    sigma: float
    # The shot that it answers, and the kind of message that foretold it.
    shot: tuple[str, int]
    origin: type
    # The forecast's own time, the x that it has them stand at, and seconds more per metre of x.
    timing: tuple[float, float, float]

    @property
    def ends(self) -> float:
        return self.time + self.lasting


class Situation:
    def __init__(self, settings: SteeringSettings, lineup: Lineup) -> None:
        self.settings = settings
        self.lineup = lineup
        self.now = -inf
        self.players = {"near": Player(-BASE), "far": Player(BASE)}
        self.contact: Contact | None = None
        # The end that hits next in a rally, and the end that served last.
        self.turn: Side | None = None
        self.server: Side | None = None
        self.landing: Zone | None = None
        # Where the reply to the shot in the air should land.
        self.reply: Zone | None = None
        self._hit: Play | None = None
        self._company: dict[Side, tuple[float, list[tuple[float, float]]]] = {}
        self._last_hit = self._last_run = self._foretold = self._fresh_until = -inf

    @property
    def stale(self) -> bool:
        return self.now > self._fresh_until

    @property
    def lively(self) -> bool:
        """In a rally, or with no feed to say so, while anyone runs."""
        return self.turn is not None or self.now - self._last_run < RALLY_TIMEOUT

    @property
    def foretold(self) -> bool:
        """Whether contacts are being forecast."""
        return self.turn is not None and self.now - self._foretold < RALLY_TIMEOUT

    @property
    def empty(self) -> bool:
        return not (self.turn or self.knows("near") or self.knows("far"))

    def advance(self, now: float) -> None:
        self.now = now
        if self.contact and now > self.contact.ends:
            self._struck(self.contact.side, self.contact.time)
        if self.turn and not self.contact and now > self._last_hit + RALLY_TIMEOUT:
            self._rest()

    def _retime(self) -> None:
        """A player who has come forward meets the ball sooner than the forecast says."""
        if (contact := self.contact) and (player := self.players[contact.side]).tracked(self.now):
            time, x, slowness = contact.timing
            deeper = player.at(contact.time)[0] - x
            contact.time = time + clamp(deeper * slowness, -RETIMING, RETIMING)

    def knows(self, side: Side) -> bool:
        player = self.players[side]
        if player.errand or (self.contact and self.contact.side == side):
            return True
        return self.now - player.seen < self.settings.lost_after

    def company(self, side: Side) -> Sequence[tuple[float, float]]:
        """Where anyone else at that end was last seen."""
        time, places = self._company.get(side, (-inf, ()))
        return places if self.now - time < COMPANY else ()

    def turn_at(self, time: float) -> Side | None:
        if self.contact and time > self.contact.ends:
            return opposite(self.contact.side)
        return self.turn

    def take_track(self, track: Track) -> None:
        self._heard(0.0)
        self._see(track.time, track.players + track.others, CAMERA_NOISE)

    def take_ball(self, ball: Ball) -> None:
        self._heard(0.0)
        if ball.players:
            self._see(ball.time, ball.players, FEED_NOISE)

    def take_play(self, play: Play) -> None:
        """A hit passes the turn, and is a rough sighting of a hitter whom nothing else tracks."""
        self._heard(0.0)
        if play.stage != "hit" or play.revised or self.now - play.time > LATE_HIT:
            return
        self._hit = play
        hitter = self.players[play.side]
        if not (play.misplaced or hitter.tracked(play.time)):
            hitter.place(play.time, play.x, play.y, HIT_NOISE)
        if play.strike == 1:
            self.server = play.side
        self._struck(play.side, play.time)

    def take_stroke(self, stroke: Stroke) -> None:
        """With no feed, strokes seen on video say whose turn it is."""
        time = stroke.contact_time
        if stroke.side and not self.contact and max(self._last_hit, self.now - LATE_HIT) < time:
            if stroke.kind == "serve":
                self.server = stroke.side
            self._struck(stroke.side, min(time, self.now))

    def expect(self, news: Forecast | Flight) -> bool:
        """Take a foretold contact. False if it has passed, or better is known already."""
        spot, shot, known = news.contact, (news.point, news.strike), self.contact
        if (
            not (spot and zone_of(spot))
            or not self.now < news.time + spot.eta < self.now + 2 * RALLY_TIMEOUT
        ):
            return False
        if news.time < self._foretold:
            return False
        rival = known and known.shot == shot and known.origin is not type(news)
        if known and rival and known.sigma < spot.sigma_y:
            return False
        time = news.time + spot.eta
        if known and known.side != news.side:
            self._struck(known.side, news.time)
        goal = self._send_after(news, spot)
        slowness = RETIMED_SHARE * copysign(
            min(spot.sigma_eta / max(spot.sigma_x, 0.01), 0.2), spot.x
        )
        lasting = FOLLOW_THROUGH + min(spot.sigma_eta, 0.5)
        if isinstance(news, Forecast) and news.stage == "hit" and self.now - news.time < PUNCTUAL:
            lasting += LOB
        self.contact = Contact(
            time, lasting, news.side, spot.sigma_y, shot, type(news), (time, goal.x, slowness)
        )
        self._retime()
        self.turn, self._foretold = news.side, news.time
        self.landing = (news.landing and zone_of(news.landing)) or self.reply
        self._heard(time - self.now)
        return True

    def _send_after(self, news: Forecast | Flight, spot: Spot) -> Goal:
        """Most doubt about a contact lies along the ball's line, where the player's track helps."""
        player, hit = self.players[news.side], self._hit
        start, slope, favour = news.time, 0.0, 0.0
        if hit and (hit.point, hit.strike) == (news.point, news.strike) and spot.x * hit.x < 0:
            start, slope = hit.time + REACTION, clamp((spot.y - hit.y) / (spot.x - hit.x), -1, 1)
            if hit.receiver and hit.receiver.hand:
                favour = copysign(FAVOUR, hit.x if hit.receiver.hand == "right" else -hit.x)
        off_line = max(spot.sigma_y**2 - (slope * spot.sigma_x) ** 2, OFF_LINE * spot.sigma_y**2)
        goal = Goal(
            spot.x + copysign(IN_FRONT, spot.x),
            spot.y,
            hypot(SIGMA_SCALES[0] * spot.sigma_x, STANCE_NOISE),
            hypot(SIGMA_SCALES[1] * sqrt(off_line), STANCE_NOISE),
            slope,
            REACH,
            favour,
        )
        player.chase(goal, start, news.time + spot.eta, self.now)
        return goal

    def expect_reply(self, forecast: Forecast) -> None:
        """An unseen hitter is taken to wait where the heat map says that the reply will go."""
        hitter = opposite(forecast.side)
        self.reply = spread_of(forecast.heatmap, hitter)
        if forecast.landing is None:
            self.landing = self.reply
        player = self.players[hitter]
        if self.reply and (errand := player.errand):
            player.errand = errand._replace(target=(errand.target[0], self.reply.y, 1.2))

    def end_rally(self) -> None:
        self._rest()
        self._heard(SETTLING)

    def _heard(self, lasting: float) -> None:
        self._fresh_until = max(self._fresh_until, self.now + lasting + self.settings.stale_after)

    def _see(
        self, time: float, people: Sequence[Person | Position], noise: tuple[float, float]
    ) -> None:
        ends: dict[Side, list[tuple[float, float]]] = {"near": [], "far": []}
        for person in people:
            ends[person.side].append((person.x, person.y))
        for side, here in ends.items():
            if not here:
                continue
            player = self.players[side]
            if len(here) > 1:
                if player.tracked(time):
                    here.sort(key=partial(dist, player.at(time)[:2]))
                self._company[side] = time, here[1:]
            player.see(time, *here[0], noise)
            if player.speed_across > RUNNING:
                self._last_run = time
        self._retime()

    def _struck(self, side: Side, time: float) -> None:
        """The hitter recovers towards the middle, and the turn passes."""
        player = self.players[side]
        if self.contact and self.contact.side == side:
            self.contact, self.landing = None, self.reply
        self.turn, self._last_hit = opposite(side), time
        player.relax()
        if not player.tracked(time) and (player.errand or player.time > time - RALLY_TIMEOUT):
            x, y = player.place_at(time)
            depth = BASE if abs(x) > 8 else abs(x)
            home = Goal(copysign(depth, x), clamp(0.2 * y, -1, 1), 1.5, 1.2)
            player.assume(home, time, time + EXCHANGE)

    def _rest(self) -> None:
        self.contact = self.turn = self.landing = self.reply = None
        for side, player in self.players.items():
            player.relax()
            player.errand = None
            if self.now - player.seen > self.settings.lost_after:
                self.players[side] = Player(-BASE if side == "near" else BASE)
