import contextlib

import msgpack
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.bus import wire
from streamer.bus.envelope import Envelope, Via
from streamer.errors import StreamerError
from streamer.messages.table import STREAMS
from streamer.messages.tracking import Ball
from streamer.messages.video import Frame

plain_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**63)
    | st.floats()
    | st.text()
    | st.binary(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


def test_plain_msgpack_reads_what_we_write_and_the_reverse():
    (body,) = wire.encode(Envelope(Ball(time=1.5, x=1.0, y=2.0, mark="hit"), seq=7))
    assert msgpack.unpackb(body).items() >= {"v": 1, "seq": 7, "x": 1.0, "mark": "hit"}.items()
    theirs = msgpack.packb({"time": 3, "x": 1, "y": 2, "a_later_field": True})
    assert wire.decode("ball", [theirs]).message == Ball(time=3, x=1, y=2)


def test_pixels_are_not_copied_on_the_way_out_or_in():
    pixels = np.arange(32 * 16, dtype=np.uint8)
    frame = Frame(time=0, width=32, height=16, format="gray", parts=(pixels.data,))
    received = wire.decode("frame", wire.encode(Envelope(frame))).message
    assert np.shares_memory(received.planes()[0], pixels)


def test_the_whole_form_carries_arrays_and_the_journey():
    frame = Frame(
        time=0, width=16, height=16, format="gray", parts=(memoryview(bytes(range(256))),)
    )
    sent = Envelope(frame, Via(cause="jpeg", sent=4.0, replay=True), "jpeg", 3, restored=True)
    assert wire.decode("frame", [wire.encode_whole(sent)]) == sent


@pytest.mark.parametrize(
    ("topic", "pieces", "cause"),
    [
        ("ball", [b"\xc1"], "malformed"),
        ("ball", [], "a map"),
        ("ball", [msgpack.packb({"x": 1})], "time"),
        ("ball", [msgpack.packb({"time": 0, "v": 2})], "version 2"),
        ("ball", [msgpack.packb({"time": 0, "x": float("nan")})], r"\$\.x"),
        ("ball", [msgpack.packb({"time": float("inf")})], r"\$\.time"),
        ("ball", [msgpack.packb({"time": 0, "y": 1e6})], r"\$\.y"),
        ("ball", [b"\x81\xa1a" + b"\x91" * 100_000 + b"\x00"], "nested"),
        ("ball", [msgpack.packb({"time": 0, "a": "x" * 300_000})], "KiB"),
        ("frame", [msgpack.packb({"time": 0, "width": 64, "height": 64}), b"few"], "6144 bytes"),
        ("frame", [msgpack.packb({"time": 0, "width": 99999, "height": 64}), b""], "width"),
        ("frame", [msgpack.packb({"time": 0}), bytes(wire.MAX_BYTES)], "MiB"),
        ("markers", [msgpack.packb({"time": 0, "names": ["a"] * 2000}), b""], "1024"),
        ("nonsense", [b"\x80"], "no stream"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_message_is_refused_with_its_cause(topic, pieces, cause):
    with pytest.raises(StreamerError, match=cause):
        wire.decode(topic, pieces)


@given(st.sampled_from(sorted(STREAMS)), st.data())
def test_any_fields_give_a_message_or_a_refusal(topic, data):
    names = st.sampled_from([*STREAMS[topic].__struct_fields__, "via", "seq"])
    fields = {"time": 0} | data.draw(st.dictionaries(names, plain_values))
    parts = data.draw(st.lists(st.binary(), max_size=2))
    with contextlib.suppress(StreamerError):
        assert isinstance(
            wire.decode(topic, [msgpack.packb(fields), *parts]).message, STREAMS[topic]
        )


def test_no_message_has_a_field_that_the_envelope_uses():
    for kind in STREAMS.values():
        assert not {"v", "seq", "via", "by", "restored", "topic"} & set(kind.__struct_fields__)
