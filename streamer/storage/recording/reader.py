"""Reads a recording: all its parts as one, from any offset, and as far as a crash left it whole."""

import itertools
import logging
import struct
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader, SeekingReader
from mcap.records import Channel, Metadata
from mcap.records import Message as Record
from mcap.stream_reader import StreamReader
from mcap.summary import Summary
from zstandard import ZstdError

from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.table import STREAMS, topics
from streamer.messages.tracking import Lineup
from streamer.storage.recording.layout import METADATA, NANOSECONDS, SUFFIX, VERSION, part_path

# What came from the court, as against what the workers made of it or told the heads.
INPUTS = (*topics("input"), "calibration", "serve_label")
DAMAGE = (McapError, struct.error, ZstdError, ValueError, KeyError, OverflowError, MemoryError)
# Reading starts this far before an offset, to meet a keyframe.
RUN_UP_SECONDS = 2.5

log = logging.getLogger(__name__)


class Recording:
    def __init__(self, path: Path) -> None:
        facts = _facts(path)
        self.id, number = facts["id"], int(facts["part"])
        first = path if number == 1 else path.with_suffix("").with_suffix(SUFFIX)
        later = (part_path(first, n) for n in itertools.count(number + 1))
        self.parts = [path, *itertools.takewhile(self._owns, later)]
        stamps = (record.log_time for part in self.parts for _, record in _part_records(part))
        self.start = next(stamps, 0) / NANOSECONDS

    def envelopes(
        self, wanted: Collection[str] | None = None, offset: float = 0.0
    ) -> Iterator[Envelope]:
        """Messages as recorded, in order. From an offset, the kept ones come first."""
        since = self.start + offset
        if offset > 0:
            yield from self._kept_at(since, wanted)
        begun = False
        for stamp, envelope in self._decoded(wanted, since - RUN_UP_SECONDS):
            begun = begun or offset <= 0 or stamp >= since
            if begun:
                yield envelope

    def messages(self, wanted: Collection[str] = INPUTS, offset: float = 0.0) -> Iterator[Message]:
        """The same, timed from the start of the recording."""
        last = offset
        for envelope in self.envelopes(wanted, offset):
            if isinstance(envelope.message, Lineup) and envelope.message.derived:
                continue
            message = envelope.message.shifted(-self.start)
            if envelope.restored or message.time < 0:
                message = msgspec.structs.replace(message, time=last)
            last = message.time
            yield message

    def contents(self) -> tuple[float, dict[str, int]]:
        """The length in seconds, and the number of messages by topic."""
        counts: Counter[str] = Counter()
        end = 0
        for part in self.parts:
            if (summary := _summary(part)) and (statistics := summary.statistics):
                end = max(end, statistics.message_end_time)
                for channel, count in statistics.channel_message_counts.items():
                    counts[summary.channels[channel].topic] += count
            else:
                for found, record in _part_records(part):
                    end = record.log_time
                    counts[found.topic] += 1
        return max(0.0, end / NANOSECONDS - self.start), dict(counts)

    def _owns(self, part: Path) -> bool:
        try:
            return _facts(part)["id"] == self.id
        except (StreamerError, FileNotFoundError):
            return False

    def _kept_at(self, moment: float, wanted: Collection[str] | None) -> list[Envelope]:
        kept = [topic for topic in wanted or STREAMS if STREAMS[topic].stream.kept]
        last = {
            (envelope.message.stream.topic, envelope.message.key): envelope
            for _, envelope in (self._decoded(kept, until=moment) if kept else ())
        }
        return [envelope.again() for envelope in last.values()]

    def _decoded(
        self, wanted: Collection[str] | None, since: float = 0.0, until: float | None = None
    ) -> Iterator[tuple[float, Envelope]]:
        begun = False
        for part in self.parts:
            found = _part_envelopes(
                part,
                topics=wanted,
                starting_at=int(since * NANOSECONDS),
                ending_before=None if until is None else int(until * NANOSECONDS),
            )
            if begun:
                # A later part opens by repeating what is kept.
                found = itertools.dropwhile(lambda stamped: stamped[1].restored, found)
            for stamped in found:
                begun = True
                yield stamped


def accepts(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX


def read(path: Path) -> Iterator[Message]:
    return Recording(path).messages()


def describe(path: Path) -> dict[str, Any]:
    recording = Recording(path)
    seconds, counts = recording.contents()
    return {"duration": seconds, "parts": len(recording.parts), "topics": counts}


def without_later_parts(paths: Sequence[Path]) -> list[Path]:
    """A recording brings its later parts with it, so naming those too must not repeat them."""
    later = {
        part.resolve() for path in paths if accepts(path) for part in Recording(path).parts[1:]
    }
    return [path for path in paths if path.resolve() not in later]


def _facts(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        try:
            records = list(itertools.islice(StreamReader(file).records, 2))
        except DAMAGE as error:
            raise StreamerError(
                f"{path} is not an MCAP file, or is cut off at its start"
            ) from error
    facts = records[-1]
    if not isinstance(facts, Metadata) or facts.name != METADATA:
        raise StreamerError(f"{path} is an MCAP file, but streamer did not record it")
    if (
        facts.metadata.get("version") != str(VERSION)
        or not facts.metadata.get("part", "").isdigit()
    ):
        raise StreamerError(f"{path} was recorded by a later release: upgrade streamer")
    return {"id": "", **facts.metadata}


def _summary(part: Path) -> Summary | None:
    """None for a part that was never finished."""
    with part.open("rb") as file:
        try:
            return SeekingReader(file).get_summary()
        except (*DAMAGE, OSError):
            return None


def _part_envelopes(part: Path, **selection: Any) -> Iterator[tuple[float, Envelope]]:
    video = None
    for channel, record in _part_records(part, **selection):
        try:
            if "video" in channel.metadata:
                from streamer.storage.recording.h264 import Decoder

                video = video or Decoder()
                envelopes = video.decode(record.data)
            else:
                envelopes = [wire.decode(channel.topic, [record.data], trusted=True)]
        except StreamerError as error:
            log.warning("%s: skipped a %s message: %s", part, channel.topic, error)
            continue
        for envelope in envelopes:
            yield record.log_time / NANOSECONDS, envelope


def _part_records(part: Path, **selection: Any) -> Iterator[tuple[Channel, Record]]:
    finished = _summary(part) is not None
    with part.open("rb") as file:
        reader = (SeekingReader if finished else NonSeekingReader)(file, validate_crcs=True)
        try:
            for _, channel, record in reader.iter_messages(log_time_order=finished, **selection):
                assert channel
                yield channel, record
        except DAMAGE as error:
            if finished:
                raise StreamerError(f"{part} is damaged: {error}") from error
            log.warning("%s was never finished: it is read as far as it is whole", part)
