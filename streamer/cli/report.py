"""`streamer report`."""

from pathlib import Path
from typing import Annotated

import typer

from streamer.cli.options import ConfigFile
from streamer.errors import StreamerError


def command(
    files: Annotated[list[Path], typer.Argument(help="Recordings, takes, tracks, or folders.")],
    out: Annotated[Path, typer.Option(help="The folder for the pages.")] = Path("reports"),
    config: ConfigFile = None,
    player: Annotated[str | None, typer.Option(help="Whose takes these are.")] = None,
    model: Annotated[Path | None, typer.Option(help="A model from streamer-train skill.")] = None,
    memory: Annotated[
        Path | None,
        typer.Option(help="A store of earlier ratings, for the trend. It is only read."),
    ] = None,
) -> None:
    """Write a page and a table of strokes for each player.

    A take with no name in it belongs to --player, or else to PLAYER in PLAYER_anything.bvh.
    """
    from msgspec.structs import replace

    from streamer.config import load_config
    from streamer.runtime.logs import log_for_command
    from streamer.runtime.reporting import write_reports

    log_for_command()
    settings = load_config(config)
    settings = replace(
        settings,
        motion=replace(settings.motion, player=player or settings.motion.player),
        skill=replace(settings.skill, model=model or settings.skill.model),
    )
    if memory and not memory.is_file():
        raise StreamerError(f"there is no memory store at {memory}")
    if config and not memory and settings.memory_path.is_file():
        memory = settings.memory_path
    for path in write_reports(files, settings, memory, out):
        print(path)
