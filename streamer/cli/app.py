"""Builds a command line that loads only the command in use, and prints users' errors plainly."""

import importlib
import os
import sys
from collections.abc import Callable, Mapping

import typer

from streamer.errors import StreamerError


def run_commands(summary: str, package: str, commands: Mapping[str, tuple[str, str]]) -> None:
    """`commands` maps a name to its help line and its module, which defines `command`."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help=summary)(lambda: None)
    try:
        for name, (help_line, module) in commands.items():
            command: Callable[..., None] | typer.Typer = lambda: None  # noqa: E731
            if sys.argv[1:2] == [name]:
                command = importlib.import_module(f"{package}.{module}").command
            if isinstance(command, typer.Typer):
                app.add_typer(command, name=name, help=help_line)
            else:
                app.command(name, help=command.__doc__ or help_line)(command)
        app()
    except BrokenPipeError:
        # Python flushes stdout once more on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (StreamerError, OSError) as error:
        sys.exit(f"error: {error}")
