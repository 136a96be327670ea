"""Subscribes to ZeroMQ publishers that listen, rather than connect to us."""

import asyncio
import contextlib
from collections.abc import Callable

import zmq
import zmq.asyncio

from streamer.bus import wire
from streamer.bus.zeromq import open_socket
from streamer.config import Config
from streamer.runtime.port import NodePort
from streamer.runtime.services.feeds import Feed

Take = Callable[[list[zmq.Frame]], None]


async def listen(config: Config, port: NodePort) -> None:
    prefix = wire.prefix(config.court).encode()

    def forward(parts: list[zmq.Frame]) -> None:
        topic = parts[0].bytes.removeprefix(prefix)[:100].decode(errors="replace")
        port.forward(topic, [part.buffer for part in parts[1:]])

    def adapt(feed: Feed) -> Take:
        return lambda parts: feed.take(parts[-1].bytes)

    async with asyncio.TaskGroup() as tasks:
        for address in config.zeromq.connect:
            tasks.create_task(_follow(address, prefix, forward))
        for feed in config.feeds:
            if feed.zmq:
                tasks.create_task(_follow(feed.zmq, b"", adapt(Feed(feed, port))))


async def _follow(address: str, prefix: bytes, take: Take) -> None:
    """ZeroMQ never reconnects to a peer that it cut off for an oversized message, so we do."""
    context = zmq.asyncio.Context.instance()
    with open_socket(zmq.SUB, address, listen=False, context=context, subscribe=prefix) as socket:
        assert isinstance(socket, zmq.asyncio.Socket)
        with socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as endings:
            poller = zmq.asyncio.Poller()
            poller.register(socket, zmq.POLLIN)
            poller.register(endings, zmq.POLLIN)
            while True:
                if socket in dict(await poller.poll()):
                    take(await socket.recv_multipart(copy=False))
                    await asyncio.sleep(0)
                else:
                    await endings.recv_multipart()
                    with contextlib.suppress(zmq.ZMQError):
                        socket.disconnect(address)
                    socket.connect(address)
