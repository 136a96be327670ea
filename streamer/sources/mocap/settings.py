"""The config's [mocap] table."""

from typing import Annotated, Literal

from msgspec import Meta

from streamer.contracts import Settings
from streamer.messages.base import Name

Unit = Literal["mm", "cm", "m", "in"]
Axis = Literal["x", "y", "z", "-x", "-y", "-z"]


class QualisysSettings(Settings, kw_only=True, frozen=True):
    # The computer that runs QTM, and its little-endian real-time port.
    host: Annotated[str, Meta(min_length=1, max_length=253)] = "127.0.0.1"
    port: Annotated[int, Meta(ge=1, le=65535)] = 22223
    # The `source` of its messages.
    name: Name = "qualisys"
    # Seconds to wait for an answer before reconnecting.
    timeout: Annotated[float, Meta(gt=0, le=60)] = 3.0


class MocapSettings(Settings, kw_only=True, frozen=True):
    # Each of these overrides what a file says, or what is worked out from its markers.
    unit: Unit | None = None
    up: Axis | None = None
    rate: Annotated[float, Meta(ge=1, le=10_000)] | None = None
    # The markers' names, in order, for a file that has none.
    names: tuple[Name, ...] = ()
    # The subjects to follow. By default, all of them.
    subjects: tuple[Name, ...] = ()
    qualisys: QualisysSettings | None = None
