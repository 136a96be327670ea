"""Players' memories. Processors ask and tell by message, so the disk stays off their path."""

from typing import Any, Literal

import msgspec

from streamer.messages.base import Count, Message, Name, Stream

Kind = Literal["shot", "rating"]
# Seconds after which the store's process must have died with an unanswered `Recall`.
ASK_AGAIN = 30.0


class Entry(msgspec.Struct, kw_only=True):
    """One line of a player's log. One with the same kind, match, point and strike replaces it."""

    player: Name
    kind: Kind = "shot"
    match: Name
    point: Name
    strike: Count
    # Raw events and context as plain JSON values, never a model's state.
    data: dict[str, Any]
    # Unix time at which the store first saw it, which orders the log. The store sets it.
    stored: float = 0.0


class Remember(Message, kw_only=True):
    stream = Stream("remember", "internal")

    entry: Entry


class Recall(Message, kw_only=True):
    """Asks for a player's newest entries."""

    stream = Stream("recall", "internal")

    player: str
    kind: Kind
    limit: int


class Memories(Message, kw_only=True):
    """The answer to `Recall`, oldest first; sent again when someone else changes the log.

    Live it arrives a little later, so it may lack what was remembered since `time`.
    """

    stream = Stream("memories", "internal")

    player: str
    kind: Kind
    entries: list[Entry]
    # Matches that were forgotten, or moved to another player, since the last answer.
    withdrawn: list[str] = []
