"""What a worker is: a synchronous processor, or an async service that holds a port to the bus."""

from collections.abc import AsyncIterator, Iterable, Mapping
from pathlib import Path
from typing import ClassVar, Protocol

import msgspec

from streamer.messages.base import Message
from streamer.messages.system import Status


class Settings(msgspec.Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """A table of the config. Fields typed `Path` are relative to the config file."""


class Processor:
    """A message in, messages out. It holds no socket, file or clock, so every run repeats exactly.

    Time comes from the messages, and may leap or go back when a sender restarts or a replay seeks.
    """

    inputs: ClassVar[tuple[type[Message], ...]] = ()
    # The model files in use, by task.
    models: Mapping[str, Path] = {}

    def handle(self, message: Message) -> Iterable[Message]:
        """Each output is delivered before the next is asked for: yield the urgent ones first."""
        raise NotImplementedError

    def finish(self) -> Iterable[Message]:
        """The input has ended: give up whatever was waiting for more."""
        return ()

    def tick_period(self) -> float:
        """Seconds until the next `Tick` is wanted, for a processor that takes ticks."""
        return 1.0

    def warm_up(self) -> None:
        """Compile every kernel that live input can reach, leaving no state behind."""

    def status(self) -> Status:
        return Status()


class Port(Protocol):
    """A service's connection to the bus. A service is a coroutine that runs until cancelled."""

    def now(self) -> float:
        """The time on the timeline."""

    def publish(self, message: Message) -> None:
        """Send a message stamped with `now()`. Never blocks."""

    def ingest(self, message: Message) -> None:
        """Send a message stamped by its source's own clock, to be mapped onto the timeline."""

    def subscribe(self, *types: type[Message], replays: bool = True) -> AsyncIterator[Message]:
        """The kept messages of these types, then all that follow, with or without rehearsals'."""

    def report(self, status: Status) -> None:
        """Set what `health` says of this service."""
