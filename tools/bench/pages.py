"""Stands in for open console pages, so that a benchmark can measure what they cost."""

import asyncio
import multiprocessing
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.synchronize import Event

import aiohttp

from streamer.errors import StreamerError
from streamer.web.board import WATCHED

# A console asks for its camera's picture this often, at most.
PICTURE_PERIOD = 0.1


@contextmanager
def open_pages(url: str, count: int = 5) -> Iterator[None]:
    """Until the block ends, another process takes what `count` consoles at `url` would take."""
    context = multiprocessing.get_context("spawn")
    connected = context.Event()
    process = context.Process(target=_hold, args=(url, count, connected), daemon=True)
    process.start()
    try:
        if not connected.wait(30):
            raise StreamerError(f"could not open {count} pages at {url}")
        yield
        if not process.is_alive():
            raise StreamerError("the pages were disconnected during the measurement")
    finally:
        process.terminate()
        process.join()


def _hold(url: str, count: int, connected: Event) -> None:
    async def pages() -> None:
        query = {"batch": "1", "topics": ",".join(WATCHED)}
        async with aiohttp.ClientSession(url) as session:
            sockets = [await session.ws_connect("/ws", params=query) for _ in range(count)]
            connected.set()
            await asyncio.gather(*(_page(session, socket) for socket in sockets))

    asyncio.run(pages())


async def _page(session: aiohttp.ClientSession, socket: aiohttp.ClientWebSocketResponse) -> None:
    """Drawing happens on the viewer's own machine, so only the requests are imitated."""
    camera, asked = None, 0.0
    async for frame in socket:
        if '"topic":"preview"' not in frame.data:
            continue
        for message in frame.json():
            if message["topic"] != "preview":
                continue
            camera = camera or message["source"]
            if message["source"] == camera and message["time"] - asked >= PICTURE_PERIOD:
                asked = message["time"]
                async with session.get(f"/pictures/mask/{camera}") as response:
                    await response.read()
