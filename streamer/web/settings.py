"""The config's [web] table."""

from streamer.contracts import Settings


class WebSettings(Settings, kw_only=True, frozen=True):
    pass
