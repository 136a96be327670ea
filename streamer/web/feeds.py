"""Messages as JSON: pushed over a WebSocket, polled as state, and described by schemas."""

import asyncio
import logging
from contextlib import suppress
from typing import Any

import msgspec
from aiohttp import WSMsgType, web

from streamer import court
from streamer.messages.graphics import ELEMENTS
from streamer.messages.table import STREAMS, topics
from streamer.web.access import Level
from streamer.web.board import ON_AIR, WATCHED, Client
from streamer.web.commands import CORNERS
from streamer.web.routing import Desk, Route, json_response, one_of

MAX_CLIENTS = 100
BATCH_PERIOD = 0.04
# An idle batch feed sends an empty array this often, so that a page notices a dead link.
KEEP_ALIVE = 1.0

log = logging.getLogger(__name__)


def _wanted(desk: Desk, request: web.Request) -> frozenset[str]:
    names = [name.strip() for name in request.query.get("topics", "").split(",") if name.strip()]
    wanted = frozenset(one_of(name, WATCHED, "topic") for name in names or topics("output"))
    if not wanted <= set(ON_AIR):
        desk.guard.require(request, Level.READ)
    return wanted


def _hello(desk: Desk) -> bytes:
    """What a page needs before it can draw."""
    hello = {
        "topic": "hello",
        "time": desk.port.now(),
        "court": desk.config.court,
        "lines": court.LINES,
        "landmarks": court.LANDMARKS,
        "corners": CORNERS,
        "post": (court.POST_Y, court.POST_HEIGHT),
        "elements": ELEMENTS,
        "heads": [{"name": head.name, "simulated": head.simulated} for head in desk.config.heads],
    }
    return msgspec.json.encode(hello)


async def websocket(desk: Desk, request: web.Request) -> web.StreamResponse:
    wanted = _wanted(desk, request)
    if len(desk.board.clients) >= MAX_CLIENTS:
        raise web.HTTPServiceUnavailable(text=f"{MAX_CLIENTS} clients are connected already")
    socket = web.WebSocketResponse(heartbeat=20, compress=False, max_msg_size=1024, timeout=1)
    with desk.board.client(wanted) as client:
        await socket.prepare(request)
        pump = _pump_batches if request.query.get("batch") == "1" else _pump
        jobs = [pump(socket, client, _hello(desk)), _listen(socket), client.overflowed.wait()]
        tasks = [asyncio.ensure_future(job) for job in jobs]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
    if client.overflowed.is_set() and request.transport:
        # A closing frame would wait behind everything that the client has not read.
        log.warning("dropped the WebSocket client %s, which had stopped reading", request.remote)
        request.transport.abort()
    return socket


async def _listen(socket: web.WebSocketResponse) -> None:
    """Reading answers pings and notices the end. Nothing that a client sends is acted on."""
    async for _ in socket:
        pass


async def _pump(socket: web.WebSocketResponse, client: Client, hello: bytes) -> None:
    await socket.send_frame(hello, WSMsgType.TEXT)
    while True:
        for text in await client.take():
            await socket.send_frame(text, WSMsgType.TEXT)


async def _pump_batches(socket: web.WebSocketResponse, client: Client, hello: bytes) -> None:
    texts = [hello]
    while True:
        await socket.send_frame(b"[%b]" % b",".join(texts), WSMsgType.TEXT)
        # Waking on a shared beat serves every page in one go.
        await asyncio.sleep(-asyncio.get_running_loop().time() % BATCH_PERIOD)
        texts = []
        with suppress(TimeoutError):
            async with asyncio.timeout(KEEP_ALIVE):
                texts = await client.take()


async def state(desk: Desk, request: web.Request) -> web.Response:
    return json_response([msgspec.Raw(text) for text in desk.board.state(_wanted(desk, request))])


def schema_of(topic: str) -> dict[str, Any]:
    """The JSON Schema of a message as `to_json` writes it."""
    kind = STREAMS[topic]
    fields = [(field.name, field.type) for field in msgspec.structs.fields(kind)]
    shown = msgspec.defstruct(
        kind.__name__,
        [field for field in fields if field[0] != "parts"],
        namespace={"__doc__": kind.__doc__},
    )
    _, components = msgspec.json.schema_components([shown], ref_template="#/$defs/{name}")
    schema = components.pop(kind.__name__)
    schema["properties"] |= {"topic": {"const": topic}, "age": {"type": "number"}}
    schema["required"].append("topic")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "$defs": components,
    }


async def schemas(_: Desk, request: web.Request) -> web.Response:
    if "topic" in request.match_info:
        return json_response(schema_of(one_of(request.match_info["topic"], WATCHED, "topic")))
    return json_response({topic: schema_of(topic) for topic in WATCHED})


ROUTES = [
    Route("GET", "/ws", Level.ON_AIR, websocket),
    Route("GET", "/api/state", Level.READ, state),
    Route("GET", "/api/schemas", Level.READ, schemas),
    Route("GET", "/api/schemas/{topic}.json", Level.READ, schemas),
]
