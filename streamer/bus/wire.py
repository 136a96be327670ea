"""The wire format: a topic, a MessagePack map, then any arrays. docs/wire.md describes it."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from msgspec.structs import asdict

from streamer.bus.envelope import Envelope, Via
from streamer.errors import StreamerError
from streamer.messages.base import Message, Name
from streamer.messages.table import STREAMS

VERSION = 1
MAX_BYTES = 64 << 20
# Decoded fields take many times their size on the wire, so they have a limit of their own.
MAX_FIELD_BYTES = 256 << 10
MAX_PARTS = 4

Part = bytes | memoryview


class _Header(msgspec.Struct, gc=False):
    v: int = VERSION
    seq: Annotated[int, Meta(ge=0)] | None = None
    via: Via = Via()
    by: Name = ""
    restored: bool = False
    parts: Annotated[tuple[memoryview, ...], Meta(max_length=MAX_PARTS)] = ()


_encode = msgspec.msgpack.Encoder().encode
_read_header = msgspec.msgpack.Decoder(_Header).decode
_readers = {topic: msgspec.msgpack.Decoder(kind).decode for topic, kind in STREAMS.items()}


def prefix(court: str) -> str:
    return f"streamer/{court}/"


def _fields(envelope: Envelope) -> dict[str, Any]:
    fields = asdict(envelope.message)
    fields.update(v=VERSION, seq=envelope.seq, via=envelope.via, by=envelope.by)
    if envelope.restored:
        fields["restored"] = True
    return fields


def encode(envelope: Envelope) -> list[Part]:
    """The map, then each array uncopied."""
    fields = _fields(envelope)
    parts = fields.pop("parts", ())
    return [_encode(fields), *parts]


def encode_whole(envelope: Envelope) -> bytes:
    """The map with its arrays inside it, for MQTT and recordings."""
    return _encode(_fields(envelope))


def decode(topic: str, pieces: Sequence[Part], trusted: bool = False) -> Envelope:
    """Either form. A message from our own processes is `trusted` to be of any size."""
    if topic not in _readers:
        raise StreamerError(f"there is no stream {topic[:60]!r}")
    if not 0 < len(pieces) <= MAX_PARTS + 1:
        raise StreamerError(f"a message is a topic, a map and at most {MAX_PARTS} arrays")
    body, *parts = pieces
    try:
        if not trusted and sum(map(len, pieces)) > MAX_BYTES:
            raise ValueError(f"the message is over the limit of {MAX_BYTES >> 20} MiB")
        header = _read_header(body)
        if header.v != VERSION:
            raise ValueError(f"it is in version {header.v} of the wire format, not {VERSION}")
        if not trusted and len(body) - sum(map(len, header.parts)) > MAX_FIELD_BYTES:
            raise ValueError(f"its fields are over the limit of {MAX_FIELD_BYTES >> 10} KiB")
        if parts:
            fields = msgspec.msgpack.decode(body) | {"parts": parts}
            message = msgspec.convert(fields, STREAMS[topic])
        else:
            message = _readers[topic](body)
    except RecursionError:
        raise StreamerError("the message is nested too deeply") from None
    except (msgspec.DecodeError, ValueError, TypeError) as error:
        raise StreamerError(str(error)[:300]) from error
    return Envelope(message, header.via, header.by, header.seq, header.restored)


def to_json(message: Message, **extra: object) -> bytes:
    """A message as users see it: its topic and fields, with no arrays."""
    fields = {"topic": message.stream.topic, **asdict(message), **extra}
    fields.pop("parts", None)
    return msgspec.json.encode(fields)
