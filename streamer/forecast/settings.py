"""The config's [forecast] table."""

from streamer.contracts import Settings


class ForecastSettings(Settings, kw_only=True, frozen=True):
    pass
