"""The config's [motion] table."""

from streamer.contracts import Settings


class MotionSettings(Settings, kw_only=True, frozen=True):
    pass
