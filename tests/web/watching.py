"""Ways to wait for, and look at, what a page does."""

import asyncio
import inspect

import cv2
import numpy as np


async def until(condition, seconds=60):
    """The condition's first true value."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := await value if inspect.isawaitable(value) else value:
                return value
            await asyncio.sleep(0.1)


async def pixels(page):
    """[row, column, BGRA]."""
    shot = await page.screenshot(omit_background=True)
    picture = cv2.imdecode(np.frombuffer(shot, np.uint8), cv2.IMREAD_UNCHANGED)
    return cv2.cvtColor(picture, cv2.COLOR_BGR2BGRA) if picture.shape[2] == 3 else picture


async def hold_clock(page):
    """Nothing goes stale until `pass_time`, however slow the machine is."""
    await page.evaluate("() => { window.now = performance.now(); performance.now = () => now }")


async def pass_time(page, seconds):
    await page.evaluate("seconds => { window.now += 1000 * seconds }", seconds)
