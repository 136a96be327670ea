"""What is on air."""

from streamer.messages.base import Message, Name, Stream


class Graphics(Message, kw_only=True):
    """The overlay's elements that the operator has taken out."""

    stream = Stream("graphics", "control", kept=True, key=None)

    hidden: list[Name] = []
