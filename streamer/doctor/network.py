"""Checks of what lies beyond this host: the broker, the venue, publishers and a running service."""

import asyncio
import time

import zmq

from streamer.bus.settings import MqttSettings
from streamer.bus.subscriber import Subscriber
from streamer.bus.zeromq import open_socket
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.system import Health
from streamer.storage.venue import open_venue

LISTEN_SECONDS = 2.0


def running_service(config: Config) -> Health | None:
    try:
        with Subscriber(config, ["health"]) as subscriber:
            end = time.monotonic() + LISTEN_SECONDS
            while time.monotonic() < end:
                for envelope in subscriber.poll(0.1):
                    if isinstance(envelope.message, Health):
                        return envelope.message
    except StreamerError:
        # The check of the sockets reports the cause.
        pass
    return None


async def broker(settings: MqttSettings) -> str:
    import aiomqtt

    from streamer.bus import mqtt

    try:
        async with mqtt.connect(settings):
            await asyncio.sleep(0)
    except aiomqtt.MqttError as error:
        raise StreamerError(f"cannot connect to {settings.host}: {error}") from error
    return f"{settings.host} takes our connection"


def venue(config: Config) -> str:
    with open_venue(config.memory) as store:
        return f"{len(store.players())} players in {store}"


def publisher(address: str) -> str:
    with (
        open_socket(zmq.SUB, address, listen=False, subscribe=b"") as socket,
        socket.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED) as greetings,
    ):
        # The first connection may have been made before we watched.
        socket.disconnect(address)
        socket.connect(address)
        if not greetings.poll(round(1000 * LISTEN_SECONDS)):
            raise StreamerError(f"nothing publishes at {address}")
        return "is sending" if socket.poll(500) else "is connected, but silent"
