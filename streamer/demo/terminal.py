"""The demo's live view: rates, latencies and predictions."""

import asyncio
from collections import deque
from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from streamer.bus.subscriber import Subscriber
from streamer.config import Config
from streamer.messages.base import Message
from streamer.messages.forecast import Forecast
from streamer.messages.motion import Serve, Stroke
from streamer.messages.steering import HeadState
from streamer.messages.system import Health

TOPICS = ("health", "forecast", "stroke", "serve", "head_state")
SHOWN = ("frame", "ball", "markers", "track", "forecast", "stroke", "camera")


class Terminal:
    """Redrawn in place on a terminal. A pipe gets each event, and the table at the end."""

    def __init__(self, config: Config) -> None:
        self._console = Console(highlight=False, markup=False)
        self._live = Live(console=self._console, auto_refresh=False)
        self._events: deque[str] = deque(maxlen=6)
        self._heads: dict[str, HeadState] = {}
        self._health: Health | None = None
        url = config.web.url()
        print(
            f"Console  {url}\nOverlay  {url}overlay\nStreams  {config.zeromq.outputs}", flush=True
        )

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.update(self._view())
        self._live.stop()
        self._console.line()

    async def follow(self, subscriber: Subscriber) -> None:
        while True:
            for envelope in subscriber.poll():
                self._note(envelope.message)
            if self._console.is_terminal:
                self._live.update(self._view(), refresh=True)
            await asyncio.sleep(0.25)

    def _note(self, message: Message) -> None:
        if isinstance(message, Health):
            self._health = message
        elif isinstance(message, HeadState):
            self._heads[message.head] = message
        elif self._console.is_terminal:
            self._events.append(_sentence(message))
        else:
            print(_sentence(message), flush=True)

    def _view(self) -> Group:
        table = Table("stream", "source", title="Simulated match", box=None, title_justify="left")
        for heading in ("count", "rate /s", "p50 ms", "p99 ms", "dropped"):
            table.add_column(heading, justify="right")
        rows = [row for row in self._health.streams if row.topic in SHOWN] if self._health else []
        for row in sorted(rows, key=lambda row: SHOWN.index(row.topic)):
            latencies = (f"{1000 * seconds:.2f}" for seconds in (row.latency_p50, row.latency_p99))
            figures = str(row.count), f"{row.rate:.0f}", *latencies, str(row.dropped)
            table.add_row(row.topic, row.source, *figures)
        heads = [
            f"head {name:<6} pan {at.pan:+6.1f}°  tilt {at.tilt:+6.1f}°  zoom {at.zoom:4.1f}x"
            for name, at in sorted(self._heads.items())
        ]
        problems = [Text(line, "red") for line in (self._health.problems if self._health else ())]
        lines = (Text(line, no_wrap=True) for line in ("", *heads, "", *self._events))
        return Group("", table, *lines, *problems)


def _sentence(message: Message) -> str:
    match message:
        case Forecast(contact=contact, outcome=odds):
            return (
                f"forecast  {message.stage:<6} {message.player} meets it at "
                f"({contact.x:+5.1f}, {contact.y:+4.1f}); "
                f"winner {odds.winner:.0%}, error {odds.error:.0%}"
            )
        case Stroke():
            kind = message.kind.replace("_", " ")
            return (
                f"stroke    {message.player}: {kind} ({message.sensor}, {message.confidence:.0%})"
            )
    assert isinstance(message, Serve)
    return (
        f"serve     {message.player}: contact at {message.contact_height:.2f} m, "
        f"{message.speed_of} at {message.speed:.0f} m/s"
    )
