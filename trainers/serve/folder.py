"""Serves from a folder: one take each, and a table of outcomes or Bath's workbook."""

import logging
import math
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamer.config import Config
from streamer.errors import StreamerError
from streamer.motion.roster import on_court
from streamer.motion.serves import OUTCOMES
from streamer.sources.mocap import files
from streamer.sources.tables import open_table
from trainers.serve.examples import Example, example_of

log = logging.getLogger(__name__)

WORDS = (*OUTCOMES, "let")
FARTHEST_LANDING = 50


class Label(NamedTuple):
    take: str
    outcome: str
    player: str = ""
    x: float | None = None
    y: float | None = None


def read_folder(folder: Path, table: Path | None, config: Config) -> list[Example]:
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    takes = [path for path in paths if files.accepts(path)]
    table = table or _only_table(folder, [path for path in paths if path not in takes])
    labels = list(_read_workbook(table) if table.suffix.lower() == ".xlsx" else read_table(table))
    by_name: dict[str, list[Path]] = {}
    for path in takes:
        for name in {path.name, path.stem, path.relative_to(folder).as_posix()}:
            by_name.setdefault(name.casefold(), []).append(path)

    examples, outcomes, absent = [], dict[Path, Label](), []
    for label in labels:
        match by_name.get(label.take.casefold().replace("\\", "/"), []):
            case []:
                absent.append(label.take)
            case [path] if outcomes.setdefault(path, label)[1:] != label[1:]:
                raise StreamerError(f"{table.name} has two different rows for {label.take}")
            case [_, _, *_]:
                raise StreamerError(f"several takes are named {label.take}: give the path to one")
    if absent:
        log.warning("%d rows of %s name no take, such as %s", len(absent), table.name, absent[0])
    for path, label in outcomes.items():
        if label.outcome != "let":
            take = max(
                files.load(path, config.mocap).subjects().values(), key=lambda t: len(t.names)
            )
            points = on_court(take.points, config.motion.lab)
            from_far_end = config.motion.lab is not None and np.nanmean(points[..., 0]) > 0
            examples.append(example_of(label.player, take.names, take.times, points, from_far_end))
            examples[-1].label(label.outcome, label.x, label.y)
    return examples


def read_table(path: Path) -> Iterator[Label]:
    table = open_table(path, ("file", "outcome"))
    for line, (take, outcome, player, *spot) in table.records(
        "file", "outcome", "player", "x", "y"
    ):
        if not outcome:
            continue
        if outcome.casefold() not in WORDS:
            raise table.error(line, f"the outcome {outcome[:40]!r} is none of {', '.join(WORDS)}")
        try:
            x, y = map(table.number, spot)
        except ValueError as error:
            raise table.error(line, error) from None
        if math.hypot(x, y) > FARTHEST_LANDING:
            raise table.error(line, f"({x:g}, {y:g}) is far off the court: x and y are in metres")
        yield Label(take, outcome.casefold(), player, *(() if math.isnan(x + y) else (x, y)))


def _read_workbook(path: Path) -> Iterator[Label]:
    """Bath's headers are unknown, so a row counts if it has a serve's number and an outcome."""
    import openpyxl

    try:
        rows = list(openpyxl.load_workbook(path, data_only=True).worksheets[0].values)
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise StreamerError(f"{path.name} is not an Excel workbook: {error}") from error
    for row in rows:
        cells = [str(cell).strip().casefold().removesuffix(".0") for cell in row]
        number = next((cell for cell in cells if cell.isdecimal()), None)
        outcome = next((cell for cell in cells if cell in WORDS), None)
        if number and outcome:
            yield Label(f"4D_{int(number)}", outcome)


def _only_table(folder: Path, paths: list[Path]) -> Path:
    tables = [
        path
        for path in paths
        if path.suffix.lower() in (".csv", ".tsv", ".xlsx") and not path.name.startswith(("~", "."))
    ]
    if len(tables) != 1:
        raise StreamerError(
            f"{folder} has {len(tables)} tables beside its takes. Name one with --table: "
            "a CSV file with the columns file and outcome, and optionally player, x and y"
        )
    return tables[0]
