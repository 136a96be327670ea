"""A worker process. It reads its orders on stdin, and shows that it lives on stdout."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import sys
import threading
import time
from typing import Any

import msgspec

from streamer.bus.clock import Timeline
from streamer.config import from_plain
from streamer.errors import StreamerError
from streamer.runtime.hub import Hub
from streamer.runtime.logs import log_for_service
from streamer.runtime.orders import BEAT, BEAT_SECONDS, REFUSED, Orders
from streamer.runtime.placement import placement, services
from streamer.runtime.processors import CORE
from streamer.runtime.spoke import Spoke

# An orphan that cannot finish within this long goes anyway.
EXIT_SECONDS = 8.0


async def work(orders: Orders, pulse: int) -> None:
    config = from_plain(orders.config)
    names = placement(config)[orders.process]
    timeline = Timeline(orders.epoch)
    node: Hub | Spoke
    if orders.process == CORE:
        node = Hub(config, names, timeline)
    else:
        node = Spoke(config, names, timeline, orders.process)
    node.warm_up()
    tasks = [
        asyncio.create_task(node.serve(name, service))
        for name, service in services(config).items()
        if name in names
    ]
    try:
        await asyncio.sleep(0)
        await node.open(orders.local_spokes)
        # A full collection of all that was imported would stall a frame by tens of milliseconds.
        gc.freeze()
        await asyncio.gather(node.run(), _beat(pulse))
    finally:
        try:
            await node.close()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


async def _beat(pulse: int) -> None:
    with contextlib.suppress(BrokenPipeError):
        while os.write(pulse, BEAT):
            await asyncio.sleep(BEAT_SECONDS)


def _stop_with_supervisor(loop: asyncio.AbstractEventLoop, task: asyncio.Task[Any]) -> None:
    """Stdin closes when the supervisor says stop, and also when it is killed."""
    os.read(sys.stdin.fileno(), 1)
    with contextlib.suppress(RuntimeError):
        loop.call_soon_threadsafe(task.cancel)
    time.sleep(EXIT_SECONDS)
    os._exit(1)


def main() -> int:
    orders = msgspec.json.decode(sys.stdin.buffer.readline(), type=Orders)
    log_for_service(orders.process, orders.json_logs, orders.log_level)
    # The supervisor stops its processes in order, whoever else was signalled.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    pulse = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Windows' default loop cannot watch ZeroMQ's or MQTT's sockets.
    loop = asyncio.SelectorEventLoop()
    task = loop.create_task(work(orders, pulse))
    threading.Thread(target=_stop_with_supervisor, args=(loop, task), daemon=True).start()
    try:
        loop.run_until_complete(task)
    except StreamerError as error:
        os.write(pulse, REFUSED + str(error).encode() + b"\n")
        return 1
    except asyncio.CancelledError:
        # Give ZeroMQ's thread a moment to pass on the last messages.
        time.sleep(0.1)
    return 0


if __name__ == "__main__":
    status = main()
    logging.shutdown()
    # A decoder's thread may be stuck in a read.
    os._exit(status)
