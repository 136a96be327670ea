"""The config's [forecast] table."""

from pathlib import Path

from streamer.contracts import Settings


class ForecastSettings(Settings, kw_only=True, frozen=True):
    # A model from `streamer-train forecast`, with its card beside it. Unset, the shipped one.
    model: Path | None = None
    # ONNX Runtime's execution providers, in order of preference. Empty is the CPU.
    providers: tuple[str, ...] = ()
    # Start a player who was in the training data from the habits that the model saw there.
    known_habits: bool = True
