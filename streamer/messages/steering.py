"""PTZ heads: what they are told, and what they report."""

from typing import Annotated, Literal

from msgspec import Meta

from streamer.messages.base import Message, Name, Share, Stream

Role = Literal["follow", "end", "next_hitter", "landing", "wide"]
Degrees = Annotated[float, Meta(ge=-360, le=360)]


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


class HeadMode(Message, kw_only=True):
    """How a head is set. Being kept, STOP and hold last across restarts."""

    stream = Stream("head_mode", "output", kept=True, key="head")

    head: str
    role: Role
    subject: str | None
    tightness: float
    stop: bool
    hold: bool
    tally: bool


class HeadState(Message, kw_only=True):
    """A head's reported position, in its own degrees."""

    stream = Stream("head_state", "internal", latest=1, key="head")

    head: str
    pan: float
    tilt: float
    zoom: float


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
