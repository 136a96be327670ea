"""The config's [[cameras]] tables."""

from streamer.contracts import Settings


class CameraSettings(Settings, kw_only=True, frozen=True):
    name: str
