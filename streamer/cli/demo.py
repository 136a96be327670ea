"""`streamer demo`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The console's port: 8080, if it is free.")
    ] = None,
    memory: Annotated[Path | None, typer.Option(help="Keep the players' memories here.")] = None,
    record: Annotated[Path | None, typer.Option(help="Record to this .mcap file.")] = None,
    state: Annotated[Path | None, typer.Option(help="Keep the console's settings here.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Another seed is another match.")] = 0,
) -> None:
    """Run a simulated match through the real workers and sockets to simulated PTZ heads."""
    import tempfile

    from streamer.demo.court import demo_config, run_demo
    from streamer.runtime.signals import run_until_signal

    with tempfile.TemporaryDirectory(prefix="streamer-demo-") as scratch:
        config = demo_config(state or Path(scratch), port, memory, record)
        run_until_signal(run_demo(config, seed, seconds))
