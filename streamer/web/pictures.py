"""The console's pictures. Each is made only when asked for, and once for all pages."""

import asyncio
import time
from collections.abc import Callable
from types import ModuleType

from aiohttp import web

from streamer.messages.graphics import Truth
from streamer.messages.steering import HeadView
from streamer.messages.vision import Preview
from streamer.web.access import Level
from streamer.web.routing import Desk, Route, one_of

# A picture this young is served again.
REUSE = 0.09
MAX_PICTURES = 64


class Pictures:
    def __init__(self) -> None:
        self._made: dict[tuple[str, str], tuple[float, asyncio.Future[bytes]]] = {}

    @property
    def routes(self) -> list[Route]:
        return [
            Route("GET", "/pictures/{kind:camera|mask}/{name}", Level.READ, self._camera),
            Route("GET", "/pictures/{kind:head}/{name}", Level.READ, self._head),
        ]

    async def _camera(self, desk: Desk, request: web.Request) -> web.Response:
        previews = desk.board.all(Preview)
        preview = previews[one_of(request.match_info["name"], list(previews), "camera")]
        masked = request.match_info["kind"] == "mask"
        return await self._serve(request, lambda jpeg: jpeg.of_preview(preview, masked))

    async def _head(self, desk: Desk, request: web.Request) -> web.Response:
        views, truth = desk.board.all(HeadView), desk.board.newest(Truth)
        view = views[one_of(request.match_info["name"], list(views), "head")]
        if truth is None:
            raise web.HTTPNotFound(text="a head has a picture only in the simulated match")
        return await self._serve(request, lambda jpeg: jpeg.of_simulated_head(view, truth))

    async def _serve(self, request: web.Request, make: Callable[..., bytes]) -> web.Response:
        key, now = (request.match_info["kind"], request.match_info["name"]), time.monotonic()
        started, picture = self._made.get(key, (0.0, None))
        if picture is None or (picture.done() and now - started > REUSE):
            if len(self._made) >= MAX_PICTURES:
                self._made.clear()
            # In a thread, so that a STOP never waits behind a picture.
            picture = asyncio.ensure_future(asyncio.to_thread(lambda: make(_jpeg())))
            self._made[key] = now, picture
        return web.Response(body=await asyncio.shield(picture), content_type="image/jpeg")


def _jpeg() -> ModuleType:
    """OpenCV is loaded only once somebody opens the console."""
    from streamer.web import jpeg

    return jpeg
