from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.steering.drivers import visca_packets as packets
from streamer.steering.drivers.visca_packets import Kind
from streamer.steering.profiles import profile_of
from streamer.steering.settings import HeadSettings

SRG, X1000, FR7 = (
    profile_of(HeadSettings(name="a", profile=name))
    for name in ("srg-300h", "brc-x1000", "ilme-fr7")
)


@pytest.mark.parametrize(
    ("packet", "documented"),
    [
        (packets.drive(-24, 23), "81 01 06 01 18 17 01 01 FF"),
        (packets.drive(5, -2), "81 01 06 01 05 02 02 02 FF"),
        (packets.drive(0, 0), "81 01 06 01 01 01 03 03 FF"),
        (packets.zoom_drive(1), "81 01 04 07 20 FF"),
        (packets.zoom_drive(-8), "81 01 04 07 37 FF"),
        (packets.zoom_drive(0), "81 01 04 07 00 FF"),
        (packets.with_header(Kind.CONTROL, 0, packets.RESET), "02 00 00 01 00 00 00 00 01"),
        (
            packets.with_header(
                Kind.COMMAND,
                5,
                bytes.fromhex("81 01 06 02 18 17") + packets.pack_position(SRG, 45, -10) + b"\xff",
            ),
            "01 00 00 0F 00 00 00 05 81 01 06 02 18 17 00 09 00 00 0F 0E 00 00 FF",
        ),
    ],
)
def test_packets_are_as_documented(packet, documented):
    assert packet == bytes.fromhex(documented)


@pytest.mark.parametrize(
    ("profile", "digits", "angles"),
    [
        (SRG, "DE00FC00", (-170, -20)),
        (SRG, "22001200", (170, 90)),
        (X1000, "09CA7E45B", (-170, -30)),
        (FR7, "F635900000", (-170, 0)),
    ],
)
def test_documented_end_stops_read_right(profile, digits, angles):
    nibbles = bytes(int(digit, 16) for digit in digits)
    assert packets.unpack_position(profile, nibbles) == pytest.approx(angles, abs=0.05)


def test_documented_zoom_positions_read_right():
    assert SRG.magnification(packets.unpack_zoom(SRG, bytes([3, 4, 8, 6]))) == pytest.approx(10)


@given(st.sampled_from([SRG, X1000, FR7]), st.floats(-170, 170), st.floats(-20, 90))
def test_positions_survive_the_wire(profile, pan, tilt):
    packed = packets.pack_position(profile, pan, tilt)
    assert packets.unpack_position(profile, packed) == pytest.approx((pan, tilt), abs=0.01)


def test_a_truncated_datagram_is_refused():
    datagram = packets.with_header(Kind.REPLY, 2**32 + 7, b"\x90\x41\xff")
    assert packets.split_header(datagram) == (Kind.REPLY, 7, b"\x90\x41\xff")
    for length in range(len(datagram)):
        with pytest.raises(ValueError, match="datagram"):
            packets.split_header(datagram[:length])


@given(st.binary(max_size=30), st.integers(0, 30))
def test_a_stream_splits_the_same_wherever_it_is_cut(data, cut):
    first, rest = packets.split_stream(data[:cut])
    second, rest = packets.split_stream(rest + data[cut:])
    assert (first + second, rest) == packets.split_stream(data)


@given(st.binary(min_size=8, max_size=8))
def test_any_position_is_sane_or_refused(data):
    with suppress(ValueError):
        assert max(map(abs, packets.unpack_position(SRG, data))) <= 360
