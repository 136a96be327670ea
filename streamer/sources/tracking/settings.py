"""The config's [[feeds]] tables."""

from streamer.contracts import Settings


class FeedSettings(Settings, kw_only=True, frozen=True):
    name: str
