"""`streamer analyze`."""

from pathlib import Path
from typing import Annotated

import typer

from streamer.cli.options import ConfigFile, Corners, Topics, chosen_topics
from streamer.errors import StreamerError

RESULTS = ("track", "stroke", "serve", "skill", "forecast", "flight", "camera", "best_shot")


def command(
    files: Annotated[list[Path], typer.Argument(help="Tracks, takes, videos or recordings.")],
    config: ConfigFile = None,
    memory: Annotated[Path | None, typer.Option(help="Read and add to this memory store.")] = None,
    topic: Topics = None,
    player: Annotated[str | None, typer.Option(help="Whose strokes these are.")] = None,
    together: Annotated[bool, typer.Option("--together", help="Merge the files in time.")] = False,
    corners: Corners = None,
    masks: Annotated[Path | None, typer.Option(help="A folder for each frame's mask.")] = None,
    video: Annotated[Path | None, typer.Option(help="Write an annotated video.")] = None,
    index: Annotated[
        list[Path] | None, typer.Option(help="Write a stroke index, .csv or .vtt. Repeatable.")
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Rerun a recording, and fail if an output differs.")
    ] = False,
) -> None:
    """Process files with nothing dropped, and print each result as a line of JSON."""
    import contextlib
    import sys

    from msgspec.structs import replace

    from streamer.bus.wire import to_json
    from streamer.config import load_config
    from streamer.runtime.analysis import Analysis
    from streamer.runtime.logs import log_for_command
    from streamer.sources.corners import parse_corners
    from streamer.steering.settings import virtual_heads
    from streamer.storage.recording.reader import without_later_parts

    log_for_command()
    files = without_later_parts(files)
    if compare:
        _compare(files, config)
        return
    wanted = chosen_topics(topic, RESULTS)
    settings = load_config(config)
    settings = replace(settings, heads=settings.heads or virtual_heads())
    if "preview" not in wanted:
        settings = replace(settings, vision=replace(settings.vision, preview_rate=0))
    if player:
        settings = replace(settings, motion=replace(settings.motion, player=player))
        settings = replace(settings, postures=replace(settings.postures, player=player))
    runs = [files] if together else [[file] for file in files]
    if (video or index) and len(runs) > 1:
        raise StreamerError("--video and --index take one file at a time")
    for output in filter(None, (video, *(index or ()))):
        if output.resolve() in {file.resolve() for file in files}:
            raise StreamerError(f"{output} is an input, and would be overwritten")

    with contextlib.ExitStack() as stack:
        analysis = Analysis(settings, files, parse_corners(corners), masks)
        # A memory that lasts for this command carries a player from one match to the next.
        if memory or len(runs) > 1:
            from streamer.storage.memories import MemoryStore

            analysis.store = stack.enter_context(MemoryStore(memory))
        if video:
            from streamer.coaching.annotate import AnnotatedVideo

            analysis.sinks.append(stack.enter_context(AnnotatedVideo(video)).add)
        for path in index or ():
            from streamer.coaching.stroke_index import StrokeIndex

            analysis.sinks.append(stack.enter_context(StrokeIndex(path)).add)
        write = sys.stdout.buffer.write
        failures = 0
        for run in runs:
            try:
                for name, message in analysis.results(run, wanted):
                    write(to_json(message, source=name) + b"\n")
            except StreamerError as error:
                if len(runs) == 1:
                    raise
                typer.echo(f"error: {error}", err=True)
                failures += 1
            sys.stdout.flush()
        if failures:
            raise StreamerError(f"{failures} of the {len(runs)} files could not be analysed")


def _compare(files: list[Path], config: Path | None) -> None:
    from streamer.config import load_config
    from streamer.runtime.compare import compare
    from streamer.storage.recording.reader import Recording

    for file in files:
        result = compare(Recording(file), load_config(config) if config else None)
        for note in sorted(result.notes):
            typer.echo(f"note: {note}", err=True)
        if result.difference:
            typer.echo(f"{file.name}: {result.difference}")
            raise typer.Exit(1)
        counts = ", ".join(f"{count} {topic}" for topic, count in result.matched.most_common())
        typer.echo(f"{file.name}: all {result.matched.total()} outputs are the same ({counts})")
