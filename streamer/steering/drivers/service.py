"""Runs a head's driver, and sees that no failure leaves the head turning."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from streamer.contracts import Port
from streamer.errors import StreamerError
from streamer.messages.steering import Drive, HeadCommand, HeadState
from streamer.messages.system import Status
from streamer.steering.drivers.link import STOP, Clock, Link, Listener
from streamer.steering.drivers.onvif import OnvifLink
from streamer.steering.drivers.visca import ViscaLink
from streamer.steering.profiles import profile_of
from streamer.steering.settings import HeadSettings

# Seconds without a `drive` after which the head is stopped, and the age at which one is ignored.
WATCHDOG = 0.5
# Seconds for which a stop is repeated to a head that does not answer. ONVIF connects slowly.
PATIENCE = {"visca": 2.0, "visca-udp": 2.0, "visca-tcp": 2.0, "onvif": 10.0}

log = logging.getLogger(__name__)


@asynccontextmanager
async def connected(
    head: HeadSettings, listen: Listener = lambda _: None, now: Clock = time.monotonic
) -> AsyncIterator[Link]:
    kind = OnvifLink if head.protocol == "onvif" else ViscaLink
    link = kind(head, profile_of(head), now, listen)
    task = asyncio.create_task(link.run())
    try:
        yield link
    finally:
        task.cancel()
        await asyncio.wait([task])


async def drive(head: HeadSettings, port: Port) -> None:
    """Pass `drive` to the head, and publish its position as `head_state`."""
    orders = port.subscribe(Drive, HeadCommand)
    stopped = False
    try:
        async with connected(head, port.publish, port.now) as link:
            link.want(STOP)
            reporter = asyncio.create_task(_report(head, link, port))
            watchdog = asyncio.get_running_loop().call_later(WATCHDOG, link.want, STOP)
            try:
                async for message in orders:
                    if isinstance(message, HeadCommand):
                        # STOP does not wait for steering, and stops a move that is not ours too.
                        if message.stop and message.head in (None, head.name):
                            link.want(STOP)
                            link.insist()
                    elif isinstance(message, Drive) and message.head == head.name:
                        fresh = port.now() - message.time < WATCHDOG
                        steps = (message.pan, message.tilt, message.zoom) if fresh else STOP
                        link.want(steps)
                        watchdog.cancel()
                        watchdog = asyncio.get_running_loop().call_later(WATCHDOG, link.want, STOP)
            finally:
                reporter.cancel()
                watchdog.cancel()
                link.want(STOP)
                stopped = link.confirmed.is_set()
    finally:
        # On a link of its own, since a shutdown may have cancelled the other's task.
        if not stopped:
            try:
                await stop(head)
            except StreamerError as error:
                log.warning("%s", error)


async def _report(head: HeadSettings, link: Link, port: Port) -> None:
    while True:
        await asyncio.sleep(1.0)
        problem = link.problem
        port.report(Status(problem and _trouble(head, problem), dict(link.facts)))


async def stop(head: HeadSettings) -> None:
    """Stop the head, repeating the order until it is acknowledged."""
    if head.protocol == "virtual":
        return
    async with connected(head) as link:
        link.want(STOP)
        try:
            await asyncio.wait_for(link.confirmed.wait(), PATIENCE[head.protocol])
        except TimeoutError:
            raise StreamerError(
                _trouble(head, f"the stop was not acknowledged ({link.problem})")
            ) from None


async def probe(head: HeadSettings) -> str:
    """Say where the head points, without moving it."""
    if head.protocol == "virtual":
        return "virtual, so it only gives `camera` messages"
    states: asyncio.Queue[HeadState] = asyncio.Queue()
    async with connected(head, states.put_nowait) as link:
        # By the second position, the model is known too.
        await next_state(head, link, states)
        state = await next_state(head, link, states)
        model, known = link.facts.get("model"), profile_of(head).model_ids
    found = f"answers at pan {state.pan:.1f}, tilt {state.tilt:.1f}, zoom {state.zoom:.1f}"
    if model and known and int(str(model), 16) not in known:
        return f"{found}; but its model, {model}, is not its profile's: check `profile`"
    return found


async def next_state(head: HeadSettings, link: Link, states: asyncio.Queue[HeadState]) -> HeadState:
    try:
        return await asyncio.wait_for(states.get(), PATIENCE[head.protocol])
    except TimeoutError:
        advice = "check its power, host, port, protocol and profile"
        raise StreamerError(_trouble(head, f"{link.problem or 'no position'}; {advice}")) from None


def _trouble(head: HeadSettings, problem: str) -> str:
    host, port = head.address
    return f"head {head.name} ({head.protocol} at {host}:{port}): {problem}"
