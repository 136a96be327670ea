"""`streamer run`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    config: Annotated[Path, typer.Argument(help="A TOML config. An empty file is a valid one.")],
    process: Annotated[
        list[str] | None, typer.Option(help="Run only this process on this host. Repeatable.")
    ] = None,
    json_logs: Annotated[bool, typer.Option("--json-logs", help="Log lines of JSON.")] = False,
) -> None:
    """Run the court-side service until Ctrl-C or SIGTERM."""
    import logging

    from streamer.config import load_config
    from streamer.runtime.logs import log_for_service
    from streamer.runtime.signals import run_until_signal
    from streamer.runtime.supervisor import Supervisor

    settings = load_config(config)
    log_for_service("supervisor", json_logs)

    async def announce() -> None:
        addresses = f"inputs {settings.zeromq.inputs}, outputs {settings.zeromq.outputs}"
        console = f", console {settings.web.url()}" if settings.web.enabled else ""
        logging.getLogger(__name__).info("ready: %s%s", addresses, console)

    run_until_signal(Supervisor(settings, process or (), json_logs).run(announce))
