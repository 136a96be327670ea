"""What is on air."""

from typing import Annotated

from msgspec import Meta

from streamer.messages.base import Message, Name, Stream

ELEMENTS = ("court", "perspective", "odds", "stroke", "serve", "tendencies")


class Graphics(Message, kw_only=True):
    """The overlay's elements that the operator has taken out. "all" takes out the whole page."""

    stream = Stream("graphics", "control", kept=True, key=None)

    hidden: Annotated[list[Name], Meta(max_length=32)] = []


class Truth(Message, kw_only=True):
    """The simulated match's present moment, from which a simulated head draws its picture.

    The parts are float32: the players as [player, joint, xyz], and the ball's xyz or NaN.
    """

    stream = Stream("truth", "internal", latest=1, key=None)

    parts: tuple[memoryview, ...] = ()
