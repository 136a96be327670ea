"""The service's own messages: time, health, recording and replay."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from streamer.messages.base import Message, Seconds, Stream


class Tick(Message, kw_only=True):
    """The present moment."""

    stream = Stream("tick", "internal", latest=1, key=None)


class Status(msgspec.Struct):
    """What is wrong with a worker, if anything, and figures worth showing."""

    problem: str | None = None
    facts: dict[str, float | str] = {}


class StreamHealth(msgspec.Struct, kw_only=True):
    topic: str
    source: str
    # Messages a second, and seconds since the last.
    rate: float
    age: float
    count: int
    dropped: int
    malformed: int
    # Seconds from the sender's stamp until every local worker had handled it.
    latency_p50: float
    latency_p99: float
    # A steady stream that has stopped.
    dead: bool


class Health(Message, kw_only=True):
    """Sent once a second."""

    stream = Stream("health", "output", latest=1, key=None)

    court: str
    ready: bool
    problems: list[str]
    streams: list[StreamHealth]
    workers: dict[str, Status]


class Session(Message, kw_only=True):
    """The processors have started afresh, with this config (less secrets) and these models."""

    stream = Stream("session", "internal", key=None)

    config: dict[str, Any]
    models: dict[str, str]


class RecordCommand(Message, kw_only=True):
    """Start or stop recording. The `recorder` worker's facts show the open `file`."""

    stream = Stream("record_command", "control", kept=True, key=None)

    on: bool


class ReplayCommand(Message, kw_only=True):
    stream = Stream("replay_command", "control")

    paused: bool | None = None
    # Seconds from the start of the recording.
    seek: Seconds | None = None
    speed: Annotated[float, Meta(gt=0, le=1000)] | None = None


class ReplayState(Message, kw_only=True):
    """Sent twice a second by a running replay."""

    stream = Stream("replay_state", "control", latest=1)

    position: float
    duration: float | None
    speed: float
    paused: bool
