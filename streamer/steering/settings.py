"""The config's [steering] and [[heads]] tables."""

from streamer.contracts import Settings


class SteeringSettings(Settings, kw_only=True, frozen=True):
    pass


class HeadSettings(Settings, kw_only=True, frozen=True):
    name: str
