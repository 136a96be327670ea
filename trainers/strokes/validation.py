"""Workers whose models have never seen the players that they are to be scored on."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from streamer.inference import SHIPPED, read_card
from streamer.motion.processor import Motion
from streamer.motion.settings import MotionSettings
from trainers.strokes.data import Drill
from trainers.strokes.fit import fit


def held_out(
    drills: list[Drill], folds: Iterable[set[str]], settings: MotionSettings, **options: Any
) -> Iterator[tuple[Motion, Drill]]:
    """Each fold's drills, with a worker trained on all other players. `options` go to `fit`."""
    for players in folds:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "strokes.onnx"
            fit([drill for drill in drills if drill.player not in players], path, **options)
            motion = Motion(
                MotionSettings(
                    stroke_model=path,
                    marker_sets=settings.marker_sets,
                    threshold=settings.threshold,
                    rehearsal=settings.rehearsal,
                )
            )
        yield from ((motion, drill) for drill in drills if drill.player in players)


def new_to_shipped(drills: list[Drill]) -> list[Drill]:
    known = read_card(SHIPPED / "strokes.onnx", "strokes").settings["players"]
    return [drill for drill in drills if drill.player not in known]
