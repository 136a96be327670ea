"""VISCA's bytes, with no I/O."""

import struct
from enum import IntEnum

from streamer.steering.profiles import Profile

END = b"\xff"
POSITION_INQUIRY = bytes.fromhex("81 09 06 12 FF")
ZOOM_INQUIRY = bytes.fromhex("81 09 04 47 FF")
VERSION_INQUIRY = bytes.fromhex("81 09 00 02 FF")
DRIVE = bytes.fromhex("81 01 06 01")
ZOOM_DRIVE = bytes.fromhex("81 01 04 07")
# Payloads of Sony's control messages.
RESET, BAD_SEQUENCE = b"\x01", b"\x0f\x01"
# The high nibble of a reply's second byte.
ACK, COMPLETION, ERROR = 4, 5, 6
ERRORS = {
    0x01: "wrong length",
    0x02: "syntax error",
    0x03: "buffer full",
    0x04: "cancelled",
    0x05: "no socket",
    0x41: "not executable now",
}
# No packet is longer, so a byte stream that is holds something else.
LONGEST = 32

_HEADER = struct.Struct(">HHI")


class Kind(IntEnum):
    """Payload types of Sony's IP header."""

    COMMAND = 0x0100
    INQUIRY = 0x0110
    REPLY = 0x0111
    CONTROL = 0x0200
    CONTROL_REPLY = 0x0201


def with_header(kind: Kind, sequence: int, payload: bytes) -> bytes:
    return _HEADER.pack(kind, len(payload), sequence % 2**32) + payload


def split_header(datagram: bytes) -> tuple[int, int, bytes]:
    """The type, sequence number and payload."""
    if len(datagram) <= _HEADER.size:
        raise ValueError("a datagram too short for Sony's header")
    kind, length, sequence = _HEADER.unpack_from(datagram)
    if length != len(datagram) - _HEADER.size:
        raise ValueError("a datagram whose length is not what its header says")
    return kind, sequence, datagram[_HEADER.size :]


def split_stream(data: bytes) -> tuple[list[bytes], bytes]:
    """The whole packets in raw VISCA, and the start of the next."""
    *packets, rest = data.split(END)
    return [packet + END for packet in packets], rest[-LONGEST:]


def drive(pan: int, tilt: int) -> bytes:
    """Signed speed steps, with right and up positive."""
    # Some heads refuse a speed of 0, even on an axis that is told to stop.
    speeds = max(abs(pan), 1), max(abs(tilt), 1)
    ways = (2 if pan > 0 else 1 if pan else 3), (1 if tilt > 0 else 2 if tilt else 3)
    return DRIVE + bytes((*speeds, *ways)) + END


def zoom_drive(step: int) -> bytes:
    """A signed step from 1 to 8, with tele positive. VISCA numbers them from 0."""
    code = (0x20 if step > 0 else 0x30) + abs(step) - 1 if step else 0
    return ZOOM_DRIVE + bytes((code,)) + END


def to_nibbles(value: int, count: int) -> bytes:
    return bytes(value >> 4 * place & 0xF for place in reversed(range(count)))


def from_nibbles(data: bytes) -> int:
    if max(data) > 0xF:
        raise ValueError(f"{data.hex(' ')} is not a number in nibbles")
    return int(data.hex()[1::2], 16)


def pack_position(profile: Profile, pan: float, tilt: float) -> bytes:
    scale, (pan_count, tilt_count) = profile.units_per_degree, profile.nibbles
    pan_part = to_nibbles(round(pan * scale * profile.pan_sign), pan_count)
    return pan_part + to_nibbles(round(tilt * scale * profile.tilt_sign), tilt_count)


def unpack_position(profile: Profile, data: bytes) -> tuple[float, float]:
    count = profile.nibbles[0]
    if len(data) != sum(profile.nibbles):
        raise ValueError(
            f"a position of {len(data)} nibbles, where the profile has {sum(profile.nibbles)}"
        )
    pan, tilt = (_signed(part) / profile.units_per_degree for part in (data[:count], data[count:]))
    if max(abs(pan), abs(tilt)) > 360:
        raise ValueError("a position beyond 360 degrees, so the profile's units are wrong")
    return pan * profile.pan_sign, tilt * profile.tilt_sign


def _signed(data: bytes) -> int:
    return from_nibbles(data) - (16 ** len(data) if data[0] & 8 else 0)


def pack_zoom(profile: Profile, travel: float) -> bytes:
    return to_nibbles(round(travel / 100 * profile.zoom_positions[-1]), 4)


def unpack_zoom(profile: Profile, data: bytes) -> float:
    """The percentage of the optical zoom's travel."""
    return 100 * from_nibbles(data) / profile.zoom_positions[-1]
