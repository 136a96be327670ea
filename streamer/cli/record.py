"""`streamer record`."""

from pathlib import Path
from typing import Annotated

import typer

from streamer.cli.options import ConfigFile, Topics, chosen_topics


def command(
    file: Annotated[
        Path | None, typer.Argument(help="An .mcap file. By default, named by court and date.")
    ] = None,
    config: ConfigFile = None,
    topic: Topics = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    listen: Annotated[
        str | None, typer.Option(help="With no service: take publishers at this address.")
    ] = None,
) -> None:
    """Write the streams of the config's running service to MCAP, until Ctrl-C or SIGTERM."""
    from streamer.bus.subscriber import Subscriber
    from streamer.config import load_config
    from streamer.errors import StreamerError
    from streamer.runtime.logs import log_for_command
    from streamer.runtime.record import record
    from streamer.runtime.signals import run_until_signal
    from streamer.storage.recording.layout import SUFFIX, new_path, recorded_topics
    from streamer.storage.recording.writer import RecordingWriter

    log_for_command()
    settings = load_config(config)
    settings.zeromq.check_address(listen)
    wanted = chosen_topics(
        topic, [*recorded_topics(settings.recording.video), *["jpeg"] * bool(listen)]
    )
    if file and file.suffix.lower() != SUFFIX:
        raise StreamerError(f"{file} must end in {SUFFIX}")
    path = file or new_path(settings.recording.path, settings.court)
    with (
        Subscriber(settings, wanted, listen) as subscriber,
        RecordingWriter(path, settings.recording) as writer,
    ):
        typer.echo(f"recording to {path}", err=True)
        run_until_signal(record(subscriber, writer, seconds, settings if listen else None))
    typer.echo(f"wrote {writer.count} messages to {path}", err=True)
