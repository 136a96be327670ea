"""A conversation with a VISCA head, with no I/O: what to send now, and what a reply means.

A lost packet is never sent again as it was. What is wanted now is sent in its place.
"""

from math import inf

from streamer.messages.steering import HeadState
from streamer.steering.drivers import visca_packets as packets
from streamer.steering.drivers.link import COASTING, POLL_MOVING, POLL_RESTING, SILENCE, Steps
from streamer.steering.drivers.visca_packets import Kind
from streamer.steering.profiles import Profile

# Seconds to wait for a reply before going on, and for which a late one is still understood.
PATIENCE, LATEST = 0.1, 0.8
# Seconds after which a motion is commanded again, in case the head has restarted.
REFRESH = 0.5
STOPS = packets.drive(0, 0), packets.zoom_drive(0)
# Stands for a command that another has since replaced. Its reply says nothing of the head now.
OVERTAKEN = b""


class ViscaSession:
    def __init__(self, name: str, profile: Profile, header: bool) -> None:
        self.name, self.profile, self.header = name, profile, header
        self.model_id: int | None = None
        # Why the head last refused a command, or what was wrong with its last answer.
        self.refusal: str | None = None
        self.nonsense: str | None = None
        self.heard, self.round_trip, self.unanswered = -inf, 0.0, 0
        # By channel, which is a command's first four bytes.
        self._wanted: dict[bytes, bytes] = {}
        self._sent: dict[bytes, float] = {}
        self._acknowledged: set[bytes] = set()
        # Commands that may yet fail, by the head's buffer; and when a refused one is tried again.
        self._executing: dict[int, bytes] = {}
        self._refused: dict[bytes, float] = {}
        # Unanswered requests by sequence number, oldest first, each with the time that it was sent.
        self._commands: dict[int, tuple[bytes, float]] = {}
        self._inquiries: dict[int, tuple[bytes, float]] = {}
        self._sequence = 0
        self._in_step = not header
        self._command_due = self._inquiry_due = self._moved = self._reset = -inf
        self._follow_up: bytes | None = None
        self._pan_tilt: tuple[float, float, float] | None = None
        self._last: tuple[float, float, float] | None = None
        self._rest = b""

    def want(self, steps: Steps) -> None:
        """Steps past the profile's fastest are held to it."""
        tables = self.profile.pan_speeds, self.profile.tilt_speeds, self.profile.zoom_speeds
        pan, tilt, zoom = (
            max(min(step, len(table)), -len(table))
            for step, table in zip(steps, tables, strict=True)
        )
        self._wanted = {
            packets.DRIVE: packets.drive(pan, tilt),
            packets.ZOOM_DRIVE: packets.zoom_drive(zoom),
        }

    @property
    def confirmed(self) -> bool:
        return self._acknowledged.issuperset(self._wanted.values())

    def insist(self) -> None:
        """Say again what is wanted, whatever the head has acknowledged."""
        self._acknowledged.clear()

    def restart(self) -> None:
        """The head may have rebooted, so nothing that it acknowledged still holds."""
        self.insist()
        self._in_step, self._rest = not self.header, b""

    def next_due(self) -> float:
        """When `outgoing` will next have something, unless a reply or a new wish comes first."""
        due = self._inquiry_due
        for command in self._wanted.values():
            if command not in self._acknowledged:
                due = min(due, max(self._command_due, self._refused.get(command, -inf)))
        return due

    def outgoing(self, now: float) -> list[bytes]:
        for waiting in self._commands, self._inquiries:
            for sequence in [key for key, (_, sent) in waiting.items() if now - sent > LATEST]:
                del waiting[sequence]
                self.unanswered += 1
        inquire, silent = now >= self._inquiry_due, now - self.heard > SILENCE
        if silent:
            self.insist()
        datagrams = []
        # Numbers start again at a reset, so resets are too far apart for replies to be mistaken.
        if self.header and (silent or not self._in_step) and now - self._reset > LATEST:
            datagrams.append(packets.with_header(Kind.CONTROL, 0, packets.RESET))
            self._in_step, self._sequence, self._reset = True, 0, now
            self._commands.clear()
            self._inquiries.clear()
        if now >= self._command_due and (command := self._next_command(now)):
            channel = command[:4]
            self._acknowledged = {known for known in self._acknowledged if known[:4] != channel}
            for sequence, (earlier, sent) in self._commands.items():
                if earlier[:4] == channel and earlier != command:
                    self._commands[sequence] = OVERTAKEN, sent
            self._sent[channel], self._command_due = now, now + PATIENCE
            datagrams.append(self._request(Kind.COMMAND, command, self._commands, now))
            if command not in STOPS:
                self._moved, self._inquiry_due = now, min(self._inquiry_due, now + POLL_MOVING)
        if inquire:
            inquiry, self._follow_up = self._follow_up or packets.POSITION_INQUIRY, None
            patience = min(max(PATIENCE, 1.5 * self.round_trip), LATEST / 2)
            self._inquiry_due = now + (POLL_RESTING if silent else patience)
            datagrams.append(self._request(Kind.INQUIRY, inquiry, self._inquiries, now))
        return datagrams

    def _next_command(self, now: float) -> bytes | None:
        """Stops first, pan and tilt's before the zoom's; then whichever has waited longer."""
        owed: list[tuple[float, bool, int, bytes]] = []
        for channel, command in self._wanted.items():
            sent, moving = self._sent.get(channel, -inf), command not in STOPS
            if now < self._refused.get(command, -inf):
                continue
            if command not in self._acknowledged or (moving and now - sent > REFRESH):
                owed.append((sent if moving else -inf, moving, len(owed), command))
        return min(owed)[-1] if owed else None

    def _request(
        self, kind: Kind, payload: bytes, waiting: dict[int, tuple[bytes, float]], now: float
    ) -> bytes:
        self._sequence = (self._sequence + 1) % 2**32
        waiting[self._sequence] = payload, now
        return packets.with_header(kind, self._sequence, payload) if self.header else payload

    def receive(self, data: bytes, now: float) -> HeadState | None:
        """Take a datagram or a piece of the stream. A round of inquiries ends with a position."""
        state = None
        try:
            if self.header:
                kind, sequence, payload = packets.split_header(data)
                if kind == Kind.REPLY:
                    state = self._reply(payload, sequence, now)
                elif payload == packets.BAD_SEQUENCE:
                    self.restart()
            else:
                replies, self._rest = packets.split_stream(self._rest + data)
                for reply in replies:
                    state = self._reply(reply, None, now) or state
        except ValueError as error:
            self.nonsense = f"the head sent {error}"
        return state

    def _reply(self, reply: bytes, sequence: int | None, now: float) -> HeadState | None:
        if len(reply) < 3 or not reply[0] & 0x80 or not reply.endswith(packets.END):
            raise ValueError(f"{reply[: packets.LONGEST].hex(' ')}, which is not VISCA")
        self.heard = now
        (kind, buffer), body = divmod(reply[1], 16), reply[2:-1]
        if kind == packets.COMPLETION and body:
            return self._answer(body, sequence, now)
        if kind == packets.ERROR and body:
            self._refuse(body[0], buffer, sequence, now)
        elif kind == packets.ACK:
            self._executing[buffer] = self._acknowledge(sequence, now)
        elif kind == packets.COMPLETION:
            self._executing.pop(buffer, None)
            if self.header:
                self._acknowledge(sequence, now)
        return None

    def _refuse(self, code: int, buffer: int, sequence: int | None, now: float) -> None:
        """An error comes in place of an acknowledgement, or after one."""
        if buffer in self._executing and sequence not in self._commands:
            command = self._executing.pop(buffer)
            self._acknowledged.discard(command)
        elif waiting := self._commands.pop(sequence or next(iter(self._commands), 0), None):
            command, self._command_due = waiting[0], now
        else:
            return
        if command in self._wanted.values():
            self._refused[command] = now + PATIENCE
            self.refusal = packets.ERRORS.get(code, f"error {code:02X}")

    def _acknowledge(self, sequence: int | None, now: float) -> bytes:
        # With no sequence number, it may answer any of the commands that are still waiting.
        doubtful = sequence is None and len({sent for sent, _ in self._commands.values()}) > 1
        if sequence is None:
            sequence = next(iter(self._commands), 0)
        if sequence not in self._commands:
            return OVERTAKEN
        command, _ = self._commands.pop(sequence)
        self._command_due = now
        if not doubtful:
            self._acknowledged.add(command)
        if self.confirmed:
            self.refusal = None
        return command

    def _answer(self, body: bytes, sequence: int | None, now: float) -> HeadState | None:
        """Answers are told apart by their length, since raw VISCA does not number them."""
        lengths = {4: packets.ZOOM_INQUIRY, 7: packets.VERSION_INQUIRY}
        inquiry = lengths.get(len(body), packets.POSITION_INQUIRY)
        asked = [key for key, (sent, _) in self._inquiries.items() if sent == inquiry]
        if not asked or (sequence is not None and sequence not in asked):
            return None
        answered = asked if sequence is None else [sequence]
        # Where it could answer several, the next inquiry waits as if it answered the oldest.
        times = [self._inquiries.pop(key)[1] for key in answered]
        sent, self.round_trip = times[-1], now - times[0]
        if inquiry == packets.POSITION_INQUIRY:
            self._pan_tilt = (sent + now) / 2, *packets.unpack_position(self.profile, body)
            self._follow_up, self._inquiry_due = packets.ZOOM_INQUIRY, now
        elif inquiry == packets.VERSION_INQUIRY:
            self.model_id = int.from_bytes(body[2:4])
        elif self._pan_tilt:
            (time, pan, tilt), self._pan_tilt = self._pan_tilt, None
            zoom = self.profile.magnification(packets.unpack_zoom(self.profile, body))
            if self._last is None:
                self._follow_up = packets.VERSION_INQUIRY
            elif self._last != (pan, tilt, zoom):
                self._moved = now
            self._last, self.nonsense = (pan, tilt, zoom), None
            period = POLL_MOVING if now - self._moved < COASTING else POLL_RESTING
            self._inquiry_due = now if self._follow_up else time + period
            return HeadState(time=time, head=self.name, pan=pan, tilt=tilt, zoom=zoom)
        return None
