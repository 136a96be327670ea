"""The config's [mocap] table."""

from streamer.contracts import Settings


class MocapSettings(Settings, kw_only=True, frozen=True):
    pass
