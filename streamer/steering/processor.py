"""The steering worker: tracks and forecasts in, wanted aims and speed steps out."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from streamer.contracts import Processor
from streamer.court import Side
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.forecast import Flight, Forecast
from streamer.messages.motion import Stroke
from streamer.messages.steering import (
    Aim,
    BestShot,
    Camera,
    HeadCalibration,
    HeadCommand,
    HeadMode,
    HeadState,
)
from streamer.messages.system import Status, Tick
from streamer.messages.tracking import Ball, Lineup, Play, RallyEnd
from streamer.messages.vision import Track
from streamer.steering.director import still
from streamer.steering.guide import Guide
from streamer.steering.head import Head
from streamer.steering.mixer import Mixer
from streamer.steering.players import Goal, Player
from streamer.steering.settings import HeadSettings, SteeringSettings
from streamer.steering.situation import Situation

# Seconds between ticks while no real head has anything to do, and with none and an empty court.
IDLE_PERIOD, DORMANT_PERIOD = 0.25, 2.0
# A tick or an input this many seconds in the past means that time has started again.
TICK_REWIND, INPUT_REWIND = 1.0, 10.0
# The most sources whose delay is shown.
MAX_SOURCES = 16
PLAY = Track, Ball, Play, Forecast, Flight, Stroke, RallyEnd


class Steering(Processor):
    inputs = (*PLAY, Lineup, HeadState, HeadCommand, HeadMode, HeadCalibration, Aim, Tick)

    def __init__(self, settings: SteeringSettings, heads: Sequence[HeadSettings]) -> None:
        self.settings = settings
        self.heads = {head.name: Head(head) for head in heads}
        if len(self.heads) < len(heads):
            raise StreamerError("two heads have the same name")
        self._guides = {name: Guide(head) for name, head in self.heads.items()}
        self._real = [head for head in self.heads.values() if head.controller]
        self._slot = 1 / settings.command_rate
        self._announced = self._dormant = False
        self._restart(Lineup(time=0.0))

    def _restart(self, lineup: Lineup) -> None:
        self.situation = Situation(self.settings, lineup)
        self._mixer = Mixer(self.settings.minimum_hold)
        self._delays: dict[tuple[str, str], float] = {}
        self._source = ""
        for head in self.heads.values():
            head.reset()

    def handle(self, message: Message) -> Iterable[Message]:
        self._dormant = False
        if type(message) in PLAY:
            return self._follow_play(message)
        match message:
            case Tick():
                return self._plan(message)
            case HeadState():
                head = self._head(message.head)
                return head.report(message, max(self.situation.now, message.time))
            case HeadCommand():
                return self._obey(message)
            case Aim():
                return self._guides[self._head(message.head).name].take(message, self.situation.now)
            case Lineup():
                self.situation.lineup = message
            case HeadMode() if message.head in self.heads:
                self.heads[message.head].restore(message)
            case HeadCalibration() if message.head in self.heads:
                head = self.heads[message.head]
                if message.simulated == head.settings.simulated:
                    head.calibrate(message)
        return ()

    def _head(self, name: str) -> Head:
        if name not in self.heads:
            raise StreamerError(f"there is no head {name!r}; the heads are {', '.join(self.heads)}")
        return self.heads[name]

    def _follow_play(self, message: Message) -> Iterator[Message]:
        if message.time < self.situation.now - INPUT_REWIND:
            if not _is_live(message):
                return
            self._restart(self.situation.lineup)
        situation, self._source = self.situation, message.source
        situation.advance(max(situation.now, message.time))
        match message:
            case Track():
                situation.take_track(message)
                yield from self._aim(message)
            case Ball():
                situation.take_ball(message)
                if message.players:
                    yield from self._aim(message)
            case Forecast() | Flight():
                if situation.expect(message):
                    yield from self._aim(message, message.side)
                    if isinstance(message, Forecast):
                        situation.expect_reply(message)
            case Play():
                situation.take_play(message)
            case Stroke():
                situation.take_stroke(message)
            case RallyEnd():
                situation.end_rally()
        key, delay = (message.stream.topic, message.source), situation.now - message.time
        if key in self._delays or len(self._delays) < MAX_SOURCES:
            self._delays[key] = 0.9 * self._delays.get(key, delay) + 0.1 * delay

    def _aim(self, cause: Message, side: Side | None = None) -> Iterator[Camera]:
        """The new aim of each head that the news bears on; `side` if it concerns one end."""
        for head in self.heads.values():
            if shot := head.frame(self.situation, side):
                yield head.aim(cause, shot)

    def _plan(self, tick: Tick) -> Iterator[Message]:
        if tick.time < self.situation.now - TICK_REWIND:
            for head in self._real:
                yield from head.halt(tick, tick.time)
            self._restart(self.situation.lineup)
        self.situation.advance(tick.time)
        cause = replace(tick, source=self._source or tick.source)
        for head in self.heads.values():
            yield from head.plan(cause, self.situation, self._slot)
        if best := self._mixer.cut(self.heads.values(), self.situation):
            yield BestShot(time=tick.time, source=cause.source, head=best.name)
        self._dormant = self.situation.empty
        if not self._announced:
            self._announced = True
            for head in self.heads.values():
                yield replace(head.mode, time=tick.time, source=cause.source)

    def _obey(self, command: HeadCommand) -> Iterator[Message]:
        heads = self.heads.values() if command.head is None else [self._head(command.head)]
        for head in heads:
            yield from head.obey(command, max(self.situation.now, command.time))

    def tick_period(self) -> float:
        if not self._real:
            return DORMANT_PERIOD if self._dormant else IDLE_PERIOD
        now, stale = self.situation.now, self.situation.stale
        working = any(head.busy(now) or not (stale or head.held) for head in self._real)
        return self._slot if working else IDLE_PERIOD

    def warm_up(self) -> None:
        player = Player(0.0)
        for time in 0.0, 0.1:
            player.see(time, 0.0, 0.0, (1.0, 1.0))
        player.chase(Goal(0.0, 0.0, 0.1, 0.1), 0.0, 1.0, 0.1)
        player.at(0.2)
        for head in self._real:
            if controller := head.controller:
                state = HeadState(time=0.0, head=head.name, pan=0.0, tilt=0.0, zoom=1.0)
                controller.report(state, 0.0)
                controller.point(0.0, self._slot, still(0.0, 0.0), 10.0, lively=False, on_air=False)
            head.reset()

    def status(self) -> Status:
        facts: dict[str, float | str] = {
            f"{topic} {source} delay".replace("  ", " "): round(delay, 3)
            for (topic, source), delay in self._delays.items()
        }
        problems = []
        for name, head in self.heads.items():
            facts[f"{name} delay"] = head.dynamics.delay
            if problem := self._problem(head):
                problems.append(f"head {name} {problem}")
        return Status("; ".join(problems) or None, facts)

    def _problem(self, head: Head) -> str | None:
        mode, lineup = head.mode, self.situation.lineup
        if head.director is None:
            return "has no position: run `streamer calibrate`, or aim it from the console"
        if mode.taken_over:
            return "was moved by someone else, and is held until released"
        named = lineup.near and lineup.far and head.camera
        if mode.role == "follow" and named and not head.held and head.director.side is None:
            return f"follows {mode.subject!r}, who is not one player of the line-up"
        return None


def _is_live(message: Message) -> bool:
    """False for what may come long after its time, such as a correction or a call of the score."""
    if isinstance(message, Ball):
        return not message.correction
    return isinstance(message, Track | Forecast)
