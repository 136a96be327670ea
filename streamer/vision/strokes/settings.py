"""The config's [postures] table."""

from streamer.contracts import Settings


class PostureSettings(Settings, kw_only=True, frozen=True):
    pass
