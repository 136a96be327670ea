"""The config's [motion] table."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta

from streamer.contracts import Settings
from streamer.court import Hand, Side
from streamer.messages.base import Metres, Name


class LabSettings(Settings, kw_only=True, frozen=True):
    """Where the rig's origin lies in the court frame."""

    x: Metres = 0.0
    y: Metres = 0.0
    # Degrees from the court's +x to the rig's +x, anticlockwise seen from above.
    heading: Annotated[float, Meta(ge=-360, le=360)] = 0.0


class SubjectSettings(Settings, kw_only=True, frozen=True):
    """What is known of one mocap subject."""

    player: Name | None = None
    side: Side | None = None
    hand: Hand | None = None


class MotionSettings(Settings, kw_only=True, frozen=True):
    # The name and playing hand of any subject that `subjects` and the lineup do not cover.
    # While several are in view, the name goes only to a subject of that name.
    player: Name | None = None
    hand: Hand | None = None
    subjects: dict[str, SubjectSettings] = {}
    # With this, a subject's end is wherever they stand.
    lab: LabSettings | None = None
    # Your own marker sets, preferred to the shipped ones.
    marker_sets: tuple[Path, ...] = ()
    # A model from `streamer-train strokes`, in place of the shipped one.
    stroke_model: Path | None = None
    # How sure the model must be that a swing is a stroke.
    threshold: Annotated[float, Meta(gt=0, lt=1)] = 0.45
    # A swing below this share of the player's recent speed for its kind is a rehearsal, not a
    # stroke. With 0, every swing counts.
    rehearsal: Annotated[float, Meta(ge=0, lt=1)] = 0.55
    # A model from `streamer-train serve`. Without one, serves are measured but not predicted.
    serve_model: Path | None = None
    # Lets a model trained on simulation predict. It says nothing of real players.
    simulated_serves: bool = False
    # ONNX Runtime execution providers, in order of preference.
    providers: tuple[str, ...] = ()
