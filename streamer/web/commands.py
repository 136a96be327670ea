"""The HTTP calls that change something. Each one only publishes control messages."""

from typing import Annotated, Any, Literal

import msgspec
from aiohttp import web
from msgspec import Meta
from msgspec.structs import asdict, replace

from streamer import court
from streamer.messages.base import Message, Name, Share
from streamer.messages.graphics import ELEMENTS, Graphics
from streamer.messages.motion import ServeLabel
from streamer.messages.steering import Aim, HeadCommand, HeadMode, Role
from streamer.messages.system import RecordCommand, ReplayCommand
from streamer.messages.tracking import Lineup, Player
from streamer.messages.vision import Calibration
from streamer.web.access import Level
from streamer.web.routing import Desk, Route, json_response, one_of, parameters, refusal

SOURCE = "console"
Nudge = Annotated[float, Meta(ge=-45, le=45)]


class _HeadChange(msgspec.Struct, forbid_unknown_fields=True):
    role: Role | None = None
    subject: Name | None = None
    tightness: Share | None = None
    hold: bool | None = None
    tally: bool | None = None
    stop: bool | None = None
    pan: Nudge = 0.0
    tilt: Nudge = 0.0
    zoom_by: Annotated[float, Meta(ge=0.01, le=100)] | None = None


class _LineupChange(msgspec.Struct, forbid_unknown_fields=True):
    near: Name | None = None
    far: Name | None = None
    near_hand: Literal["right", "left", ""] | None = None
    far_hand: Literal["right", "left", ""] | None = None
    match: Name | None = None


def _send(desk: Desk, *messages: Message) -> web.Response:
    for message in messages:
        stamped = replace(message, time=desk.port.now(), source=SOURCE)
        desk.port.publish(stamped)
        if isinstance(stamped, Graphics | Lineup):
            # The next press builds on this one, even before the bus has brought it back.
            desk.live.add(stamped)
            desk.board.add(stamped)
    return json_response({"ok": True})


async def _message(request: web.Request, kind: type[Message], **fixed: str) -> Any:
    """A control message whose fields are the call's parameters."""
    given = await parameters(request, dict[str, Any])
    allowed = [name for name in kind.__struct_fields__ if name not in ("time", "source", *fixed)]
    try:
        if not given or not set(given) <= set(allowed):
            raise ValueError(f"this call takes {', '.join(allowed)}")
        return msgspec.convert(given | fixed | {"time": 0.0}, kind, strict=False)
    except (ValueError, msgspec.ValidationError) as error:
        raise refusal(error) from error


def head_names(desk: Desk) -> list[str]:
    return [head.name for head in desk.config.heads] or sorted(desk.board.all(HeadMode))


def _head(desk: Desk, request: web.Request) -> str:
    return one_of(request.match_info["head"], head_names(desk), "head")


async def stop(desk: Desk, _: web.Request) -> web.Response:
    """Reads no parameter and no state, so that nothing can make it fail."""
    return _send(desk, HeadCommand(time=0.0, stop=True))


async def resume(desk: Desk, _: web.Request) -> web.Response:
    return _send(desk, HeadCommand(time=0.0, stop=False))


async def change_head(desk: Desk, request: web.Request) -> web.Response:
    head, change = _head(desk, request), await parameters(request, _HeadChange)
    if change == _HeadChange():
        raise web.HTTPBadRequest(text=f"give one of {', '.join(change.__struct_fields__)}")
    if change.role == "end" and change.subject not in (None, *court.SIDES):
        raise web.HTTPBadRequest(text="the subject of the role `end` is near or far")
    fields = asdict(change)
    nudge = fields.pop("pan"), fields.pop("tilt")
    command = HeadCommand(time=0.0, head=head, nudge=nudge if any(nudge) else None, **fields)
    return _send(desk, command)


async def tally(desk: Desk, request: web.Request) -> web.Response:
    """Puts one head on air, or none, and takes the others off."""
    live = _head(desk, request) if request.match_info else None
    names = sorted(head_names(desk), key=lambda name: name != live)
    return _send(desk, *(HeadCommand(time=0.0, head=name, tally=name == live) for name in names))


