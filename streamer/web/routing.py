"""What request handlers share: the service's parts, and the reading of parameters."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
from aiohttp import web

from streamer.config import Config
from streamer.contracts import Port
from streamer.web.access import Guard, Level
from streamer.web.board import Board

T = TypeVar("T")


@dataclass(frozen=True)
class Desk:
    config: Config
    port: Port
    board: Board
    # What the operator's edits build on: the same, less anything that a rehearsal has shown.
    live: Board
    guard: Guard


Handler = Callable[[Desk, web.Request], Awaitable[web.StreamResponse]]


@dataclass(frozen=True)
class Route:
    """No route is served without saying who may call it."""

    method: str
    path: str
    level: Level
    handler: Handler

    def bind(self, desk: Desk) -> web.RouteDef:
        async def guarded(request: web.Request) -> web.StreamResponse:
            desk.guard.require(request, self.level)
            return await self.handler(desk, request)

        return web.route(self.method, self.path, guarded)


def json_response(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


async def parameters(request: web.Request, kind: type[T]) -> T:
    """From the query, and from a JSON or form body: whichever a button panel can send."""
    given: dict[str, Any] = dict(request.query)
    try:
        body = (await request.read()).strip()
        if body.startswith(b"{") or (body and request.content_type == "application/json"):
            given |= msgspec.json.decode(body, type=dict[str, Any])
        elif body:
            form = await request.post()
            if not form:
                raise ValueError("the body is neither a JSON object nor a form")
            given |= dict(form)
        given.pop("token", None)
        return msgspec.convert(given, kind, strict=False)
    except (ValueError, LookupError, RecursionError, msgspec.DecodeError) as error:
        raise refusal(error) from error


def refusal(error: Exception) -> web.HTTPBadRequest:
    return web.HTTPBadRequest(text=ascii(str(error)[:400])[1:-1])


def one_of(name: str, known: Sequence[str], what: str) -> str:
    if name not in known:
        raise web.HTTPNotFound(
            text=f"there is no {what} {name[:60]!r}. Known: {', '.join(known) or 'none'}"
        )
    return name
