"""A message with the facts of its journey, which processors never see."""

import msgspec

from streamer.messages.base import Message, Name, Seconds


class Via(msgspec.Struct, kw_only=True, frozen=True, omit_defaults=True, gc=False):
    """How an input came. Every message that it causes shares this."""

    # Names a clock that several sources share.
    sender: Name = ""
    # The input's topic, its sender's own stamp, and its arrival on the timeline.
    cause: Name = ""
    sent: Seconds | None = None
    received: Seconds | None = None
    # Seconds by which message times run ahead of the present, as they do in a fast replay.
    lead: Seconds = 0.0
    # A rehearsal: it moves no real head and leaves no memory.
    replay: bool = False
    # The sender waits for us, so nothing need be dropped.
    lossless: bool = False


class Envelope(msgspec.Struct, gc=False):
    message: Message
    via: Via = Via()
    # The worker that made it; empty if it came from outside.
    by: str = ""
    seq: int | None = None
    # A kept message that is being delivered again.
    restored: bool = False

    def at_present(self) -> Message:
        return self.message.shifted(-self.via.lead)

    def again(self) -> "Envelope":
        return Envelope(self.message, self.via, restored=True)
