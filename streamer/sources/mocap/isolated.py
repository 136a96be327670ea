"""Reads binary formats in a helper process.

A damaged file can make ezc3d or SciPy crash, spin or eat all memory, and that must not take the
caller with it. One helper serves file after file, and is replaced when it dies.
"""

import atexit
import contextlib
import faulthandler
import importlib
import os
import subprocess
import sys
import threading
from functools import cache
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from streamer.errors import StreamerError
from streamer.sources.mocap.take import Raw

# What the helper may spend on a file: this much, and more for each byte.
SECONDS, SECONDS_PER_BYTE = 5, 2e-6
MEMORY, MEMORY_PER_BYTE = 2**30, 60

_turn = threading.Lock()


def read_isolated(module: str, path: Path) -> Raw:
    """The result of `read(path)` in the named module of this package."""
    with _turn:
        helper = _helper(os.getpid())
        assert helper.stdin and helper.stdout
        try:
            _send(helper.stdin, [module, os.fsencode(path.absolute())])
            answer = _receive(helper.stdout)
        except BaseException as error:
            # After an interrupt too: the answer would otherwise go to the next caller.
            _stop(helper)
            _helper.cache_clear()
            if isinstance(error, EOFError | BrokenPipeError):
                raise StreamerError("it is damaged: its reader crashed or gave up") from None
            raise
    if isinstance(answer, str):
        raise StreamerError(answer)
    shape, data = answer.pop("points")
    return Raw(**answer, points=np.frombuffer(data, np.float32).reshape(shape))


@cache
def _helper(owner: int) -> subprocess.Popen[bytes]:
    """Cached by the owner's process id, so that a forked child starts its own."""
    paths = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    helper = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | paths,
    )
    atexit.register(_stop, helper)
    return helper


def _stop(helper: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(BrokenPipeError), helper:
        helper.kill()


def _send(pipe: IO[bytes], value: object) -> None:
    data = msgspec.msgpack.encode(value)
    pipe.write(len(data).to_bytes(8))
    pipe.write(data)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> Any:
    size = int.from_bytes(pipe.read(8))
    data = pipe.read(size)
    if not data or len(data) < size:
        raise EOFError
    return msgspec.msgpack.decode(data)


def _answer(module: str, path: Path) -> dict[str, Any] | str:
    read = importlib.import_module(f"{__package__}.{module}").read
    try:
        _limit(path.stat().st_size)
        raw = read(path)
        points = np.ascontiguousarray(raw.points, np.float32)
        return vars(raw) | {"points": (points.shape, points.tobytes())}
    except (StreamerError, PermissionError) as error:
        return str(error)
    except Exception as error:  # The libraries raise nearly every kind.
        return f"it is cut short or damaged ({ascii(str(error) or type(error).__name__)[:120]})"
    finally:
        faulthandler.cancel_dump_traceback_later()


def _limit(size: int) -> None:
    faulthandler.dump_traceback_later(SECONDS + SECONDS_PER_BYTE * size, exit=True)
    # Windows has no such limit, and the caller's own may be lower already.
    with contextlib.suppress(ImportError, ValueError):
        import resource

        _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY + MEMORY_PER_BYTE * size, ceiling))


def _serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    # What a library prints must not land among the answers.
    os.dup2(2, 1)
    with contextlib.suppress(EOFError):
        while True:
            module, path = _receive(sys.stdin.buffer)
            _send(answers, _answer(module, Path(os.fsdecode(path))))


if __name__ == "__main__":
    _serve()
