"""`streamer replay`."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from streamer.cli.options import ConfigFile, Corners, Topics, chosen_topics


def _speed(text: str) -> float:
    speed = math.inf if text in ("max", "0") else float(text)
    if not speed > 0:
        raise typer.BadParameter("it must be above 0, or max")
    return speed


def command(
    files: Annotated[list[Path], typer.Argument(help="Several files play at once.")],
    config: ConfigFile = None,
    speed: Annotated[
        float,
        typer.Option(parser=_speed, metavar="X|max", help="max: as fast as they are taken."),
    ] = 1.0,
    start: Annotated[float, typer.Option(min=0, help="Seconds to skip.")] = 0.0,
    topic: Topics = None,
    corners: Corners = None,
    as_live: Annotated[
        bool, typer.Option("--as-live", help="Let it move real heads and write to live memories.")
    ] = False,
    listen: Annotated[
        str | None, typer.Option(help="With no service: serve subscribers at this address.")
    ] = None,
    wait: Annotated[bool, typer.Option(help="Begin only when someone is listening.")] = True,
) -> None:
    """Publish recordings or other files as live streams, to the service of the config."""
    import contextlib
    import heapq

    from streamer.bus.envelope import Via
    from streamer.bus.publisher import Publisher
    from streamer.bus.subscriber import Subscriber
    from streamer.config import load_config
    from streamer.files import describe, read
    from streamer.messages.base import Message
    from streamer.runtime.logs import log_for_command
    from streamer.runtime.replay import Replay, skipped_to
    from streamer.runtime.signals import run_until_signal
    from streamer.sources.corners import calibrated, parse_corners
    from streamer.storage.recording import reader

    log_for_command()
    settings = load_config(config)
    settings.zeromq.check_address(listen)
    wanted = chosen_topics(topic, reader.INPUTS)
    landmarks = parse_corners(corners)
    files = reader.without_later_parts(files)
    duration = max(describe(file, settings).get("duration", 0.0) for file in files)

    def one_file(file: Path, offset: float) -> Iterator[Message]:
        if reader.accepts(file):
            return reader.Recording(file).messages(wanted, offset)
        return (m for m in skipped_to(read(file, settings), offset) if m.stream.topic in wanted)

    def read_from(offset: float) -> Iterator[Message]:
        merged = heapq.merge(*(one_file(file, offset) for file in files), key=lambda m: m.time)
        return calibrated(merged, landmarks)

    async def play() -> None:
        via = Via(replay=not as_live, lossless=math.isinf(speed))
        async with Publisher(settings, via, listen, wait) as publisher:
            with (
                contextlib.nullcontext()
                if listen
                else Subscriber(settings, ["replay_command"]) as console
            ):
                sent = await Replay(read_from, publisher, speed, console, duration or None).play(
                    start
                )
        typer.echo(f"sent {sent} messages", err=True)

    run_until_signal(play())
