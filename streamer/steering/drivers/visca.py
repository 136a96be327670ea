"""Carries a VISCA session over UDP or TCP."""

import asyncio
import socket
import struct
from typing import Any

from streamer.steering.drivers.link import RECONNECT, SILENCE, Clock, Listener, Steps
from streamer.steering.drivers.visca_session import ViscaSession
from streamer.steering.profiles import Profile
from streamer.steering.settings import PORTS, HeadSettings

# Seconds to wait for a TCP connection, and of silence after which one is made afresh.
CONNECT_TIMEOUT = 2.0
NO_LINGER = struct.pack("ii", 1, 0)


class ViscaLink(asyncio.Protocol, asyncio.DatagramProtocol):
    def __init__(self, head: HeadSettings, profile: Profile, now: Clock, listen: Listener) -> None:
        self.head, self.now, self.listen = head, now, listen
        self.session = ViscaSession(head.name, profile, header=head.protocol == "visca")
        self.confirmed = asyncio.Event()
        self._loop = asyncio.get_running_loop()
        self._transport: Any = None
        self._timer: asyncio.TimerHandle | None = None
        self._closed = asyncio.Event()
        self._connected = self._loop.time()
        self._failure = "no reply"

    @property
    def problem(self) -> str | None:
        session = self.session
        if self._loop.time() - session.heard > SILENCE:
            return session.nonsense or self._failure
        return session.nonsense or (session.refusal and f"the head refuses: {session.refusal}")

    @property
    def facts(self) -> dict[str, float | str]:
        session = self.session
        model = {} if session.model_id is None else {"model": f"{session.model_id:04X}"}
        return {"round trip": round(session.round_trip, 3), "lost": session.unanswered, **model}

    def want(self, steps: Steps) -> None:
        self.session.want(steps)
        self._send()

    def insist(self) -> None:
        self.session.insist()
        self._send()

    async def run(self) -> None:
        while True:
            try:
                self._closed.clear()
                async with asyncio.timeout(CONNECT_TIMEOUT):
                    await self._connect()
                await self._closed.wait()
            except (OSError, UnicodeError) as error:
                self._failure = str(error) or "no connection"
            finally:
                self._hang_up()
            await asyncio.sleep(RECONNECT)

    async def _connect(self) -> None:
        head = self.head
        if head.protocol == "visca-tcp":
            tcp, _ = await self._loop.create_connection(lambda: self, *head.address)
            # Else a move that is stuck in a closed connection could land after the next one's stop.
            tcp.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, NO_LINGER)
            return
        port = head.local_port
        if port is None:
            # Some Sony heads answer to their own port's number, whichever port asked.
            port = PORTS["visca"] if head.protocol == "visca" and not head.on_loopback else 0
        found = await self._loop.getaddrinfo(*head.address, type=socket.SOCK_DGRAM)
        family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
        udp = socket.socket(family, socket.SOCK_DGRAM)
        try:
            if port:
                # Heads can share the port, as each connected socket gets its own head's replies.
                udp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                udp.bind(("", port))
            udp.connect(address)
        except OSError:
            udp.close()
            raise
        await self._loop.create_datagram_endpoint(lambda: self, sock=udp)

    def _hang_up(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._transport:
            self._transport.abort()
        self._transport = None

    def _send(self) -> None:
        session, transport, now = self.session, self._transport, self._loop.time()
        if self._timer:
            self._timer.cancel()
        if transport and now - max(session.heard, self._connected) > CONNECT_TIMEOUT:
            self._closed.set()
        elif transport:
            write = transport.write if self.head.protocol == "visca-tcp" else transport.sendto
            for data in session.outgoing(now):
                write(data)
            self._timer = self._loop.call_at(session.next_due(), self._send)
        if session.confirmed:
            self.confirmed.set()
        else:
            self.confirmed.clear()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport, self._connected, self._failure = transport, self._loop.time(), "no reply"
        self.session.restart()
        self._send()

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed.set()

    def error_received(self, exc: Exception) -> None:
        self._failure = str(exc)

    def datagram_received(self, data: bytes, addr: object) -> None:
        self.data_received(data)

    def data_received(self, data: bytes) -> None:
        # The session keeps the loop's clock, which never steps.
        now = self._loop.time()
        if state := self.session.receive(data, now):
            self.listen(state.shifted(self.now() - now))
        self._send()
