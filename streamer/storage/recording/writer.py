"""Writes messages to MCAP, in parts. No file is ever replaced or deleted."""

import contextlib
import uuid
from pathlib import Path
from typing import TYPE_CHECKING, Self

from mcap.writer import Writer

from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.errors import StreamerError
from streamer.messages.system import Session
from streamer.messages.video import Frame
from streamer.storage.recording.layout import H264, METADATA, NANOSECONDS, VERSION, part_path
from streamer.storage.settings import RecordingSettings

if TYPE_CHECKING:
    from streamer.storage.recording.h264 import Encoder

FLUSH_SECONDS = 0.5
# An hour's worth. A part's index stays in memory until it is closed, and grows with each flush.
PART_FLUSHES = 7200


class RecordingWriter:
    def __init__(self, path: Path, settings: RecordingSettings) -> None:
        self._first = path
        self._settings = settings
        self._id = uuid.uuid4().hex
        self._part = 0
        self.count = 0
        self._last_time = 0.0
        # Each part begins with these, so that it can be read alone.
        self._kept: dict[tuple[str, str], Envelope] = {}
        self._open_part()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def write(self, envelope: Envelope, now: float) -> None:
        message = envelope.message
        self.count += 1
        self._last_time = max(self._last_time, now)
        if message.stream.kept or isinstance(message, Session):
            self._kept[message.stream.topic, message.key] = envelope.again()
        if not isinstance(message, Frame) or self._settings.video == "raw":
            self._add(message.stream.topic, wire.encode_whole(envelope))
        elif self._settings.video == H264:
            self._add(
                message.stream.topic, self._encoder(message).encode(message, envelope.via), H264
            )

    def flush(self) -> None:
        """Put all that was written beyond the reach of a crash, and begin a part if one is due."""
        self._mcap.flush()
        self._flushes += 1
        full = self._file.tell() >= self._settings.part_megabytes * 1e6
        if full or self._flushes >= PART_FLUSHES:
            self.close()
            self._open_part()

    def close(self) -> None:
        if not self._file.closed:
            with contextlib.closing(self._file):
                self._mcap.finish()

    def _open_part(self) -> None:
        self._part += 1
        self._flushes = 0
        self.path = part_path(self._first, self._part)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._file = self.path.open("xb")
        except FileExistsError:
            raise StreamerError(f"{self.path} exists, and a recording is never replaced") from None
        self._channels: dict[str, int] = {}
        self._encoders: dict[str, Encoder] = {}
        self._mcap = Writer(self._file)
        self._mcap.start(library="tennis-streamer")
        facts = {"version": str(VERSION), "id": self._id, "part": str(self._part)}
        self._mcap.add_metadata(METADATA, facts)
        for (topic, _), envelope in self._kept.items():
            self._add(topic, wire.encode_whole(envelope))
        self._mcap.flush()

    def _encoder(self, frame: Frame) -> "Encoder":
        if frame.source not in self._encoders:
            from streamer.storage.recording.h264 import Encoder

            self._encoders[frame.source] = Encoder()
        return self._encoders[frame.source]

    def _add(self, topic: str, body: bytes, video: str = "") -> None:
        if topic not in self._channels:
            metadata = {"video": video} if video else {}
            self._channels[topic] = self._mcap.register_channel(topic, "msgpack", 0, metadata)
        stamp = int(self._last_time * NANOSECONDS)
        self._mcap.add_message(self._channels[topic], stamp, body, stamp)
