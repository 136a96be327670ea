import asyncio
import shutil
import time

import aiohttp
import pytest
from playwright.async_api import async_playwright, expect

from streamer.config import Config
from streamer.secrets import Secret
from streamer.steering.settings import HeadSettings
from streamer.web.server import serve
from streamer.web.settings import WebSettings


class Service:
    """The real web service on a free port, with the test in place of the bus."""

    def __init__(self):
        self.published = []
        self.url = None

    def now(self):
        return time.time()

    def publish(self, message):
        self.published.append(message)

    def subscribe(self, *types, replays=True):
        self._inboxes.append((inbox := asyncio.Queue(), types, replays))

        async def messages():
            while True:
                yield await inbox.get()
                inbox.task_done()

        return messages()

    def report(self, status):
        self.url = status.facts["url"]

    async def hear(self, *messages, replay=False):
        for inbox, types, replays in self._inboxes:
            for message in messages:
                if isinstance(message, types) and (replays or not replay):
                    inbox.put_nowait(message)
            await inbox.join()

    async def start(self, **web):
        heads = (HeadSettings(name="left"), HeadSettings(name="far end/2"))
        config = Config(court="centre", heads=heads, web=WebSettings(**{"port": 0} | web))
        self.url, self._inboxes = None, []
        self._task = asyncio.create_task(serve(config, self))
        while not self.url:
            if self._task.done():
                self._task.result()
            await asyncio.sleep(0.01)
        self.http = aiohttp.ClientSession(self.url)

    async def stop(self):
        self._task.cancel()
        await asyncio.gather(self._task, return_exceptions=True)
        await self.http.close()

    async def call(self, method, path, **options):
        async with self.http.request(method, path, **options) as response:
            read = response.json if response.content_type == "application/json" else response.read
            return response.status, await read()

    async def post(self, path, **options):
        return await self.call("POST", path, **options)

    async def get(self, path, **options):
        return await self.call("GET", path, **options)


@pytest.fixture
async def service():
    service = Service()
    await service.start()
    yield service
    await service.stop()


@pytest.fixture
async def guarded(monkeypatch):
    """The service with the tokens "operator-token" and "reading-token"."""
    monkeypatch.setenv("WEB_TOKEN", "operator-token")
    monkeypatch.setenv("WEB_READ_TOKEN", "reading-token")
    service = Service()
    await service.start(token=Secret(env="WEB_TOKEN"), read_token=Secret(env="WEB_READ_TOKEN"))
    yield service
    await service.stop()


@pytest.fixture
async def open_page():
    """Opens addresses in real Chromium. An error in a page's script fails the test."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("install Chromium to test the pages")
    expect.set_options(timeout=60_000)
    errors = []
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)

        async def open_page(address, width=1280, height=720):
            page = await browser.new_page(viewport={"width": width, "height": height})
            page.set_default_timeout(60_000)
            page.on("pageerror", lambda error: errors.append(error))
            await page.goto(address)
            return page

        yield open_page
        await browser.close()
    assert not errors
