"""`streamer keys`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Path,
    clients: Annotated[list[str] | None, typer.Argument(help="A name for each client.")] = None,
) -> None:
    """Make ZeroMQ CURVE keys for a service and its clients. Existing keys stay as they are."""
    from streamer.bus.keys import ALLOWED, SERVICE, make_keys

    for path in make_keys(folder, clients or []):
        print(f"made {path}")
    print(
        f"Set `keys` under [zeromq] to {folder}. Give each client its own .key_secret file and "
        f"{SERVICE}.key. To shut one out, delete it from {folder / ALLOWED} and restart."
    )
