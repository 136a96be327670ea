"""Speed beside the baselines: python -m tools.bench [NAME] [FILE] [--json]."""

import importlib
import json
import sys
from pathlib import Path
from typing import Annotated
from unittest import SkipTest

import msgspec
import rich
import typer
from rich.table import Table

from streamer.errors import StreamerError

BENCHMARKS = ("vision", "forecast", "motion", "latency", "transports", "commands")


def main(
    name: Annotated[str | None, typer.Argument(help=" | ".join(BENCHMARKS))] = None,
    file: Annotated[Path | None, typer.Argument(exists=True, help="The input to time.")] = None,
    as_json: Annotated[bool, typer.Option("--json")] = False,
) -> None:
    """A ratio above 1 is in our favour. Run it on a quiet machine."""
    if name not in (None, *BENCHMARKS):
        raise typer.BadParameter(f"choose from {', '.join(BENCHMARKS)}")
    rows = []
    try:
        for chosen in [name] if name else BENCHMARKS:
            try:
                rows += importlib.import_module(f"tools.bench.{chosen}").run(file)
            except SkipTest as lack:
                print(f"left out {chosen}: {lack}", file=sys.stderr)
    except StreamerError as error:
        sys.exit(f"error: {error}")
    if as_json:
        print(json.dumps([msgspec.structs.asdict(row) | {"ratio": row.ratio} for row in rows]))
        return
    table = Table("name", "baseline", "ours", "theirs", "unit", "ratio", "note")
    for row in rows:
        figures = f"{row.ours:.4g}", f"{row.theirs:.4g}", row.unit, f"{row.ratio:.3g}"
        table.add_row(row.name, row.baseline, *figures, row.note)
    rich.print(table)


if __name__ == "__main__":
    typer.run(main)
