"""The config's [vision] table."""

from typing import Annotated, Literal

from msgspec import Meta

from streamer.contracts import Settings
from streamer.court import Side
from streamer.messages.vision import Pixel, check_landmarks


class ViewSettings(Settings, kw_only=True, frozen=True):
    """How one fixed camera sees the court."""

    # The end of the court that the camera stands behind, for finding the court.
    end: Side = "near"
    # Pixels of four or more line crossings (`court.LANDMARKS`). With none, the court is sought.
    landmarks: dict[str, tuple[Pixel, Pixel]] = {}

    def __post_init__(self) -> None:
        check_landmarks(self.landmarks)


class VisionSettings(Settings, kw_only=True, frozen=True):
    # "fixed" is the key-posture paper's method: a static background and one threshold.
    background: Literal["adaptive", "fixed"] = "adaptive"
    # The least change of grey level that is foreground. "adaptive" adds each cell's own noise.
    threshold: Annotated[float, Meta(ge=1, le=255)] = 10.0
    # Metres behind the baselines and outside the doubles lines in which players are followed.
    run_back: Annotated[float, Meta(ge=0, le=15)] = 7.5
    side_run: Annotated[float, Meta(ge=0, le=10)] = 3.0
    # Previews a second for the console; 0 sends none.
    preview_rate: Annotated[float, Meta(ge=0, le=60)] = 4.0
    # By the camera's name.
    views: dict[str, ViewSettings] = {}
