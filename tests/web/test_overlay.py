import time

import cv2
import numpy as np
import pytest
from playwright.async_api import expect

from streamer import court
from streamer.messages.vision import View
from streamer.simulation.pinhole import Pinhole
from tests.web import samples
from tests.web.watching import hold_clock, pass_time, pixels, until

MARKUP = "<img src=x onerror=alert(1)> & Co"


async def connected(open_page, address, *size):
    page = await open_page(address, *size)
    await until(lambda: page.evaluate("overlay.link.up"))
    await hold_clock(page)
    return page


def shown(page):
    return page.evaluate("Array.from(document.querySelectorAll('.element.on'), (e) => e.id)")


async def test_elements_show_text_as_text_obey_the_operator_and_fade(service, open_page):
    page = await connected(open_page, service.url + "overlay?units=mph&accent=ff00ff")
    assert not (await pixels(page))[..., 3].any()
    await service.hear(
        samples.lineup(near=MARKUP),
        *(make(player=MARKUP) for make in (samples.forecast, samples.stroke, samples.serve)),
        samples.tendencies(MARKUP),
    )
    await expect(page.locator(".element.on")).to_have_count(5)
    for element in ("court", "odds", "stroke", "serve", "tendencies"):
        await expect(page.locator(f"#{element} .name").first).to_have_text(MARKUP)
    assert await page.locator("img").count() == 0
    await expect(page.locator("#odds b")).to_have_text(["12%", "68%", "20%"])
    await expect(page.locator("#serve .speed")).to_have_text("67")
    await expect(page.locator(".kind")).to_have_css("background-color", "rgb(255, 0, 255)")

    for call, count in (("out/odds", 4), ("out", 0), ("in", 4)):
        await service.post(f"/api/graphics/{call}")
        await expect(page.locator(".element.on")).to_have_count(count)
    await pass_time(page, 40)
    await expect(page.locator(".element.on")).to_have_count(0)

    small = await page.locator("#court").bounding_box()
    await page.set_viewport_size({"width": 3840, "height": 2160})
    large = await page.locator("#court").bounding_box()
    assert large["height"] == pytest.approx(3 * small["height"], rel=0.01)


async def test_perspective_lies_on_the_cameras_court(service, open_page):
    camera = Pinhole(position=(-25, 3, 9), pan=6, tilt=-20)
    corners = np.array([(x, y, 0) for x, y in court.CORNERS])
    homography, _ = cv2.findHomography(corners[:, :2], camera.project(corners))
    flat = tuple(homography.ravel().tolist())
    view = View(time=0, source="main", width=1280, height=720, homography=flat, landmarks={})
    page = await connected(open_page, service.url + "overlay?elements=perspective", 640, 360)
    await service.hear(view, samples.forecast(row=9, column=2), samples.stroke())
    await expect(page.locator("#perspective .heat.on")).to_have_css("opacity", "1")
    assert await shown(page) == ["perspective"]

    rows, columns = np.nonzero((await pixels(page))[:180, :, 3])
    landing = camera.project(np.array([9.5, -3.5, 0])) / 2
    assert (columns.mean(), rows.mean()) == pytest.approx(landing, abs=2)
    aloft = await page.evaluate("throughCamera(overlay.store.newest('view'), 1280, 720)(-5, 2, 3)")
    assert aloft == pytest.approx(camera.project(np.array([-5, 2, 3])), abs=2)


async def test_the_match_is_delayed_to_suit_the_video(service, open_page):
    page = await open_page(service.url + "overlay?delay=2")
    await until(lambda: page.evaluate("overlay.link.up"))
    await hold_clock(page)
    sent = time.monotonic()
    await service.hear(samples.stroke())
    await expect(page.locator("#stroke.on")).to_have_count(1)
    assert time.monotonic() - sent >= 1.9


async def test_a_local_template_follows_casparcg(guarded, open_page, tmp_path):
    _, template = await guarded.get("/overlay/template.html?token=reading-token&elements=odds")
    (file := tmp_path / "streamer.html").write_bytes(template)
    page = await connected(open_page, file.as_uri())
    await guarded.hear(samples.forecast(), samples.stroke())
    await until(lambda: page.evaluate("overlay.store.newest('stroke')"))
    assert await shown(page) == []
    xml = '<templateData><componentData id="elements"><data id="text" value="court"/>'
    for command, data, expected in (
        ("play", None, ["odds"]),
        ("update", '{"elements": "stroke,odds", "accent": "no colour"}', ["stroke", "odds"]),
        ("update", xml + "</componentData></templateData>", ["court"]),
        ("stop", None, []),
    ):
        await page.evaluate(f"data => {command}(data)", data)
        await until(lambda expected=expected: is_showing(page, expected))


async def is_showing(page, expected):
    return await shown(page) == expected
