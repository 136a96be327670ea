"""The console and the overlay, as pages."""

import html
import re
from pathlib import Path
from urllib.parse import urlencode

from aiohttp import web

from streamer.web.access import Level
from streamer.web.routing import Desk, Route

PAGES = Path(__file__).with_name("pages")
# The console loads only our own files, and no site may frame it to steal a click.
CONSOLE_POLICY = (
    "default-src 'self'; img-src 'self' data:; connect-src 'self' ws: wss:; frame-ancestors 'none'"
)


def _read(name: str) -> str:
    return (PAGES / name).read_text(encoding="utf-8")


async def console(desk: Desk, request: web.Request) -> web.Response:
    level = desk.guard.level(request)
    if level < Level.OPERATE and desk.guard.tokens:
        page, status = "sign-in.html", 401 if level == Level.NOTHING else 403
    else:
        desk.guard.require(request, Level.OPERATE)
        page, status = "console.html", 200
    headers = {"Content-Security-Policy": CONSOLE_POLICY, "X-Frame-Options": "DENY"}
    return web.Response(text=_read(page), status=status, content_type="text/html", headers=headers)


def _whole_overlay(options: dict[str, str]) -> str:
    """One file with its scripts, styles and options inside, so that a saved copy works."""
    page = _read("overlay.html")
    page = page.replace('data-options=""', f'data-options="{html.escape(urlencode(options))}"')
    page = re.sub(
        r'<link rel="stylesheet" href="(.+?)">', lambda m: f"<style>\n{_read(m[1])}</style>", page
    )
    return re.sub(r'<script src="(.+?)">', lambda m: f"<script>\n{_read(m[1])}", page)


async def overlay(desk: Desk, request: web.Request) -> web.Response:
    options = {"server": f"{request.scheme}://{request.host}", **request.query}
    if Level.READ in desk.guard.tokens:
        # A template gets passed around, so it holds the weaker token.
        options["token"] = desk.guard.tokens[Level.READ]
    headers = {}
    if request.path.endswith(".html"):
        options = {"autoplay": "0"} | options
        headers["Content-Disposition"] = 'attachment; filename="streamer.html"'
    return web.Response(text=_whole_overlay(options), content_type="text/html", headers=headers)


ROUTES = [
    # It checks for itself, to answer with a form that asks for the token.
    Route("GET", "/", Level.NOTHING, console),
    Route("GET", "/overlay", Level.READ, overlay),
    Route("GET", "/overlay/template.html", Level.READ, overlay),
]
