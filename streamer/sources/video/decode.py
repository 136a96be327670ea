"""Decoding that files and live cameras share: size limits, damage and time stamps."""

from collections.abc import Iterable, Iterator

import av
from av.container import InputContainer

from streamer.errors import StreamerError
from streamer.messages.video import MAX_PIXELS, check_size

# FFmpeg then refuses a huge picture from its header, before allocating it.
SIZE_LIMIT = {"max_pixels": str(MAX_PIXELS)}
# A file's name is only a name: neither a URL nor a pattern.
FILE_OPTIONS = SIZE_LIMIT | {"protocol_whitelist": "file", "pattern_type": "none"}
TOO_BIG_OR_DAMAGED = f"it is damaged, or its picture is over the limit of {MAX_PIXELS:,} pixels"
DEFAULT_RATE = 25.0
# A stamp further ahead than this is damage or a splice.
LONGEST_GAP = 60.0
# Packets in a row with no picture: more than any wait for a key frame.
MOST_BARREN_PACKETS = 1000


def video_stream(container: InputContainer) -> av.VideoStream:
    # The first may be a thumbnail, or a preview track.
    stream = max(container.streams.video, key=_area, default=None)
    if stream is None:
        raise StreamerError("it holds no video")
    codec = stream.codec_context
    if codec is None:
        raise StreamerError("its video codec is unknown")
    if codec.width and codec.height:
        try:
            check_size(codec.width, codec.height)
        except ValueError as error:
            raise StreamerError(str(error)) from error
    codec.options = dict(SIZE_LIMIT)
    return stream


def _area(stream: av.VideoStream) -> int:
    codec, cover = stream.codec_context, av.stream.Disposition.attached_pic
    return 0 if codec is None or cover in stream.disposition else codec.width * codec.height


def frame_rate(stream: av.VideoStream) -> float:
    stated = (stream.average_rate, stream.guessed_rate)
    return next((float(rate) for rate in stated if rate and 0.01 <= rate <= 1000), DEFAULT_RATE)


class Decoder:
    def __init__(self, container: InputContainer) -> None:
        self.stream = video_stream(container)
        self.damaged = 0
        self.packets: Iterator[av.Packet] = container.demux(self.stream)

    def decode(self, packets: Iterable[av.Packet]) -> Iterator[tuple[float, av.VideoFrame]]:
        """Each picture with its seconds from the first, always rising. Damage is skipped."""
        period = 1 / frame_rate(self.stream)
        time, offset = -period, None
        for picture in self._pictures(packets):
            stamp = picture.time
            if stamp is not None and offset is not None and 0 < stamp + offset - time < LONGEST_GAP:
                time = stamp + offset
            else:
                time += period
                offset = None if stamp is None else time - stamp
            yield round(time, 6), picture

    def _pictures(self, packets: Iterable[av.Packet]) -> Iterator[av.VideoFrame]:
        barren, any_picture = 0, False
        for packet in packets:
            try:
                pictures = self.stream.codec_context.decode(packet)
            except av.FFmpegError:
                pictures = []
                self.damaged += 1
            yield from pictures
            any_picture |= bool(pictures)
            barren = 0 if pictures else barren + 1
            if barren > MOST_BARREN_PACKETS:
                break
        if not any_picture or barren > MOST_BARREN_PACKETS:
            raise StreamerError(TOO_BIG_OR_DAMAGED)
