"""Turns the records of a user's feed into our messages."""

import math
from typing import Any, TypeVar, get_args

import msgspec
from msgspec.structs import replace

from streamer.court import SIDES, side_of
from streamer.messages.base import Message
from streamer.messages.tracking import Ball, Ending, Lineup, Mark, PointEnd, Score
from streamer.names import spelling
from streamer.sources.tracking.record import Record
from streamer.sources.tracking.settings import SCORE_FIELDS, FeedSettings
from streamer.sources.tracking.timing import Place

M = TypeVar("M", bound=Message)

MARKS, ENDINGS = get_args(Mark), get_args(Ending)
CALLS = {"love": 0, "15": 1, "30": 2, "40": 3, "a": 4, "ad": 4, "adv": 4, "advantage": 4}
HANDS = {"l": "left", "r": "right"}
PAIR = ("player1", "player2")
# Faster than most shots, so that a bounce with no time of its own comes before the reply.
SHOT_SPEED = 32.0


def _checked(kind: type[M], fields: dict[str, Any]) -> M:
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError as error:
        raise ValueError(str(error).replace("$.", "")) from None


class Translator:
    """Sends a lineup or score when it changes. A bad record raises, and changes nothing."""

    def __init__(self, feed: FeedSettings, source: str) -> None:
        self._hands = {spelling(name): hand for name, hand in feed.hands.items()}
        self._source = source
        self._lineup: Lineup | None = None
        self._score: Score | None = None

    def translate(self, record: Record, time: float) -> list[Message]:
        common = {"time": time, "source": self._source, "match": record.text("match")}
        of_point = common | {"point": record.text("point")}
        place, strike = record.place(), record.count("strike")
        feet = [record.place(f"{player}_") for player in PAIR]
        mark = record.choice("mark", MARKS) or ("hit" if "bounce_x" in record.values else None)
        hit = place if mark == "hit" else None
        lineup = self._read_lineup(record, common, feet, hit, in_rally=(strike or 0) > 1)
        score = self._read_score(record, of_point)
        messages: list[Message] = [
            new
            for new, old in ((lineup, self._lineup), (score, self._score))
            if new and (old is None or replace(new, time=old.time) != old)
        ]
        messages += _balls(record, of_point | {"strike": strike, "mark": mark}, place, feet)
        if ending := record.choice("ending", ENDINGS):
            fields = {"time": messages[-1].time if messages else time, "ending": ending}
            messages.append(_checked(PointEnd, of_point | fields | {"strikes": strike or None}))
        self._lineup, self._score = lineup or self._lineup, score or self._score
        return messages

    def _read_lineup(
        self,
        record: Record,
        common: dict[str, Any],
        feet: list[Place | None],
        hit: Place | None,
        in_rally: bool,
    ) -> Lineup | None:
        known = self._lineup if self._lineup and self._lineup.match == common["match"] else None
        before = [end.name if end else "" for end in (known.near, known.far)] if known else ["", ""]
        ends = [_name(record, side, before) for side in SIDES]
        # Ends change only between points, so one wrong row in a rally does not swap them.
        if not any(ends) and not (in_rally and all(before)):
            ends = _ends_by_position(record, feet, hit, before)
        # One name left out does not send its player off the court.
        if any(name and name == old for name, old in zip(ends, before, strict=True)):
            ends = [name or old for name, old in zip(ends, before, strict=True)]
        doubles = record.flag("doubles") or "/" in "".join(ends)
        if not any(ends) and not doubles:
            return None
        players = {
            side: {"name": name, "hand": self._hand(record, name)}
            for side, name in zip(SIDES, ends, strict=True)
            if name
        }
        return _checked(Lineup, common | players | {"doubles": doubles})

    def _hand(self, record: Record, name: str) -> str | None:
        for who in (*SIDES, *PAIR):
            if f"{who}_hand" in record.values and _name(record, who, [name]) == name:
                return HANDS.get(record.text(f"{who}_hand").lower()[:1])
        return self._hands.get(spelling(name)) if self._hands else None

    def _read_score(self, record: Record, of_point: dict[str, Any]) -> Score | None:
        if record.values.keys().isdisjoint(SCORE_FIELDS):
            return None
        owners = {"server": "server", "receiver": "receiver"}
        if any(field.startswith("player") for field in record.values.keys() & SCORE_FIELDS):
            server = _name(record, "server", [record.text(player) for player in PAIR])
            first, second = (server in (player[-1], record.text(player)) for player in PAIR)
            if not server or first == second:
                raise ValueError(f"server: {server!r} must be 1, 2, or a player's name")
            owners = dict(zip(owners, PAIR if first else PAIR[::-1], strict=True))
        fields = {
            f"{role}_{what}": record.count(f"{owner}_{what}") or 0
            for role, owner in owners.items()
            for what in ("games", "sets")
        }
        tiebreak = record.flag("tiebreak")
        if tiebreak is None:
            tiebreak = fields["server_games"] == fields["receiver_games"] == 6
        for role, owner in owners.items():
            call = None if tiebreak else CALLS.get(record.text(f"{owner}_points").lower())
            fields[f"{role}_points"] = (
                record.count(f"{owner}_points") or 0 if call is None else call
            )
        # A table of shots names the serve only on the serve's own row.
        last = self._score
        same_point = last and last.point and last.point == of_point["point"]
        serve = record.count("serve") or (last.serve if last and same_point else 1)
        return _checked(Score, of_point | fields | {"tiebreak": tiebreak, "serve": serve})


def _name(record: Record, field: str, known: list[str]) -> str:
    """A known name typed in another way does not bring a new player on court."""
    name = record.text(field)
    if not name or name in known:
        return name
    return next((old for old in known if spelling(old) == spelling(name)), name)


def _ends_by_position(
    record: Record, feet: list[Place | None], hit: Place | None, before: list[str]
) -> list[str]:
    """The near and the far player, from where both stand or from where the hitter struck."""
    pair = [_name(record, player, before) for player in PAIR]
    if all(pair) and feet[0] and feet[1] and feet[0][0] * feet[1][0] < 0:
        return pair if feet[0][0] < 0 else pair[::-1]
    if hit and (hitter := _name(record, "hitter", [*before, *pair])):
        others = [name for name in (pair if all(pair) else before) if name and name != hitter]
        other = others[0] if len(others) == 1 else ""
        return [hitter, other] if hit[0] < 0 else [other, hitter]
    return ["", ""]


def _balls(
    record: Record, common: dict[str, Any], place: Place | None, feet: list[Place | None]
) -> list[Message]:
    """The record's sample or event, and the bounce of a row that holds a whole shot."""
    mark, bounce = common["mark"], record.place("bounce_")
    players = [{"side": side_of(foot[0]), "x": foot[0], "y": foot[1]} for foot in feet if foot]
    common = common | {
        "in_play": record.flag("in_play"),
        "correction": bool(record.flag("correction")),
    }
    if mark and not place and not record.values.keys() & {"ending", *SCORE_FIELDS, *SIDES}:
        raise ValueError(f"a {mark} needs the ball's position")
    balls: list[Message] = []
    if place or players:
        fields = {"speed": record.speed(), "players": players}
        spot = dict(zip("xyz", place or (), strict=False))
        balls.append(_checked(Ball, common | fields | spot))
    if bounce and record.flag("bounced") is not False:
        time = record.time("bounce_time")
        if time is None:
            time = common["time"] + math.dist(bounce[:2], (place or bounce)[:2]) / SHOT_SPEED
        spot = dict(zip("xyz", bounce, strict=True))
        balls.append(_checked(Ball, common | spot | {"mark": "bounce", "time": time}))
    return balls
