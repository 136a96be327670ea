"""The web service: it learns everything from the bus, and acts only by publishing to it."""

import asyncio

from aiohttp import web
from aiohttp.typedefs import Handler

from streamer.config import Config
from streamer.contracts import Port
from streamer.errors import StreamerError
from streamer.messages.graphics import Graphics
from streamer.messages.system import Status
from streamer.messages.table import STREAMS
from streamer.messages.tracking import Lineup
from streamer.web import commands, documents, feeds, monitoring, table
from streamer.web.access import Guard
from streamer.web.board import WATCHED, Board
from streamer.web.pictures import Pictures
from streamer.web.routing import Desk, json_response

MAX_BODY = 16 << 10
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    # The token may be in the address.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


async def serve(config: Config, port: Port) -> None:
    settings = config.web
    desk = Desk(config, port, Board(port.now), Board(port.now), Guard(settings))
    messages = port.subscribe(*(STREAMS[topic] for topic in WATCHED))
    edited = port.subscribe(Graphics, Lineup, replays=False)
    # No access log: addresses hold tokens.
    runner = web.AppRunner(_application(desk), access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise StreamerError(
                f"the console cannot listen on {settings.host} port {settings.port} "
                f"({error.strerror}): choose another web.host or web.port"
            ) from error
        port.report(Status(facts={"url": settings.url(runner.addresses[0][1])}))
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(desk.board.follow(messages))
            tasks.create_task(desk.live.follow(edited))
    finally:
        await runner.cleanup()


def _application(desk: Desk) -> web.Application:
    app = web.Application(middlewares=[_errors_as_json], client_max_size=MAX_BODY)
    routes = commands.ROUTES + feeds.ROUTES + table.ROUTES + monitoring.ROUTES + documents.ROUTES
    app.add_routes(route.bind(desk) for route in routes + Pictures().routes)
    app.router.add_static("/static", documents.PAGES / "static")
    # The token is then the guard, so a graphics page on another site may poll with it.
    headers = HEADERS | ({"Access-Control-Allow-Origin": "*"} if desk.guard.tokens else {})

    async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(headers)

    app.on_response_prepare.append(add_headers)
    return app


@web.middleware
async def _errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        response = json_response({"ok": False, "error": error.text}, error.status)
        for name in {"Allow", "WWW-Authenticate"} & set(error.headers):
            response.headers[name] = error.headers[name]
        return response
