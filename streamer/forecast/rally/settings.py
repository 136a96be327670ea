"""The config's [rally] table."""

from typing import Annotated, Literal

from msgspec import Meta

from streamer.contracts import Settings
from streamer.messages.base import Name


class RallySettings(Settings, kw_only=True, frozen=True):
    # A player's name, and the other names that feeds use for them.
    aliases: dict[Name, tuple[Name, ...]] = {}
    # Metres outside the lines at which a bounce ends the point without the feed's word.
    out_margin: Annotated[float, Meta(ge=0, le=5)] = 0.25
    # Seconds with no event after which a point is over.
    quiet: Annotated[float, Meta(ge=2, le=60)] = 5.0
    # What a feed that numbers no strikes must show before a ball counts as play, not warm-up.
    wait_for: Literal["serve", "score", "point"] = "serve"
    # Find in the samples the hits, net crossings and bounces that the feed does not mark.
    find_events: bool = True
    # Change ends by the score when no new lineup says so.
    follow_ends: bool = True
