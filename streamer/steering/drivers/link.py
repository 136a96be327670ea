"""What every protocol gives the driver."""

import asyncio
from collections.abc import Callable
from typing import Protocol

from streamer.messages.steering import HeadState

# Pan, tilt and zoom.
Steps = tuple[int, int, int]
STOP: Steps = (0, 0, 0)
# Seconds between position inquiries while the head moves and at rest, and how long it may coast.
POLL_MOVING, POLL_RESTING, COASTING = 0.05, 0.25, 1.0
# Seconds without a reply after which a head counts as gone, and between tries to reach it.
SILENCE, RECONNECT = 1.0, 0.5

Clock = Callable[[], float]
Listener = Callable[[HeadState], None]


class Link(Protocol):
    """Keeps a head at the wanted steps. Until `want` is called, it commands nothing."""

    # Set while the head has acknowledged the wanted steps.
    confirmed: asyncio.Event

    @property
    def problem(self) -> str | None: ...

    @property
    def facts(self) -> dict[str, float | str]: ...

    def want(self, steps: Steps) -> None: ...

    def insist(self) -> None:
        """Send the wanted steps again, though the head has acknowledged them."""

    async def run(self) -> None:
        """Talk to the head until cancelled, reconnecting as needed."""
