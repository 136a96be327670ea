"""The one error that users are meant to read."""

import importlib
from types import ModuleType


class StreamerError(Exception):
    """Bad input or set-up. The text names the cause; commands print it with no traceback."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise StreamerError(
            f"{error.name} is not installed. In the project's folder, run: pip install '.[{extra}]'"
        ) from error
