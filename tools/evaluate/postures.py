"""Strokes from silhouettes: their kind on drawn bodies, and spotting them in broadcast rallies."""

import json
import logging
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Column, Table

from streamer.errors import StreamerError
from streamer.messages.motion import Stroke
from streamer.messages.vision import Silhouette
from streamer.runtime.offline import drive
from streamer.sources.video import files
from streamer.vision.processor import Vision
from streamer.vision.settings import VisionSettings
from streamer.vision.strokes.processor import PostureSpotter
from streamer.vision.strokes.settings import PostureSettings

TOLERANCE = 0.3


def command(
    path: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """PATH is rallies, silhouettes, keller_poses, or the folder that holds every data set."""
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    results = {}
    for folder in (path, path / "rallies"):
        if (folder / "labels.json").is_file():
            results["rallies: the near player, shipped models"] = score_rallies(folder)
    if not (path / "labels.json").is_file() and (scores := _score_drawn(path.resolve())):
        results["keller_poses drawn as bodies: balanced accuracy, one video held out"] = scores
    if not results:
        raise StreamerError(f"{path} holds neither rallies nor keller_poses")
    if as_json:
        print(json.dumps(results, indent=1))
        return
    for title, methods in results.items():
        columns = list(methods["network"])
        table = Table(
            *(Column(name, overflow="fold") for name in ("method", *columns)), title=title
        )
        for method, row in methods.items():
            table.add_row(method, *(str(row.get(column, "")) for column in columns))
        Console().print(table)


def score_rallies(folder: Path) -> dict[str, dict[str, Any]]:
    """A stroke is found when its kind is right and its time is within `TOLERANCE`."""
    methods = ("network", "key_postures")
    scores = {method: {"strokes": 0, "found": 0, "false": 0} for method in methods}
    for name, labels in json.loads((folder / "labels.json").read_text())["clips"].items():
        rate = files.describe(folder / name)["rate"]
        seen = drive([Vision(VisionSettings())], files.read(folder / name))
        silhouettes = [message for message in seen if isinstance(message, Silhouette)]
        for method, score in scores.items():
            said = drive([PostureSpotter(PostureSettings(method=method))], silhouettes)
            spare = [s for s in said if isinstance(s, Stroke) and s.side == "near"]
            for label in labels["near_player_strokes"]:
                kind, _, detail = label["kind"].partition("_")
                time = label["frame"] / rate
                close = [s for s in spare if abs(s.contact_time - time) <= TOLERANCE]
                # A stroke that the clip cuts short counts neither way.
                if detail != "truncated":
                    close = [stroke for stroke in close if stroke.kind == kind]
                    score["strokes"] += 1
                    score["found"] += bool(close)
                if close:
                    spare.remove(close[0])
            score["false"] += len(spare)
    return scores


def _score_drawn(path: Path) -> dict[str, dict[str, float]]:
    # These need PyTorch, which the rallies do not.
    from trainers.postures.poses import load_public
    from trainers.postures.validation import hold_out_videos

    clips, takes = load_public(path)
    # The folds also learn from tennis-mocap, which lies beside silhouettes.
    for parent in path.parents[:2]:
        takes = takes or load_public(parent / "tennis-mocap")[1]
    return hold_out_videos(clips, takes) if clips else {}
