"""Both pages in Chromium, against the whole product."""

import asyncio
import sys
from contextlib import asynccontextmanager

import aiohttp
import pytest
from playwright.async_api import expect

from streamer.bus.ports import free_port
from streamer.messages.vision import Calibration
from streamer.storage import state
from tests.web.watching import pixels, until

# A first run compiles the kernels.
START_UP = 400


@asynccontextmanager
async def demo(port, folder):
    """Yields a function that gives the latest messages on a topic."""
    command = "-m", "streamer", "demo", "--port", str(port), "--state", str(folder)
    process = await asyncio.create_subprocess_exec(sys.executable, *command)
    try:
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http:

            async def latest(topic):
                assert process.returncode is None
                try:
                    async with http.get("/api/state", params={"topics": topic}) as response:
                        return await response.json()
                except aiohttp.ClientConnectionError:
                    return []

            await until(lambda: latest("forecast"), START_UP)
            yield latest
    finally:
        process.terminate()
        await process.wait()


async def poses(latest):
    """What the simulated heads themselves say, from the next health report."""
    [before] = await latest("health")

    async def newer():
        return [health for health in await latest("health") if health["time"] > before["time"] + 1]

    [health] = await until(newer)
    facts = [worker["facts"] for worker in health["workers"].values()]
    return [(each["pan"], each["tilt"], each["zoom"]) for each in facts if "pan" in each]


async def are_still(latest):
    return await poses(latest) == await poses(latest) != []


async def are_moving(latest):
    return not await are_still(latest)


async def has_drawn(overlay):
    alpha = (await pixels(overlay))[..., 3]
    return alpha[:, 480:].max() > 200 and not alpha[:, 240:400].any()


async def drag_a_corner(console):
    await console.click(".calibrate")
    ring = await console.locator(".corner[name=near-left-corner]").bounding_box()
    x, y = ring["x"] + ring["width"] / 2, ring["y"] + ring["height"] / 2
    scale = (await console.locator(".frame").bounding_box())["width"] / 1280
    await console.mouse.move(x, y)
    await console.mouse.down()
    await console.mouse.move(x - 40 * scale, y + 10 * scale, steps=2)
    await console.mouse.up()
    await expect(console.locator("#calibration output").first).to_have_text("Saved.")
    await console.click(".done")


async def test_an_operators_session(open_page, tmp_path):
    port = free_port()
    async with demo(port, tmp_path) as latest:
        overlay = await open_page(f"http://127.0.0.1:{port}/overlay", 640, 360)
        await until(lambda: has_drawn(overlay))
        console = await open_page(f"http://127.0.0.1:{port}/", 800, 600)
        await expect(console.locator("#court .reply")).to_contain_text("to reply")
        await expect(console.locator(".stream", has_text="markers")).to_contain_text("/s")
        for picture in ("#camera img", ".head img"):
            await expect(console.locator(picture).first).not_to_have_js_property("naturalWidth", 0)

        await until(lambda: are_moving(latest))
        await console.click("#stop")
        await expect(console.locator("#stop")).to_have_text("STOPPED")
        await until(lambda: are_still(latest))

        [view] = await latest("view")
        column, row = view["landmarks"]["near-left-corner"]
        moved = pytest.approx((column - 40, row + 10), abs=3)
        await drag_a_corner(console)
        await until(
            lambda: any(
                isinstance(kept, Calibration) and kept.landmarks["near-left-corner"] == moved
                for kept in state.load(tmp_path)
            )
        )

    await expect(console.locator("#status")).to_have_text("No connection")
    await expect(overlay.locator(".element.on")).to_have_count(0)
    async with demo(port, tmp_path) as latest:
        await expect(overlay.locator("#odds.on")).to_have_count(1)
        await expect(console.locator("#court .reply")).to_contain_text("to reply")
        await expect(console.locator("#stop")).to_have_text("STOPPED")
        await console.click("#resume")
        await until(lambda: are_moving(latest))
