"""Turns JPEG messages from the bus into frames."""

from collections.abc import Iterable

import av

from streamer.contracts import Processor
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.video import Jpeg
from streamer.sources.video.convert import from_av
from streamer.sources.video.decode import SIZE_LIMIT, TOO_BIG_OR_DAMAGED


class JpegDecoder(Processor):
    inputs = (Jpeg,)

    def handle(self, message: Message) -> Iterable[Message]:
        assert isinstance(message, Jpeg)
        if len(message.parts) != 1 or bytes(message.parts[0][:2]) != b"\xff\xd8":
            raise StreamerError("a jpeg message needs one part that holds a JPEG picture")
        # A codec of its own for each picture, so that none depends on an earlier one's tables.
        codec = av.CodecContext.create("mjpeg", "r")
        codec.options = {**SIZE_LIMIT, "err_detect": "explode"}
        codec.thread_count = 1
        try:
            (picture,) = codec.decode(av.Packet(bytes(message.parts[0])))
        except (av.FFmpegError, ValueError) as error:
            raise StreamerError(f"cannot decode the JPEG: {TOO_BIG_OR_DAMAGED}") from error
        return [from_av(picture, message.time, message.source, message.index)]
