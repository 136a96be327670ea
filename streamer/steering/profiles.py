"""Camera models, as data."""

import math
import tomllib
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from streamer.contracts import Settings
from streamer.errors import StreamerError
from streamer.messages.steering import Degrees, Dynamics, Speeds
from streamer.steering.geometry import clamp
from streamer.steering.settings import HeadSettings

SHIPPED = Path(__file__).with_name("profiles.toml")
ASPECT = 16 / 9
# Percent of the travel a second squared. No maker gives it.
ZOOM_ACCELERATION = 400.0
# Seconds that a motor loses by easing into a new speed. A measured delay includes them.
EASING = 0.015

Tables = dict[str, dict[str, Any]]


class Profile(Settings, kw_only=True, frozen=True):
    # What the model answers to VISCA's version inquiry.
    model_ids: tuple[int, ...] = ()
    # Of pan and tilt in a VISCA position.
    nibbles: tuple[Literal[4, 5], Literal[4, 5]] = (4, 4)
    units_per_degree: Annotated[float, Meta(ge=1, le=10_000)]
    # -1 where the reported position falls as the head turns right, or up.
    pan_sign: Literal[1, -1] = 1
    tilt_sign: Literal[1, -1] = 1
    pan_range: tuple[Degrees, Degrees]
    tilt_range: tuple[Degrees, Degrees]
    pan_speeds: Speeds
    tilt_speeds: Speeds
    zoom_speeds: Annotated[tuple[Annotated[float, Meta(gt=0, le=1000)], ...], Meta(max_length=8)]
    # The widest horizontal field of view, in degrees.
    field: Annotated[float, Meta(ge=1, le=170)]
    magnifications: Annotated[tuple[Annotated[float, Meta(ge=1, le=1000)], ...], Meta(min_length=2)]
    zoom_positions: tuple[Annotated[int, Meta(ge=0, le=0xFFFF)], ...]

    def __post_init__(self) -> None:
        if len(self.magnifications) != len(self.zoom_positions):
            raise ValueError("magnifications and zoom_positions must be as long as each other")
        for key in self.__struct_fields__:
            if key.endswith(("_range", "_speeds", "ions")):
                values = getattr(self, key)
                if not values or any(a >= b for a, b in pairwise(values)):
                    raise ValueError(f"{key} must be a list that rises")

    def magnification(self, travel: float) -> float:
        """At this percentage of the zoom's travel."""
        position = travel / 100 * self.zoom_positions[-1]
        index, share = _locate(position, self.zoom_positions)
        low, high = self.magnifications[index : index + 2]
        return low + share * (high - low)

    def travel(self, magnification: float) -> float:
        index, share = _locate(magnification, self.magnifications)
        low, high = self.zoom_positions[index : index + 2]
        return 100 * (low + share * (high - low)) / self.zoom_positions[-1]

    def zoom_for(self, height: float) -> float:
        """The magnification nearest to a picture `height` degrees high."""
        zoom = math.tan(math.radians(self.field / 2)) / ASPECT / math.tan(math.radians(height / 2))
        return clamp(zoom, 1.0, self.magnifications[-1])

    def field_at(self, zoom: float) -> float:
        return 2 * math.degrees(math.atan(math.tan(math.radians(self.field / 2)) / zoom))


def _locate(value: float, table: Sequence[float]) -> tuple[int, float]:
    """The interval of a rising table that holds the value, and how far along it."""
    index = bisect(table, value, 1, len(table) - 1) - 1
    share = (value - table[index]) / (table[index + 1] - table[index])
    return index, clamp(share, 0.0, 1.0)


def profile_of(head: HeadSettings) -> Profile:
    tables = _with_tables(head.profiles, _shipped()) if head.profiles else _shipped()
    name = head.profile or ("onvif" if head.protocol == "onvif" else "srg-300h")
    if name not in tables:
        raise StreamerError(f"head {head.name}: no profile {name!r}; choose {', '.join(tables)}")
    try:
        return msgspec.convert(tables[name], Profile)
    except msgspec.ValidationError as error:
        raise StreamerError(f"head {head.name}: profile {name!r}: {error}") from None


@cache
def _shipped() -> Tables:
    return _with_tables(SHIPPED, {})


def _with_tables(path: Path, known: Tables) -> Tables:
    tables = dict(known)
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise StreamerError(f"cannot read the profiles in {path}: {error}") from None
    if document.pop("version", 1) != 1:
        raise StreamerError(f"{path}: this release reads profiles of version 1 only")
    for name, table in document.items():
        if not isinstance(table, dict):
            raise StreamerError(f"{path}: {name} must come under a [model-name] heading")
        like = table.pop("like", None)
        if like is not None and str(like) not in tables:
            raise StreamerError(f"{path}: {name} is like {like!r}, which is not a profile above it")
        tables[name] = tables.get(like, {}) | table
    return tables


def nominal_dynamics(head: HeadSettings, profile: Profile) -> Dynamics:
    """How the head should move, by the config and its profile."""
    return Dynamics(
        delay=round(head.delay + EASING, 3),
        acceleration=head.acceleration,
        pan_speeds=profile.pan_speeds,
        tilt_speeds=profile.tilt_speeds,
        zoom_speeds=profile.zoom_speeds,
    )
