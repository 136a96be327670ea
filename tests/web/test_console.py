import re
import time

import pytest
from playwright.async_api import expect

from streamer.messages.steering import Aiming, HeadMode, HeadView
from streamer.messages.system import ReplayState
from tests.web import samples
from tests.web.watching import hold_clock, until

MARKUP = "<img src=x onerror=alert(1)>"


async def sends(service, action, **fields):
    """Carries out the action, and checks the first message that it causes."""
    service.published.clear()
    await action
    message, *_ = await until(lambda: service.published)
    assert {name: getattr(message, name) for name in fields} == fields


async def test_each_control_sends_its_command(service, open_page):
    page = await open_page(service.url, 1024, 768)
    await expect(page.locator(".head")).to_have_count(2)
    await hold_clock(page)
    now = time.time()
    flags = {"stop": False, "hold": False, "tally": False}
    await service.hear(
        samples.lineup(near=MARKUP),
        samples.serve(),
        HeadMode(time=now, head="left", role="wide", subject=None, tightness=0.5, **flags),
        HeadView(
            time=now, head="left", position=(-26, 0, 6), pan=0, tilt=-9, field=15, moving=True
        ),
        Aiming(time=now, head="left", active=True, marked=[], next="far-t"),
        ReplayState(time=now, position=30, duration=600, speed=1, paused=False),
    )
    head, other = page.locator(".head").first, page.locator(".head").last
    await expect(head.locator(".state")).to_have_text("Moving")
    await expect(other.locator(".state")).to_have_text("No signal")

    role = head.locator(".role").select_option(label=f"Follow {MARKUP}")
    await sends(service, role, head="left", role="follow", subject=MARKUP)
    await sends(service, head.get_by_label("Tightness").fill("0.8"), tightness=0.8)
    await sends(service, other.locator(".hold").click(), head="far end/2", hold=True)
    await sends(service, head.get_by_label("Nudge left").press("Enter"), nudge=(-0.5, 0))
    await sends(service, head.locator(".tally").click(), tally=True)
    await sends(service, head.locator(".mark").click(), step="mark", landmark="far-t")
    await sends(service, page.keyboard.press("Escape"), head=None, stop=True)
    await sends(service, page.click("#record"), on=True)
    await sends(service, page.click(".chips [name=odds]"), hidden=["odds"])
    await sends(service, page.click("#replay .pause"), paused=True)
    await sends(service, page.fill("#replay .seek", "120"), seek=120)
    await sends(service, page.select_option("#replay select", "4"), speed=4)
    await sends(service, page.click(".serve [value=net]"), outcome="net", x=None)
    middle = pytest.approx(0, abs=0.3)
    await sends(service, page.click(".landing"), outcome="net", x=middle, y=middle)

    await page.click(".swap")
    await expect(page.locator("#far")).to_have_value(MARKUP)
    await expect(page.locator("[name=far_hand]")).to_have_value("left")
    await page.fill("#near", "Player C")
    await page.press("#near", "Enter")
    await expect(head.locator(".role")).to_contain_text("Follow Player C")
    assert await page.locator("img[src=x]").count() == 0
    assert await page.evaluate("document.documentElement.scrollWidth") <= 1024


async def test_trouble_is_obvious(guarded, open_page):
    page = await open_page(guarded.url)
    await page.fill("#token", "operator-token")
    await page.press("#token", "Enter")
    await expect(page.locator("#status")).to_have_text("No word from the workers")
    await hold_clock(page)
    await guarded.hear(samples.health(dead=True))
    await expect(page.locator(".stream.dead")).to_contain_text(re.compile(r"frame.*DEAD", re.S))
    await expect(page.locator("#problems")).to_have_text("frame: silent")
    await sends(guarded, page.click("#stop"), stop=True)

    await guarded.stop()
    await expect(page.locator("#status")).to_have_text("No connection")
    await page.click("#stop")
    await expect(page.locator("#toast")).to_contain_text("may not have been carried out")
    await expect(page.locator("#stop")).to_have_text("STOP")
