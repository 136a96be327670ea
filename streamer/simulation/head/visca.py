"""The camera's side of VISCA, with no I/O."""

from collections.abc import Sequence
from math import inf
from random import Random

from streamer.simulation.head.mechanics import Mechanics
from streamer.steering.drivers import visca_packets as packets
from streamer.steering.drivers.visca_packets import Kind

DONE = bytes.fromhex("90 41 FF"), bytes.fromhex("90 51 FF")
SYNTAX_ERROR, BUFFER_FULL = bytes.fromhex("90 60 02 FF"), bytes.fromhex("90 60 03 FF")
CLEAR, HOME = bytes.fromhex("81 01 00 01 FF"), bytes.fromhex("81 01 06 04 FF")
ABSOLUTE, ZOOM_DIRECT = bytes.fromhex("81 01 06 02"), bytes.fromhex("81 01 04 47")


class ViscaCamera:
    """Absolute moves, which steering never sends, are instant."""

    def __init__(self, mechanics: Mechanics, header: bool, loss: float = 0.0) -> None:
        self.mechanics, self.header = mechanics, header
        # The share of packets lost, each way.
        self.loss = loss
        # Until then, both command buffers are taken.
        self.full_until = -inf
        self._random = Random(0)
        self._silent_until = -inf
        self._in_step = True

    def reboot(self, now: float, seconds: float) -> None:
        """Go silent, and come back at home, refusing every sequence number until a reset."""
        self._silent_until, self._in_step = now + seconds, False
        for motor in self.mechanics.motors:
            motor.put(0.0, now)

    def receive(self, data: bytes, now: float) -> list[bytes]:
        """The replies to one packet."""
        if now < self._silent_until or self._lost():
            return []
        replies = self._unwrap(data, now) if self.header else self._answer(data, now)
        return [reply for reply in replies if not self._lost()]

    def _lost(self) -> bool:
        return self.loss > 0 and self._random.random() < self.loss

    def _unwrap(self, datagram: bytes, now: float) -> Sequence[bytes]:
        try:
            kind, sequence, payload = packets.split_header(datagram)
        except ValueError:
            return []
        if kind == Kind.CONTROL and payload == packets.RESET:
            self._in_step = True
            return [packets.with_header(Kind.CONTROL_REPLY, sequence, packets.RESET)]
        if not self._in_step:
            return [packets.with_header(Kind.CONTROL, sequence, packets.BAD_SEQUENCE)]
        replies = self._answer(payload, now)
        return [packets.with_header(Kind.REPLY, sequence, reply) for reply in replies]

    def _answer(self, packet: bytes, now: float) -> Sequence[bytes]:
        mechanics, profile = self.mechanics, self.mechanics.profile
        if packet == packets.POSITION_INQUIRY:
            data = packets.pack_position(profile, mechanics.pan.at(now), mechanics.tilt.at(now))
        elif packet == packets.ZOOM_INQUIRY:
            data = packets.pack_zoom(profile, mechanics.zoom.at(now))
        elif packet == packets.VERSION_INQUIRY:
            data = b"\x00\x01" + next(iter(profile.model_ids), 0).to_bytes(2) + b"\x01\x00\x02"
        elif packet == CLEAR:
            data = b""
        elif now < self.full_until:
            return [BUFFER_FULL]
        else:
            try:
                self._obey(packet, now)
            except (ValueError, LookupError):
                return [SYNTAX_ERROR]
            return DONE
        return [b"\x90\x50" + data + packets.END]

    def _obey(self, packet: bytes, now: float) -> None:
        mechanics, profile = self.mechanics, self.mechanics.profile
        command, body = packet[:4], packet[4:-1]
        if command == packets.DRIVE:
            pan_step, tilt_step, pan_way, tilt_way = body
            pan = {1: -1, 2: 1, 3: 0}[pan_way] * profile.pan_speeds[max(pan_step, 1) - 1]
            tilt = {1: 1, 2: -1, 3: 0}[tilt_way] * profile.tilt_speeds[max(tilt_step, 1) - 1]
            mechanics.pan.run(pan, now)
            mechanics.tilt.run(tilt, now)
        elif command == packets.ZOOM_DRIVE:
            (code,) = body
            way = {0: 0, 2: 1, 3: -1}[code >> 4]
            mechanics.zoom.run(way * profile.zoom_speeds[code & 0xF], now)
        elif command == ABSOLUTE or packet == HOME:
            pan, tilt = (0.0, 0.0) if packet == HOME else packets.unpack_position(profile, body[2:])
            mechanics.pan.put(pan, now)
            mechanics.tilt.put(tilt, now)
        elif command == ZOOM_DIRECT:
            mechanics.zoom.put(packets.unpack_zoom(profile, body), now)
        else:
            raise ValueError("an unknown command")
