"""Frames to H.264 and back, one packet a frame, so that each keeps its place among the messages."""

from fractions import Fraction

import av
import msgspec
from av.video.frame import PictureType

from streamer.bus.envelope import Envelope, Via
from streamer.errors import StreamerError
from streamer.messages.base import Count, Name, Seconds
from streamer.messages.video import Frame
from streamer.sources.video.convert import from_av, to_av
from streamer.sources.video.decode import SIZE_LIMIT

KEYFRAME_SECONDS = 2.0


class Packet(msgspec.Struct):
    time: Seconds
    source: Name
    index: Count | None
    via: Via
    keyframe: bool
    data: bytes


class Encoder:
    """For one camera."""

    def __init__(self) -> None:
        self._codec: av.VideoCodecContext | None = None
        self._frames = 0
        self._keyframe_time = 0.0

    def encode(self, frame: Frame, via: Via) -> bytes:
        # H.264 needs even sides. A row or column is cut, since scaling would move every pixel.
        size = frame.width & ~1, frame.height & ~1
        picture = to_av(_cropped(frame, *size)).reformat(format="yuv420p")
        if not self._codec or (self._codec.width, self._codec.height) != size:
            self._codec = _open_encoder(*size)
        if abs(frame.time - self._keyframe_time) >= KEYFRAME_SECONDS:
            picture.pict_type = PictureType.I
        picture.pts = self._frames = self._frames + 1
        (packet,) = self._codec.encode(picture)
        if packet.is_keyframe:
            self._keyframe_time = frame.time
        fields = frame.time, frame.source, frame.index, via, packet.is_keyframe, bytes(packet)
        return msgspec.msgpack.encode(Packet(*fields))


class Decoder:
    """For every camera. A camera's frames begin at its first keyframe."""

    def __init__(self) -> None:
        self._codecs: dict[str, av.VideoCodecContext] = {}

    def decode(self, body: bytes) -> list[Envelope]:
        try:
            packet = msgspec.msgpack.decode(body, type=Packet)
            if packet.source not in self._codecs:
                if not packet.keyframe:
                    return []
                self._codecs[packet.source] = av.CodecContext.create("h264", "r")
                self._codecs[packet.source].options = dict(SIZE_LIMIT)
            return [
                Envelope(from_av(picture, packet.time, packet.source, packet.index), packet.via)
                for picture in self._codecs[packet.source].decode(av.Packet(packet.data))
            ]
        except (av.FFmpegError, msgspec.DecodeError) as error:
            raise StreamerError(f"its video is damaged: {error}") from error


def _cropped(frame: Frame, width: int, height: int) -> Frame:
    if (frame.width, frame.height) == (width, height):
        return frame
    whole = to_av(frame).to_ndarray(format="rgb24")
    part = whole[:height, :width].copy().data.cast("B")
    return Frame(time=frame.time, width=width, height=height, format="rgb", parts=(part,))


def _open_encoder(width: int, height: int) -> av.VideoCodecContext:
    codec = av.CodecContext.create("libx264", "w")
    assert isinstance(codec, av.VideoCodecContext)
    codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
    codec.time_base, codec.framerate = Fraction(1, 50), Fraction(50)
    codec.thread_count = 1
    codec.options = {"preset": "superfast", "tune": "zerolatency", "crf": "26"}
    return codec
