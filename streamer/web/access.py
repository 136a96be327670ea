"""Who may do what: tokens, and the checks that keep other sites out of an operator's browser."""

import hmac
from enum import IntEnum

from aiohttp import web

from streamer.errors import StreamerError
from streamer.web.settings import WebSettings, is_loopback

SHORTEST_TOKEN = 8
# What a page opened from a file calls itself in Chromium, in CasparCG's older one, and in OBS.
# Any site can pass for the first, so these see only what goes on air.
FILE_ORIGINS = ("null", "file://", "http://absolute")


class Level(IntEnum):
    NOTHING = 0
    ON_AIR = 1
    READ = 2
    OPERATE = 3


class Guard:
    def __init__(self, settings: WebSettings) -> None:
        secrets = {Level.READ: settings.read_token, Level.OPERATE: settings.token}
        self.tokens = {level: secret.read() for level, secret in secrets.items() if secret}
        if any(len(token) < SHORTEST_TOKEN for token in self.tokens.values()):
            raise StreamerError(f"a web token needs at least {SHORTEST_TOKEN} characters")
        if len(set(self.tokens.values())) < len(self.tokens):
            raise StreamerError("web.token and web.read_token must differ")

    def level(self, request: web.Request) -> Level:
        by_origin = _allowed_by_origin(request)
        if not self.tokens:
            # A site can point its own name at loopback, and would then count as our origin.
            return by_origin if _names_loopback(request) else Level.NOTHING
        # Another site that holds a token may show our data, but never acts.
        return min(self._allowed_by_token(request), max(by_origin, Level.READ))

    def require(self, request: web.Request, needed: Level) -> None:
        if self.level(request) >= needed:
            return
        if not self.tokens:
            raise web.HTTPForbidden(text="without a token, only our own pages on loopback may call")
        held = self._allowed_by_token(request)
        if held == Level.NOTHING:
            raise web.HTTPUnauthorized(
                text="give the token as ?token=... or in an Authorization: Bearer header",
                headers={"WWW-Authenticate": "Bearer"},
            )
        cause = "this token is read-only" if held < needed else "other sites may not call this"
        raise web.HTTPForbidden(text=cause)

    def _allowed_by_token(self, request: web.Request) -> Level:
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        given = bearer.strip() if scheme.lower() == "bearer" else request.query.get("token", "")
        for level, token in self.tokens.items():
            if hmac.compare_digest(given.encode(errors="replace"), token.encode()):
                return level
        return Level.NOTHING


def _names_loopback(request: web.Request) -> bool:
    try:
        return is_loopback(request.url.host or "")
    except ValueError:
        return False


def _allowed_by_origin(request: web.Request) -> Level:
    """Browsers say which page is calling. A button panel or a script says nothing."""
    origin = request.headers.get("Origin")
    if origin is None:
        foreign = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        return Level.READ if foreign and request.method != "GET" else Level.OPERATE
    if origin.partition("://")[2].lower() == request.host.lower():
        return Level.OPERATE
    return Level.ON_AIR if origin in FILE_ORIGINS else Level.NOTHING
