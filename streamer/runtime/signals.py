"""Ctrl-C and SIGTERM end a command in good order."""

import asyncio
import contextlib
import signal
from collections.abc import Coroutine


def run_until_signal(main: Coroutine[object, object, object]) -> None:
    """The first signal cancels `main`. Later ones are ignored, so that its clean-up completes."""

    async def guarded() -> None:
        task, loop = asyncio.ensure_future(main), asyncio.get_running_loop()

        def cancel() -> None:
            if not task.cancelling():
                task.cancel()

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(cancel))
        with contextlib.suppress(asyncio.CancelledError):
            await task

    asyncio.run(guarded())
