"""PTZ heads: what they are told, and what they report."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from streamer.messages.base import Message, Metres, Name, Share, Stream

Role = Literal["follow", "end", "next_hitter", "landing", "wide"]
Degrees = Annotated[float, Meta(ge=-360, le=360)]
Step = Annotated[int, Meta(ge=-127, le=127)]
Speeds = Annotated[
    tuple[Annotated[float, Meta(gt=0, le=1000)], ...], Meta(min_length=1, max_length=127)
]


class Camera(Message, kw_only=True):
    """A head's wanted aim: pan from +x with right positive, tilt with up positive."""

    stream = Stream("camera", "output", latest=1, key="head")

    head: str
    pan: Degrees
    tilt: Degrees
    zoom: float


class BestShot(Message, kw_only=True):
    """The head to cut to."""

    stream = Stream("best_shot", "output", key=None)

    head: str


class HeadCommand(Message, kw_only=True):
    """An operator's change to one head, or to all when `head` is None. None leaves a field be."""

    stream = Stream("head_command", "control")

    head: Name | None = None
    stop: bool | None = None
    hold: bool | None = None
    tally: bool | None = None
    role: Role | None = None
    # A player's name for `follow`, or an end for `end`.
    subject: Name | None = None
    tightness: Share | None = None
    # Degrees of pan and tilt to add to the aim. It moves a held head too.
    nudge: tuple[Degrees, Degrees] | None = None
    # A factor for a held head's magnification.
    zoom_by: Annotated[float, Meta(ge=0.01, le=100)] | None = None


class HeadMode(Message, kw_only=True):
    """How a head is set. Being kept, STOP and hold last across restarts."""

    stream = Stream("head_mode", "output", kept=True, key="head")

    head: str
    role: Role
    subject: Name | None
    tightness: Share
    stop: bool
    hold: bool
    tally: bool
    # The hold began because someone else moved the head. Releasing the hold clears it.
    taken_over: bool = False
    # The sum of the nudges. A new role or subject clears it.
    offset: tuple[Degrees, Degrees] = (0.0, 0.0)
    # The config's role, subject and tightness then. When they change, the config wins.
    configured: tuple[Role, Name | None, Share] | None = None


class Drive(Message, kw_only=True):
    """Speed steps for a head's driver: right, up and tele are positive, and 0 stops.

    It is repeated while the head moves. When it ceases, the driver stops the head.
    """

    stream = Stream("drive", "internal", latest=1, key="head")

    head: Name
    pan: Step
    tilt: Step
    zoom: Step


class HeadState(Message, kw_only=True):
    """A head's reported position, in its own degrees."""

    stream = Stream("head_state", "internal", latest=1, key="head")

    head: Name
    pan: Degrees
    tilt: Degrees
    zoom: Annotated[float, Meta(ge=1, le=1000)]


class HeadView(Message, kw_only=True):
    """Where a head stands and looks in the court frame, for display."""

    stream = Stream("head_view", "internal", latest=1, key="head")

    head: str
    position: tuple[float, float, float]
    pan: float
    tilt: float
    # The horizontal field of view, in degrees.
    field: float
    moving: bool


class Aim(Message, kw_only=True):
    """A step of guided aiming: begin, mark that the head is on a court landmark, or finish."""

    stream = Stream("aim", "control")

    head: Name
    step: Literal["begin", "mark", "finish", "cancel"]
    landmark: Name | None = None


class Aiming(Message, kw_only=True):
    """How guided aiming stands: the landmark to aim at next, or the result."""

    stream = Stream("aiming", "internal", latest=1, key="head")

    head: str
    active: bool
    marked: list[str]
    next: str | None
    # The fit's error in degrees, once finished.
    residual: float | None = None
    problem: str | None = None


class Mount(msgspec.Struct, frozen=True):
    """Where a head stands, and how it lies at its own pan and tilt 0."""

    position: tuple[Metres, Metres, Metres]
    facing: Degrees = 0.0
    pitch: Degrees = 0.0
    roll: Degrees = 0.0


class Dynamics(msgspec.Struct, kw_only=True, frozen=True):
    """How a head moves. Speeds are by step: degrees a second, or % of the zoom's travel."""

    delay: Annotated[float, Meta(ge=0, le=2)]
    acceleration: Annotated[float, Meta(ge=10, le=5000)]
    pan_speeds: Speeds
    tilt_speeds: Speeds
    zoom_speeds: Speeds


class HeadCalibration(Message, kw_only=True):
    """What aiming and timing found. A part that is None comes from the config."""

    stream = Stream("head_calibration", "control", kept=True, key="head")

    version: Literal[1] = 1
    head: Name
    # What was found of a simulated head is not used for a real one of the same name.
    simulated: bool = False
    mount: Mount | None = None
    # The mount's error over the landmarks, in degrees.
    residual: Degrees | None = None
    dynamics: Dynamics | None = None