async def aim(desk: Desk, request: web.Request) -> web.Response:
    return _send(desk, await _message(request, Aim, head=_head(desk, request)))


async def graphics(desk: Desk, request: web.Request) -> web.Response:
    element = request.match_info.get("element")
    named = {one_of(element, ELEMENTS, "element")} if element else {"all"}
    before = desk.live.newest(Graphics)
    hidden = set(before.hidden if before else ())
    hidden = hidden | named if request.match_info["way"] == "out" else hidden - named
    return _send(desk, Graphics(time=0.0, hidden=sorted(hidden)))


def _lineup(desk: Desk) -> Lineup:
    return replace(desk.live.newest(Lineup) or Lineup(time=0.0), derived=False)


async def change_lineup(desk: Desk, request: web.Request) -> web.Response:
    change, lineup = await parameters(request, _LineupChange), _lineup(desk)
    playing = {player.name: player.hand for player in (lineup.near, lineup.far) if player}
    players = []
    for player, name, hand in (
        (lineup.near, change.near, change.near_hand),
        (lineup.far, change.far, change.far_hand),
    ):
        name = (player.name if player else "") if name is None else name.strip()
        if hand and not name:
            raise web.HTTPBadRequest(text="name the player before choosing their hand")
        known = playing.get(name) if hand is None else hand or None
        players.append(Player(name=name, hand=known) if name else None)
    near, far = players
    if near and far and near.name == far.name:
        raise web.HTTPBadRequest(text="one player cannot be at both ends")
    if (match := change.match) is None:
        stay = playing.keys() <= {player.name for player in players if player}
        match = lineup.match if stay else ""
    return _send(desk, replace(lineup, near=near, far=far, match=match))


async def swap(desk: Desk, _: web.Request) -> web.Response:
    lineup = _lineup(desk)
    return _send(desk, replace(lineup, near=lineup.far, far=lineup.near))


async def record(desk: Desk, request: web.Request) -> web.Response:
    return _send(desk, RecordCommand(time=0.0, on=request.match_info["way"] == "start"))


async def label_serve(desk: Desk, request: web.Request) -> web.Response:
    label = await _message(request, ServeLabel)
    if (label.x is None) != (label.y is None):
        raise web.HTTPBadRequest(text="a landing needs both x and y")
    return _send(desk, label)


async def replay(desk: Desk, request: web.Request) -> web.Response:
    return _send(desk, await _message(request, ReplayCommand))


async def calibrate(desk: Desk, request: web.Request) -> web.Response:
    calibration = await _message(request, Calibration, camera=request.match_info["camera"])
    corners = [calibration.landmarks.get(name) for name in CORNERS]
    if all(corners) and not _is_clockwise([complex(*corner) for corner in corners]):
        raise web.HTTPBadRequest(text=f"the corners must go clockwise: {', '.join(CORNERS)}")
    return _send(desk, calibration)


def _is_clockwise(corners: list[complex]) -> bool:
    edges = [corner - corners[index - 1] for index, corner in enumerate(corners)]
    return all((edges[index - 1].conjugate() * edge).imag > 0 for index, edge in enumerate(edges))


CORNERS = [name for at in court.CORNERS for name, spot in court.LANDMARKS.items() if spot == at]
ROUTES = [
    Route("POST", f"/api/{path}", Level.OPERATE, handler)
    for path, handler in {
        "stop": stop,
        "resume": resume,
        "heads/{head}": change_head,
        "heads/{head}/aim": aim,
        "tally": tally,
        "tally/{head}": tally,
        "graphics/{way:in|out}": graphics,
        "graphics/{way:in|out}/{element}": graphics,
        "lineup": change_lineup,
        "lineup/swap": swap,
        "record/{way:start|stop}": record,
        "serve": label_serve,
        "replay": replay,
        "calibration/{camera}": calibrate,
    }.items()
]
