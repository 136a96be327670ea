"""Pass WebSocket or UDP messages on to a feed's `zmq` address: bridge.py SOURCE [ADDRESS]

SOURCE is ws://HOST/PATH to connect to, or udp://HOST:PORT to listen on.
"""

import asyncio
import socket
import sys
from urllib.parse import urlsplit

import aiohttp
import zmq


def from_udp(url):
    listener = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    listener.bind((url.hostname, url.port))
    while True:
        feed.send(listener.recv(65536))


async def from_websocket(url):
    async with aiohttp.ClientSession() as session:
        while True:
            try:
                async with session.ws_connect(url, heartbeat=5) as messages:
                    async for kind, data, _ in messages:
                        if kind != aiohttp.WSMsgType.ERROR:
                            feed.send(data.encode() if isinstance(data, str) else data)
            except (aiohttp.ClientError, TimeoutError) as error:
                print(f"no connection ({type(error).__name__}), trying again", file=sys.stderr)
            await asyncio.sleep(1)


if len(sys.argv) < 2 or not sys.argv[1].startswith(("udp://", "ws://", "wss://")):
    sys.exit(__doc__)
feed = zmq.Context().socket(zmq.PUB)
feed.bind(sys.argv[2] if len(sys.argv) > 2 else "tcp://127.0.0.1:5601")
if sys.argv[1].startswith("udp"):
    from_udp(urlsplit(sys.argv[1]))
else:
    asyncio.run(from_websocket(sys.argv[1]))
