"""Starts the worker processes, restarts one that dies or hangs, and stops the heads for it."""

import asyncio
import contextlib
import logging
import os
import sys
import time
import uuid
from collections.abc import Awaitable, Callable, Collection

import msgspec
from msgspec.structs import replace

from streamer.bus.clock import Timeline
from streamer.bus.ports import free_address
from streamer.config import Config, to_plain
from streamer.errors import StreamerError
from streamer.runtime.orders import REFUSED, Orders
from streamer.runtime.placement import SIMULATION, placement
from streamer.runtime.processors import CORE
from streamer.steering.settings import HeadSettings

# Seconds without a beat: the heads are stopped, and then the process is killed.
STALLED = 1.0
HUNG = 6.0
# The first start compiles the kernels.
STARTING = 300.0
STOPPING = 10.0
LONGEST_PAUSE = 5.0

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(
        self,
        config: Config,
        only: Collection[str] = (),
        json_logs: bool = False,
        log_level: int = logging.INFO,
    ) -> None:
        self._config = config
        self._placement = placement(config)
        for name in set(only) - self._placement.keys():
            raise StreamerError(
                f"no process is named {name}. Allowed: {', '.join(self._placement)}"
            )
        if not config.zeromq.link:
            if only:
                raise StreamerError("to run some of the processes, set `zeromq.link` in the config")
            config = replace(config, zeromq=replace(config.zeromq, link=_private_address()))
        self._names = [name for name in self._placement if name in only or not only]
        self._orders = Orders(
            process="",
            config=to_plain(config),
            epoch=Timeline().epoch,
            local_spokes=[name for name in self._names if name != CORE],
            json_logs=json_logs,
            log_level=log_level,
        )
        self.children: dict[str, asyncio.subprocess.Process] = {}
        self._started = {name: asyncio.Event() for name in self._names}

    async def run(self, when_ready: Callable[[], Awaitable[None]]) -> None:
        """Until cancelled. It raises StreamerError if a process cannot start the first time."""
        tasks = [asyncio.create_task(self._keep(name)) for name in self._names]
        tasks.append(asyncio.create_task(self._once_ready(when_ready)))
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            # The hub stops the heads and sends its last shots while the others still listen.
            await self._stop(CORE)
            await asyncio.gather(*(self._stop(name) for name in self._names if name != SIMULATION))
            await self._stop(SIMULATION)

    async def _once_ready(self, job: Callable[[], Awaitable[None]]) -> None:
        for started in self._started.values():
            await started.wait()
        await job()

    async def _keep(self, name: str) -> None:
        pause = 0.1
        while True:
            began = time.monotonic()
            child = self.children[name] = await self._start(name)
            cause = await self._watch(name, child)
            with contextlib.suppress(ProcessLookupError):
                child.kill()
            await self._stop_heads(name)
            await child.wait()
            if not self._started[name].is_set() and child.returncode == 1:
                raise StreamerError(cause or f"the {name} process could not start")
            log.error("%s %s: restarting it", name, cause or f"ended with {child.returncode}")
            pause = 0.1 if time.monotonic() - began > 20 else min(2 * pause, LONGEST_PAUSE)
            await asyncio.sleep(pause)

    async def _start(self, name: str) -> asyncio.subprocess.Process:
        child = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "streamer.runtime.process", name),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            # Out of our group, it survives whatever kills us for long enough to stop the heads.
            start_new_session=True,
            # Idle BLAS threads spin, and would take a core from the other processes.
            env={"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", **os.environ},
        )
        assert child.stdin
        child.stdin.write(msgspec.json.encode(replace(self._orders, process=name)) + b"\n")
        log.info("started %s, pid %d: %s", name, child.pid, ", ".join(self._placement[name]))
        return child

    async def _watch(self, name: str, child: asyncio.subprocess.Process) -> str | None:
        """Return when the process has ended or hung, with the cause if it gave one."""
        assert child.stdout
        patience, stalled = STARTING, False
        while True:
            try:
                line = await asyncio.wait_for(child.stdout.readline(), patience)
            except TimeoutError:
                if stalled or patience == STARTING:
                    return "hung"
                await self._stop_heads(name)
                patience, stalled = HUNG - STALLED, True
                continue
            if not line or line.startswith(REFUSED):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(child.wait(), STALLED)
                return line[1:].decode().strip() or None
            patience, stalled = STALLED, False
            self._started[name].set()

    async def _stop(self, name: str) -> None:
        if (child := self.children.get(name)) and child.stdin and child.returncode is None:
            child.stdin.close()
            try:
                await asyncio.wait_for(
                    child.wait(), STOPPING if self._started[name].is_set() else 0
                )
            except TimeoutError:
                child.kill()
                await child.wait()
            if child.returncode and self._started[name].is_set():
                await self._stop_heads(name)

    async def _stop_heads(self, process: str) -> None:
        """VISCA has no time-out: a head turns until someone stops it."""
        workers = self._placement[process]
        heads = [head for head in self._config.heads if f"head {head.name}" in workers]
        await asyncio.gather(*map(_stop_head, heads))


async def _stop_head(head: HeadSettings) -> None:
    from streamer.steering.drivers.service import stop

    try:
        await asyncio.wait_for(stop(head), 3)
    except (StreamerError, OSError) as error:
        log.error("could not stop the head %s: %s", head.name, str(error) or "no answer")


def _private_address() -> str:
    if sys.platform == "linux":
        return f"ipc://@streamer-{uuid.uuid4().hex}"
    return free_address()
