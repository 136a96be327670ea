"""Markers, and the strokes found in them or in video."""

from typing import Annotated, Literal

from msgspec import Meta

from streamer.court import Hand, Side
from streamer.messages.base import Message, Metres, Name, Seconds, Share, Stream

MAX_MARKERS = 1024
StrokeKind = Literal["forehand", "backhand", "serve", "smash", "forehand_volley", "backhand_volley"]


class Markers(Message, kw_only=True):
    """One subject's markers. The part is float32 [marker, xyz]: metres, z up, NaN if missing."""

    stream = Stream("markers", "input", latest=256)

    names: Annotated[tuple[Name, ...], Meta(max_length=MAX_MARKERS)]
    subject: Name = ""
    parts: tuple[memoryview, ...] = ()


class Stroke(Message, kw_only=True):
    stream = Stream("stroke", "output")

    kind: StrokeKind
    contact_time: Seconds
    player: str
    side: Side | None
    confidence: Share
    sensor: Literal["mocap", "video"]


class Serve(Message, kw_only=True):
    """What was measured of a serve and, with a model that suits the rig, where it will go."""

    stream = Stream("serve", "output")

    contact_time: Seconds
    player: str
    side: Side | None
    hand: Hand = "right"
    # The top of the reach and the greatest speed, of the racket's head or else of the hand.
    contact_height: float
    speed: float
    speed_of: Literal["hand", "racket"]
    # Seconds to the top of the reach: from the tossing hand's highest point, and from the deepest
    # bend of the legs.
    toss_lead: float = 0.0
    drive_lead: float = 0.0
    # Probabilities of "in", "out" and "net".
    outcome: dict[str, float] | None = None
    landing: tuple[float, float] | None = None
    simulated: bool = False


class ServeLabel(Message, kw_only=True):
    """A coach's word on the last serve."""

    stream = Stream("serve_label", "control")

    outcome: Literal["in", "out", "net", "let"]
    x: Metres | None = None
    y: Metres | None = None


class Skeleton(Message, kw_only=True):
    """The graph's nodes for display, a few times a second; None where one is missing."""

    stream = Stream("skeleton", "internal", latest=1, key="player")

    player: str
    nodes: list[tuple[float, float, float] | None]
    edges: tuple[tuple[int, int], ...]


class Swing(Message, kw_only=True):
    """The motion round one stroke.

    The part is float32 [frame, node, xyz], in metres with z up, NaN for a missing node. The pelvis
    at contact is over the origin, the hips face +x on average, and a left-hander is mirrored.
    """

    stream = Stream("swing", "internal")

    kind: StrokeKind
    contact_time: Seconds
    player: str
    # False when `player` is only an end or a mocap subject, under which nothing is stored.
    named: bool
    hand: Hand
    # The marker set's name.
    rig: str
    nodes: tuple[str, ...]
    rate: float
    contact_frame: int
    filled_share: float
    parts: tuple[memoryview, ...] = ()
