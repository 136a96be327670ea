"""The `streamer-train` command."""

import sys

from streamer.cli.app import run_commands

MODELS = {
    "forecast": "The next-shot forecaster, from ball tracking.",
    "strokes": "The stroke spotter, from motion capture.",
    "serve": "Serve outcome and landing point, from motion capture.",
    "postures": "The stroke spotter for silhouettes.",
    "skill": "Skill ratings and their rules, from takes and a table of levels.",
}
TRAIN_EXTRA = ("torch", "onnx", "sklearn", "openpyxl")


def main() -> None:
    commands = {name: (help_line, f"{name}.command") for name, help_line in MODELS.items()}
    try:
        run_commands("Train streamer's models.", "trainers", commands)
    except ModuleNotFoundError as error:
        if error.name not in TRAIN_EXTRA:
            raise
        sys.exit(f"error: this needs {error.name}. In the project's folder: pip install '.[train]'")
