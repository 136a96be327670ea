"""The state of play, fused from tracks, the feed and forecasts. All heads share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import copysign, dist, hypot, inf, sqrt

from streamer.court import HALF_LENGTH, SIDES, Side, opposite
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
REACH, IN_FRONT, STANCE_NOISE = 0.8, 0.3, 0.22
# Seconds from one contact to the next, and after which a rally with no news is over.
EXCHANGE, RALLY_TIMEOUT = 1.3, 2.5
# Seconds after a contact for which the shot stays on the hitter.
FOLLOW_THROUGH = 0.15
# The most seconds by which a player's track may move a forecast contact.
RETIMING = 0.6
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
        # The shot in the air, and where it was hit.
        self._origin = ("", 0), 0.0, 0.0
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

    def advance(self, now: float) -> None:
        self.now = now
        if self.contact:
            self._retime(self.contact)
        if self.contact and now > self.contact.ends:
            self._struck(self.contact.side, self.contact.time)
        if self.turn and not self.contact and now > self._last_hit + RALLY_TIMEOUT:
            self._rest()

    def _retime(self, contact: Contact) -> None:
        """A player who has come forward meets the ball sooner than the forecast says."""
        player = self.players[contact.side]
        if (goal := player.goal) and player.tracked(self.now):
            deeper = player.at(contact.time)[0] - goal.x
            contact.time = goal.time + clamp(deeper * goal.slowness, -RETIMING, RETIMING)

    def knows(self, side: Side) -> bool:
        player = self.players[side]
        return player.goal is not None or self.now - player.seen < self.settings.lost_after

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
        self._origin = (play.point, play.strike), play.x, play.y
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
        goal = self._stance(time, spot, shot)
        if known and known.side != news.side:
            self._struck(known.side, news.time)
        self.players[news.side].head_for(goal, news.time)
        lasting = FOLLOW_THROUGH + min(spot.sigma_eta, 0.5)
        self.contact = Contact(time, lasting, news.side, spot.sigma_y, shot, type(news))
        self.turn, self._foretold = news.side, news.time
        self.landing = (news.landing and zone_of(news.landing)) or self.reply
        self._heard(time - self.now)
        return True

    def _stance(self, time: float, spot: Spot, shot: tuple[str, int]) -> Goal:
        """Most doubt about a contact lies along the ball's line, where the player's track helps."""
        struck, x, y = self._origin
        slope = 0.0
        if struck == shot and spot.x * x < 0:
            slope = clamp((spot.y - y) / (spot.x - x), -1, 1)
        off_line = max(spot.sigma_y**2 - (slope * spot.sigma_x) ** 2, spot.sigma_y**2 / 3)
        return Goal(
            time,
            spot.x + copysign(IN_FRONT, spot.x),
            spot.y,
            hypot(spot.sigma_x, STANCE_NOISE),
            hypot(sqrt(off_line), STANCE_NOISE),
            slope,
            copysign(min(spot.sigma_eta / max(spot.sigma_x, 0.01), 0.2), spot.x),
            REACH,
        )

    def expect_reply(self, forecast: Forecast) -> None:
        """The hitter waits for the reply, leaning to where the heat map says that it will go."""
        hitter = opposite(forecast.side)
        self.reply = spread_of(forecast.heatmap, hitter)
        if forecast.landing is None:
            self.landing = self.reply
        if self.reply and (goal := self.players[hitter].goal):
            time = forecast.time + forecast.contact.eta + 0.2
            self.players[hitter].head_for(goal._replace(time=time, y=self.reply.y), forecast.time)

    def end_rally(self) -> None:
        self._rest()
        self._heard(SETTLING)

    def _heard(self, lasting: float) -> None:
        self._fresh_until = max(self._fresh_until, self.now + lasting + self.settings.stale_after)

    def _see(
        self, time: float, people: Sequence[Person | Position], noise: tuple[float, float]
    ) -> None:
        for side in SIDES:
            here = [(person.x, person.y) for person in people if person.side == side]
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

    def _struck(self, side: Side, time: float) -> None:
        """The hitter recovers towards the middle, and the turn passes."""
        player = self.players[side]
        if self.contact and self.contact.side == side:
            self.contact, self.landing = None, self.reply
        self.turn, self._last_hit = opposite(side), time
        if player.goal or player.time > time - RALLY_TIMEOUT:
            x, y, _ = player.at(time)
            depth = BASE if abs(x) > 8 else abs(x)
            home = Goal(time + EXCHANGE, copysign(depth, x), clamp(0.2 * y, -1, 1), 1.5, 1.2)
            player.head_for(home, time)

    def _rest(self) -> None:
        self.contact = self.turn = self.landing = self.reply = None
        for side, player in self.players.items():
            player.head_for(None, self.now)
            if self.now - player.seen > self.settings.lost_after:
                self.players[side] = Player(-BASE if side == "near" else BASE)
