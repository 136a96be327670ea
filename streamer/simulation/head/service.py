"""Serves a simulated head on loopback."""

import asyncio
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from typing import Any

from streamer.contracts import Port
from streamer.errors import StreamerError
from streamer.messages.system import Status
from streamer.simulation.head.mechanics import Mechanics
from streamer.simulation.head.onvif import OnvifCamera
from streamer.simulation.head.visca import ViscaCamera
from streamer.steering.drivers.visca_packets import split_stream
from streamer.steering.profiles import profile_of
from streamer.steering.settings import HeadSettings


class SimulatedHead:
    """A head with the delay, acceleration and profile that its settings give."""

    def __init__(self, head: HeadSettings) -> None:
        if not head.on_loopback:
            raise StreamerError(f"a simulated head listens on loopback only, not on {head.host}")
        self.head = head
        self.mechanics = Mechanics(profile_of(head), head.delay, head.acceleration)
        self.visca = ViscaCamera(self.mechanics, header=head.protocol == "visca")
        # Seconds by which VISCA replies are late.
        self.latency = 0.0

    def pose(self) -> tuple[float, float, float]:
        return self.mechanics.pose(time.monotonic())

    def moving(self) -> bool:
        return self.mechanics.moving(time.monotonic())

    def aim(self, pan: float, tilt: float) -> bool:
        """Point it by hand. False if it cannot turn that far."""
        self.mechanics.pan.put(pan, time.monotonic())
        self.mechanics.tilt.put(tilt, time.monotonic())
        return self.pose()[:2] == (pan, tilt)

    @asynccontextmanager
    async def serving(self) -> AsyncIterator["SimulatedHead"]:
        serve = {"onvif": self._http, "visca-tcp": self._tcp}.get(self.head.protocol, self._udp)
        async with serve():
            yield self

    @asynccontextmanager
    async def _udp(self) -> AsyncIterator[None]:
        with socket.socket(
            socket.AF_INET6 if ":" in self.head.host else socket.AF_INET, socket.SOCK_DGRAM
        ) as udp:
            # Clients that bind the head's own port number can reach it at, say, 127.0.0.2.
            udp.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, self.head.host != "127.0.0.1")
            udp.bind(self.head.address)
            loop = asyncio.get_running_loop()
            transport, _ = await loop.create_datagram_endpoint(lambda: _Wire(self, set()), sock=udp)
            with closing(transport):
                yield

    @asynccontextmanager
    async def _tcp(self) -> AsyncIterator[None]:
        clients: set[asyncio.BaseTransport] = set()
        loop = asyncio.get_running_loop()
        with closing(await loop.create_server(lambda: _Wire(self, clients), *self.head.address)):
            try:
                yield
            finally:
                for client in clients:
                    client.close()

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[None]:
        from aiohttp import web

        host, port = self.head.address
        password = self.head.password.read() if self.head.password else None
        camera = OnvifCamera(self.mechanics, f"http://{host}:{port}/onvif/service", password)

        async def respond(request: web.BaseRequest) -> web.Response:
            status, text = camera.respond(await request.read(), time.monotonic())
            return web.Response(status=status, text=text, content_type="application/soap+xml")

        runner = web.ServerRunner(web.Server(respond, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
            yield
        finally:
            await runner.cleanup()


class _Wire(asyncio.Protocol, asyncio.DatagramProtocol):
    def __init__(self, head: SimulatedHead, open_wires: set[asyncio.BaseTransport]) -> None:
        self.head, self.open_wires, self.rest = head, open_wires, b""

    def connection_made(self, transport: Any) -> None:
        self.transport = transport
        self.open_wires.add(transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.open_wires.discard(self.transport)

    def datagram_received(self, data: bytes, addr: Any) -> None:
        for reply in self.head.visca.receive(data, time.monotonic()):
            asyncio.get_running_loop().call_later(self.head.latency, self._send, reply, addr)

    def data_received(self, data: bytes) -> None:
        requests, self.rest = split_stream(self.rest + data)
        for request in requests:
            self.datagram_received(request, None)

    def _send(self, reply: bytes, address: Any) -> None:
        if self.transport.is_closing():
            return
        if address:
            self.transport.sendto(reply, address)
        else:
            self.transport.write(reply)


async def simulate(head: HeadSettings, port: Port) -> None:
    async with SimulatedHead(head).serving() as simulated:
        while True:
            pan, tilt, zoom = (round(value, 2) for value in simulated.pose())
            port.report(Status(facts={"pan": pan, "tilt": tilt, "zoom": zoom}))
            await asyncio.sleep(1.0)
