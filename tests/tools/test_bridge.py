import asyncio
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import zmq
from aiohttp import web
from aiohttp.test_utils import TestServer

from streamer.bus.ports import free_address
from tools.court import until

BRIDGE = Path(__file__).parents[2] / "tools" / "clients" / "bridge.py"


@contextmanager
def bridged(source):
    address = free_address()
    bridge = subprocess.Popen([sys.executable, BRIDGE, source, address])
    try:
        with zmq.Context() as context, context.socket(zmq.SUB) as feed:
            feed.connect(address)
            feed.subscribe("")
            yield feed
    finally:
        bridge.kill()
        bridge.wait()


def test_udp():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.bind(("127.0.0.1", 0))
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as free:
            free.bind(("127.0.0.1", 0))
            target = free.getsockname()
        with bridged(f"udp://127.0.0.1:{target[1]}") as feed:
            until(lambda: sender.sendto(b"\x81\xa1x\x01", target) and feed.poll(50))
            assert feed.recv() == b"\x81\xa1x\x01"


async def test_websocket_reconnects():
    visits = []

    async def serve(request):
        connection = web.WebSocketResponse()
        await connection.prepare(request)
        visits.append(request)
        if len(visits) > 1:
            await connection.send_str('{"x": 1}')
        await connection.close()
        return connection

    app = web.Application()
    app.router.add_get("/", serve)
    async with TestServer(app) as server:
        with bridged(f"ws://127.0.0.1:{server.port}/") as feed:
            assert await asyncio.to_thread(feed.poll, 60_000)
            assert feed.recv() == b'{"x": 1}'
