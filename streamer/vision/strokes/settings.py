"""The config's [postures] table."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from streamer.contracts import Settings
from streamer.messages.base import Name


class PostureSettings(Settings, kw_only=True, frozen=True):
    method: Literal["network", "key_postures"] = "network"
    # The postures.onnx that `streamer-train postures` wrote; its key postures lie beside it.
    model: Path | None = None
    # The least confidence reported, if not the method's own. Lower finds more, true and false.
    threshold: Annotated[float, Meta(gt=0, lt=1)] | None = None
    # Players under this many pixels tall are too coarse to read.
    min_height: Annotated[int, Meta(ge=8, le=8192)] = 40
    # The near player's name, while no line-up gives one.
    player: Name | None = None
    # ONNX Runtime's execution providers; the CPU by default.
    providers: tuple[str, ...] = ()
