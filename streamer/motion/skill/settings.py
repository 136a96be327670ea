"""The config's [skill] table."""

from streamer.contracts import Settings


class SkillSettings(Settings, kw_only=True, frozen=True):
    pass
