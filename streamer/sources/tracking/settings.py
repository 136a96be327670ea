"""The config's [[feeds]] tables: how to read a feed that is not in our own format."""

from typing import Annotated, Literal

from msgspec import Meta

from streamer.contracts import Settings
from streamer.court import Hand
from streamer.messages.base import Name, Seconds

Axis = Literal["x", "y", "z", "-x", "-y", "-z"]
Coordinate = Annotated[float, Meta(ge=-1e9, le=1e9)]

METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "in": 0.0254, "yd": 0.9144}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
METRES_A_SECOND = {"m/s": 1.0, "km/h": 1 / 3.6, "mph": 0.44704}

SCORE_FIELDS = tuple(
    f"{who}_{what}"
    for who in ("server", "receiver", "player1", "player2")
    for what in ("points", "games", "sets")
)
FIELDS = (
    *("time", "match", "point", "strike", "mark", "x", "y", "z", "speed"),
    *("in_play", "correction", "ending"),
    *("bounce_x", "bounce_y", "bounce_z", "bounce_time", "bounced"),
    *("near", "far", "hitter", "player1", "player2", "doubles"),
    *("near_hand", "far_hand", "player1_hand", "player2_hand"),
    *("player1_x", "player1_y", "player1_z", "player2_x", "player2_y", "player2_z"),
    *("server", "serve", "tiebreak", *SCORE_FIELDS),
)


class FeedSettings(Settings, kw_only=True, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    # Where its live messages come from: an address to subscribe to, or a topic.
    zmq: str | None = None
    mqtt: str | None = None
    # The names of the files that it reads, where their columns do not tell feeds apart.
    files: str = "*"
    # The path to a list of records, in a message that holds several.
    records: str | None = None

    # Our field = the feed's column or dotted path; several are joined. Empty: the same names.
    fields: dict[str, str | tuple[str, ...]] = {}
    # Our field = its value in every record.
    constants: dict[str, str | int | float | bool] = {}
    # For each field, the feed's word = ours. "*" stands for all others, and "" for no value.
    values: dict[str, dict[str, str | int | float | bool]] = {}
    # For a feed that does not say.
    hands: dict[Name, Hand] = {}

    # The feed's axes that run along the court, to the left, and up.
    axes: tuple[Axis, Axis, Axis] = ("x", "y", "z")
    # The ground at the middle of the net, as the feed's x, y and z.
    origin: Annotated[tuple[Coordinate, ...], Meta(min_length=2, max_length=3)] = (0.0, 0.0, 0.0)
    units: Literal["m", "cm", "mm", "ft", "in", "yd"] = "m"
    speed_units: Literal["m/s", "km/h", "mph"] = "m/s"
    # Of a time that is a number. Dates in ISO 8601 and times of day need none.
    time_units: Literal["s", "ms", "us", "ns"] = "s"
    # Frames a second, when `time` is a frame number.
    rate: Annotated[float, Meta(ge=0.01, le=1e6)] | None = None
    # The feed's time, in seconds, at which a file starts. Left out: at its first record.
    start: Seconds | None = None

    def __post_init__(self) -> None:
        for table in ("fields", "constants", "values"):
            for field in getattr(self, table):
                if field not in FIELDS:
                    raise ValueError(f"`{table}.{field}` is no field. Allowed: {', '.join(FIELDS)}")
        if {axis[-1] for axis in self.axes} != set("xyz"):
            raise ValueError("`axes` must name each of x, y and z once")
        if both := sorted(self.fields.keys() & self.constants.keys()):
            raise ValueError(f"`{both[0]}` is in both `fields` and `constants`")

    def columns(self) -> dict[str, tuple[str, ...]]:
        """The feed's names for each of our fields."""
        fields = self.fields or {field: field for field in FIELDS}
        return {
            field: (names,) if isinstance(names, str) else names for field, names in fields.items()
        }
