"""The config's [vision] table."""

from streamer.contracts import Settings


class VisionSettings(Settings, kw_only=True, frozen=True):
    pass
