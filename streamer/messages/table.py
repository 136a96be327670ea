"""The stream table: every topic and its message type, whose `stream` says how it is delivered."""

from streamer.messages import (
    forecast,
    graphics,
    memory,
    motion,
    skill,
    steering,
    system,
    tracking,
    video,
    vision,
)
from streamer.messages.base import Message

STREAMS: dict[str, type[Message]] = {
    kind.stream.topic: kind
    for module in (
        video,
        tracking,
        motion,
        vision,
        forecast,
        skill,
        steering,
        graphics,
        memory,
        system,
    )
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Message) and kind is not Message
}


def topics(*roles: str) -> list[str]:
    return [topic for topic, kind in STREAMS.items() if kind.stream.role in roles]
