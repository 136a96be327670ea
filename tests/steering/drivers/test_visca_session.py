from collections import deque

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.simulation.head.mechanics import Mechanics
from streamer.simulation.head.visca import ViscaCamera
from streamer.steering.drivers import visca_packets as packets
from streamer.steering.drivers.link import STOP
from streamer.steering.drivers.visca_session import ViscaSession
from streamer.steering.profiles import profile_of
from streamer.steering.settings import HeadSettings

PROFILE = profile_of(HeadSettings(name="a"))
both_framings = pytest.mark.parametrize("header", [True, False])


class Wire:
    def __init__(self, header, loss=0.0, latency=0.0):
        self.motors = Mechanics(PROFILE, 0.0, 2000.0)
        self.camera = ViscaCamera(self.motors, header, loss)
        self.session = ViscaSession("a", PROFILE, header)
        self.now, self.latency, self.replies, self.sent, self.states = 0.0, latency, deque(), [], []

    def run(self, seconds, steps=None):
        if steps:
            self.session.want(steps)
        for _ in range(round(seconds * 100)):
            self.now += 0.01
            for request in self.session.outgoing(self.now):
                self.sent.append(request)
                replies = self.camera.receive(request, self.now)
                self.replies += [(self.now + self.latency, reply) for reply in replies]
            while self.replies and self.replies[0][0] <= self.now:
                self.states += filter(
                    None, [self.session.receive(self.replies.popleft()[1], self.now)]
                )

    @property
    def told_to_move(self):
        self.motors.pose(self.now)
        return any(motor.wanted for motor in self.motors.motors)


@both_framings
@given(
    st.sampled_from([0.0, 0.3]),
    st.sampled_from([0.0, 0.15, 0.3]),
    st.lists(st.tuples(*[st.integers(-3, 3)] * 3), max_size=8),
)
def test_a_stop_counts_only_once_the_head_has_it(header, loss, latency, wishes):
    wire = Wire(header, loss, latency)
    for steps in wishes:
        wire.run(0.07, steps)
    wire.session.want(STOP)
    while not wire.session.confirmed:
        wire.run(0.01)
        assert wire.now < 20
    assert not wire.told_to_move


@both_framings
def test_a_stop_is_repeated_until_the_buffers_clear(header):
    wire = Wire(header)
    wire.run(0.3, (5, 0, 0))
    wire.camera.full_until = wire.now + 1
    wire.run(0.9, STOP)
    assert not wire.session.confirmed and wire.session.refusal == "buffer full"
    wire.run(0.5)
    assert wire.session.confirmed and not wire.told_to_move and wire.session.refusal is None


def test_the_late_answer_to_an_earlier_stop_does_not_count_for_a_lost_one():
    wire = Wire(header=True, latency=0.35)
    wire.run(2, (5, 0, 0))
    wire.run(0.11, STOP)
    wire.run(0.11, (5, 0, 0))
    wire.camera.loss = 1.0
    wire.run(0.5, STOP)
    assert wire.told_to_move and not wire.session.confirmed


@both_framings
def test_a_stop_that_fails_after_its_acknowledgement_is_repeated(header, monkeypatch):
    wire = Wire(header)
    wire.run(0.3, (5, 0, 0))
    with monkeypatch.context() as patch:
        failed = bytes.fromhex("90 41 FF"), bytes.fromhex("90 61 41 FF")
        patch.setattr("streamer.simulation.head.visca.DONE", failed)
        patch.setattr(wire.camera, "_obey", lambda *_: None)
        wire.run(0.3, STOP)
    assert not wire.session.confirmed and wire.session.refusal == "not executable now"
    wire.run(0.2)
    assert wire.session.confirmed and not wire.told_to_move


@both_framings
def test_a_head_that_refuses_to_zoom_still_turns_and_stops(header, monkeypatch):
    wire = Wire(header)
    answer, refusal = wire.camera._answer, [bytes.fromhex("90 61 41 FF")]
    monkeypatch.setattr(
        wire.camera,
        "_answer",
        lambda packet, now: refusal if packet[:4] == packets.ZOOM_DRIVE else answer(packet, now),
    )
    wire.run(0.55, STOP)
    wire.run(0.03, (5, 0, 0))
    assert wire.told_to_move
    wire.run(0.03, STOP)
    assert not wire.told_to_move and wire.session.refusal


@both_framings
@pytest.mark.parametrize("seconds", [0.1, 3.0])
def test_a_rebooted_head_is_driven_again(header, seconds):
    wire = Wire(header)
    wire.run(0.5, (5, 0, 0))
    wire.camera.reboot(wire.now, seconds)
    wire.run(seconds + 1)
    assert wire.told_to_move and wire.states[-1].time > wire.now - 0.2


@both_framings
def test_late_replies_still_give_positions(header):
    wire = Wire(header, latency=0.25)
    wire.run(2, STOP)
    wire.run(3, (7, 0, 0))
    assert wire.states[-1].pan == pytest.approx(11 * (wire.states[-1].time - 2), abs=3)
    assert wire.session.model_id == 0x0513


@both_framings
def test_a_stopped_head_gets_no_commands_that_would_fight_an_operator(header):
    wire = Wire(header)
    wire.run(1, STOP)
    wire.sent.clear()
    wire.run(3)
    assert wire.sent and not any(b"\x81\x01" in request[-9:] for request in wire.sent)


def test_an_odd_reply_address_is_accepted():
    session = ViscaSession("a", PROFILE, header=False)
    session.want(STOP)
    for now in 0.0, 0.01:
        session.outgoing(now)
        session.receive(bytes.fromhex("A0 41 FF A0 51 FF"), now)
    assert session.confirmed


def test_the_wrong_profile_is_named():
    session = ViscaSession("a", PROFILE, header=False)
    session.outgoing(0.0)
    assert session.receive(b"\x90\x50" + bytes(10) + b"\xff", 0.0) is None
    assert "10 nibbles" in session.nonsense


@both_framings
@given(st.lists(st.binary(max_size=12) | st.binary(max_size=10).map(b"\x90%b\xff".__mod__)))
def test_no_reply_breaks_the_session(header, replies):
    wire = Wire(header)
    wire.session.want((1, 1, 1))
    for sequence, reply in enumerate(replies):
        wire.session.outgoing(0.0)
        framed = packets.with_header(packets.Kind.REPLY, sequence, reply)
        wire.session.receive(framed if header else reply, 0.0)
    wire.run(2, STOP)
    assert wire.session.confirmed and wire.states
