"""The config's [rally] table."""

from streamer.contracts import Settings


class RallySettings(Settings, kw_only=True, frozen=True):
    pass
