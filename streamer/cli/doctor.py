"""`streamer doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from streamer.cli.options import AsJson


def command(
    config: Annotated[Path | None, typer.Argument(help="By default, an empty config.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check a config's inputs, broker, heads, models, calibrations and disk. It moves nothing."""
    import asyncio
    import logging

    import msgspec

    from streamer.config import load_config
    from streamer.doctor.examination import examine

    logging.disable(logging.ERROR)
    findings = asyncio.run(examine(load_config(config)))
    if as_json:
        print(msgspec.json.encode(findings).decode())
    else:
        for finding in findings:
            colour = {"ok": "green", "note": "yellow", "fail": "red"}[finding.verdict]
            verdict = typer.style(f"{finding.verdict:<4}", fg=colour)
            typer.echo(f"{verdict}  {finding.subject}: {finding.text}")
            if finding.mend:
                typer.echo(f"      {finding.mend}")
    raise typer.Exit(any(finding.verdict == "fail" for finding in findings))
