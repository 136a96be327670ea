"""Models: an ONNX file, and beside it a JSON card that says what it is."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import onnxruntime

from streamer.errors import StreamerError

SHIPPED = Path(__file__).parent / "models"
CARD_VERSION = 1


class Card(msgspec.Struct, kw_only=True):
    version: int = CARD_VERSION
    # What the model does: forecast, strokes, serve, postures or skill.
    task: str
    # Each input's name and meaning.
    inputs: dict[str, str]
    marker_set: str | None = None
    # The training data, its credit and its terms.
    data: str
    simulated: bool
    scores: dict[str, Any]
    # Whatever the runtime needs to use the model: sizes, classes, thresholds.
    settings: dict[str, Any] = {}


def read_card(model: Path, task: str) -> Card:
    path = model.with_suffix(".json")
    try:
        card = msgspec.json.decode(path.read_bytes(), type=Card)
    except (OSError, ValueError, msgspec.DecodeError, RecursionError) as error:
        raise StreamerError(f"cannot read the model card {path}: {error}") from error
    if card.version > CARD_VERSION:
        raise StreamerError(f"{path} is a version {card.version} card: upgrade streamer")
    if card.task != task:
        raise StreamerError(f"{path} describes a {card.task} model, where {task} is needed")
    return card


def write_card(model: Path, card: Card) -> None:
    model.with_suffix(".json").write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")


def open_session(model: Path, providers: Sequence[str] = ()) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # More threads spin between calls, and cost half a core for a small model.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    try:
        return onnxruntime.InferenceSession(model, options, providers or ["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise StreamerError(f"cannot load the model {model}: {error}") from error
