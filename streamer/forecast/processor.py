"""Forecasts the reply to every shot, and remembers it once it is played."""

import math
from collections.abc import Iterator

from msgspec.structs import replace

from streamer.contracts import Processor
from streamer.court import Side, opposite, side_of
from streamer.forecast.memories import write_semantic
from streamer.forecast.model import Model
from streamer.forecast.player import PlayerMemory, recall_limit
from streamer.forecast.point import Point
from streamer.forecast.prediction import predict
from streamer.forecast.settings import ForecastSettings
from streamer.forecast.shots import Key, Progress, Shot
from streamer.inference import SHIPPED
from streamer.messages.base import Message
from streamer.messages.forecast import Forecast, Tendencies
from streamer.messages.memory import ASK_AGAIN, Memories, Recall, Remember
from streamer.messages.tracking import Lineup, Play, Player, RallyEnd, Score

# Players held at once. Any other is recalled from the store.
MAX_PLAYERS = 8
# Points that still take late events and corrections.
_LATE_POINTS = 8


class Forecaster(Processor):
    """A shot goes to the store when its result is known, and into the memories after its point."""

    inputs = (Play, RallyEnd, Lineup, Memories)

    def __init__(self, settings: ForecastSettings) -> None:
        self._settings = settings
        self._model = Model(settings.model or SHIPPED / "forecast.onnx", settings.providers)
        self.models = {"forecast": self._model.path}
        self._reset()

    def handle(self, message: Message) -> Iterator[Message]:
        match message:
            case Play():
                yield from self._take_play(message)
            case RallyEnd():
                yield from self._take_end(message)
            case Lineup(doubles=False):
                yield from self._take_lineup(message)
            case Memories(kind="shot") if message.player in self._players:
                yield from self._take_memories(message)

    def warm_up(self) -> None:
        rally = (
            Play(
                time=0, match="", point="", strike=strike, stage="hit", x=x, y=0, z=1,
                side=side_of(x), hitter=None, receiver=None, score=None,
            )
            for strike, x in ((1, -12), (2, 12))
        )  # fmt: skip
        for message in (*rally, RallyEnd(time=0, match="", point="", strikes=2, ending="error")):
            list(self.handle(message))
        self._reset()

    def _reset(self) -> None:
        self._players: dict[str, PlayerMemory] = {}
        self._asked: dict[str, float] = {}
        self._point: Point | None = None
        self._start_match("")

    def _start_match(self, match: str) -> None:
        self._match, self._slots = match, self._model.new_slots()
        # Nobody knows who stands at a nameless end, so its memory lasts only for the match.
        self._ends = {side: PlayerMemory("", self._model) for side in ("near", "far")}
        # When a stored match is played again, what was stored from this time on is its future.
        self._horizon = math.inf
        # The score at which we came in, while that point lasts.
        self._joined_at: Progress | None = None
        self._recent: dict[tuple[str, str], Point] = {}
        self._unlearnt: dict[Key, Shot] = {}

    def _take_play(self, play: Play) -> Iterator[Message]:
        point = self._recent.get((play.match, play.point))
        if not point or point.is_served_again(play):
            if play.revised:
                return
            yield from self._learn(play)
            if point and (fault := point.fault()) and fault.player:
                yield Remember(time=play.time, source=play.source, entry=fault.to_entry())
            point = self._start_point(play)
        pair = [player for player in (play.hitter, play.receiver) if player and player.name]
        yield from self._recall(play, *(player.name for player in pair))
        if not all(player.hand for player in pair):
            play = replace(
                play, hitter=self._handed(play.hitter), receiver=self._handed(play.receiver)
            )
        reply = point.add(play)
        if not play.revised:
            yield self._forecast(play, reply)
        yield from self._remember(play, point)

    def _start_point(self, play: Play) -> Point:
        key, last = (play.match, play.point), self._point
        seen = [player.unsee(*key) for player in self._players.values()]
        # A second serve may have its fault's id. Any other point seen before is a replay.
        replayed = any(seen) and not (last and last.point == play.point)
        self._joined_at = None
        if not last or play.match != self._match or replayed:
            self._start_match(play.match)
            self._joined_at = _progress(play.score) if play.score else None
        self._point = self._recent[key] = Point(*key)
        if len(self._recent) > _LATE_POINTS:
            del self._recent[next(iter(self._recent))]
        self._find_horizon()
        return self._point

    def _handed(self, player: Player | None) -> Player | None:
        if not player or player.hand or not player.name:
            return player
        return replace(player, hand=self._players[player.name].hand())

    def _forecast(self, play: Play, reply: Shot) -> Forecast:
        side = opposite(play.side)
        player, opponent = self._memory(reply.player, side), self._memory(reply.opponent, play.side)
        prediction = predict(reply, player, opponent, self._slots)
        return Forecast(
            time=play.time,
            source=play.source,
            match=play.match,
            point=play.point,
            strike=play.strike,
            stage=play.stage,
            player=reply.player or side,
            side=side,
            contact=prediction.contact,
            landing=None if play.stage == "bounce" else prediction.landing,
            outcome=prediction.outcome,
            heatmap=prediction.heatmap,
        )

    def _take_end(self, end: RallyEnd) -> Iterator[Message]:
        if point := self._recent.get((end.match, end.point)):
            point.end(end)
            yield from self._remember(end, point)
            if point is self._point:
                yield from self._learn(end)

    def _take_lineup(self, lineup: Lineup) -> Iterator[Message]:
        yield from self._recall(lineup, *(p.name for p in (lineup.near, lineup.far) if p))

    def _take_memories(self, memories: Memories) -> Iterator[Recall]:
        name = memories.player
        if self._asked.pop(name, None) is None and name not in list(self._players)[-2:]:
            # They now play on another court, whose every point would make us load their log again.
            del self._players[name]
            yield Recall(time=memories.time, player=name, kind="shot", limit=0)
            return
        player = self._players[name]
        player.load(memories.entries, memories.withdrawn)
        self._find_horizon()
        # Between points there is time for this, and at the next hit there is not.
        player.prepare(self._match, self._horizon)

    def _find_horizon(self) -> None:
        if self._point and self._horizon == math.inf:
            now = self._match, self._point.point, self._joined_at
            times = (player.stored_since(*now) for player in self._players.values())
            self._horizon = min(times, default=math.inf)

    def _recall(self, cause: Message, *names: str) -> Iterator[Recall]:
        for name in filter(None, names):
            known = self._players.pop(name, None)
            self._players[name] = known or PlayerMemory(
                name, self._model, self._settings.known_habits
            )
            if not known or abs(cause.time - self._asked.get(name, cause.time)) > ASK_AGAIN:
                self._asked[name] = cause.time
                limit = recall_limit(self._model)
                yield Recall(
                    time=cause.time, source=cause.source, player=name, kind="shot", limit=limit
                )
        while len(self._players) > MAX_PLAYERS:
            del self._players[next(iter(self._players))]

    def _memory(self, name: str, side: Side) -> PlayerMemory:
        memory = self._players.get(name) or self._ends[side]
        memory.prepare(self._match, self._horizon)
        return memory

    def _remember(self, cause: Message, point: Point) -> Iterator[Remember]:
        for shot in point.news():
            self._unlearnt[shot.key] = shot
            if shot.player:
                yield Remember(time=cause.time, source=cause.source, entry=shot.to_entry())

    def _learn(self, cause: Message) -> Iterator[Tendencies]:
        by_player: dict[tuple[str, Side], list[Shot]] = {}
        for shot in self._unlearnt.values():
            by_player.setdefault((shot.player, shot.side), []).append(shot)
        self._unlearnt = {}
        for (name, side), shots in by_player.items():
            player = self._memory(name, side)
            notes = player.learn(shots)
            if notes is not None and self._slots is not None:
                write_semantic(self._slots, notes)
            if name and any(shot.is_reply for shot in shots):
                yield _tendencies(self._memory(name, side), cause)


def _progress(score: Score) -> Progress:
    return (
        score.server_sets + score.receiver_sets,
        score.server_games + score.receiver_games,
        score.server_points + score.receiver_points,
    )


def _tendencies(player: PlayerMemory, cause: Message) -> Tendencies:
    replies, landed, across, deep, winners, errors = player.counts.tolist()
    return Tendencies(
        time=cause.time,
        source=cause.source,
        player=player.name,
        shots=replies,
        cross_court=round(across / max(landed, 1), 3),
        deep=round(deep / max(landed, 1), 3),
        winners=round(winners / max(replies, 1), 3),
        errors=round(errors / max(replies, 1), 3),
    )
