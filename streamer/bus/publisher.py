"""Sends messages to a service as an outside sender would, but loses none at either end."""

import asyncio
import contextlib
import itertools
import logging
import uuid
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from typing import Self

import zmq

from streamer.bus import wire
from streamer.bus.envelope import Envelope, Via
from streamer.bus.zeromq import Sender, open_socket, receive
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.base import Message

Send = Callable[[Envelope], Awaitable[None]]
LINGER_SECONDS = 30
# Mosquitto drops what a subscriber is more than 1,000 messages behind on.
MQTT_BATCH = 500

log = logging.getLogger(__name__)


class Publisher:
    """Each topic goes by ZeroMQ unless the config gives it to MQTT alone.

    With `listen`, there is no service: subscribers connect to that address.
    """

    def __init__(
        self, config: Config, via: Via, listen: str | None = None, wait: bool = True
    ) -> None:
        self._config = config
        self._via = via
        self._listen = listen
        self._wait = wait
        self._sequences: Counter[tuple[str, str]] = Counter()
        self._transports: dict[bool, Send] = {}
        self._stack = contextlib.AsyncExitStack()
        self._interrupted = False
        self.restart_clock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, _: object) -> None:
        self._interrupted = error is not None
        await self._stack.aclose()

    async def connect(self, topics: Collection[str]) -> None:
        """Return once the receivers of these topics are listening."""
        for by_zeromq in {self._by_zeromq(topic) for topic in topics} - self._transports.keys():
            transport = self._zeromq() if by_zeromq else self._mqtt()
            self._transports[by_zeromq] = await self._stack.enter_async_context(transport)

    def restart_clock(self) -> None:
        """Tell the service that times will not follow on from those sent so far."""
        self._via = Via(
            sender=uuid.uuid4().hex, replay=self._via.replay, lossless=self._via.lossless
        )

    async def send(self, message: Message) -> None:
        key = topic, _ = message.stream.topic, message.source
        if (by_zeromq := self._by_zeromq(topic)) not in self._transports:
            await self.connect([topic])
        await self._transports[by_zeromq](Envelope(message, self._via, seq=self._sequences[key]))
        self._sequences[key] += 1

    def _by_zeromq(self, topic: str) -> bool:
        return bool(self._listen) or self._config.carries(topic, "zeromq")

    @contextlib.asynccontextmanager
    async def _zeromq(self) -> AsyncIterator[Send]:
        settings, prefix = self._config.zeromq, wire.prefix(self._config.court)
        address = self._listen or settings.inputs
        # Its own context, whose end waits until the last message has left.
        context = zmq.Context()
        socket = open_socket(
            zmq.XPUB, address, listen=bool(self._listen), keys=settings.keys, context=context,
            xpub_nodrop=1, sndhwm=256,
        )  # fmt: skip
        sender = Sender(socket)

        async def send(envelope: Envelope) -> None:
            parts = [(prefix + envelope.message.stream.topic).encode(), *wire.encode(envelope)]
            while not sender.send(parts):
                await asyncio.sleep(0.001)

        try:
            with _waiting(f"a subscriber at {address}"):
                while self._wait and not receive(socket):
                    await asyncio.sleep(0.01)
            # A subscriber's other topics follow close behind its first.
            await asyncio.sleep(0.1 if self._listen else 0)
            receive(socket)
            yield send
            socket.linger = 0 if self._interrupted else LINGER_SECONDS * 1000
        finally:
            socket.close()
            context.destroy()

    @contextlib.asynccontextmanager
    async def _mqtt(self) -> AsyncIterator[Send]:
        import aiomqtt

        from streamer.bus import mqtt

        settings, court = self._config.mqtt, self._config.court
        assert settings
        ping, pong = mqtt.echo_topics(court)
        paced = self._wait and self._via.lossless
        counted = itertools.count(1)

        async def let_the_service_catch_up() -> None:
            token = uuid.uuid4().bytes
            with _waiting("the service to take what the broker holds"):
                while True:
                    await client.publish(ping, token, 1)
                    with contextlib.suppress(TimeoutError):
                        async with asyncio.timeout(5):
                            async for answer in client.messages:
                                if answer.payload == token:
                                    return

        async def send(envelope: Envelope) -> None:
            stream = envelope.message.stream
            qos = 0 if stream.latest and not envelope.via.lossless else 1
            payload = wire.encode_whole(envelope)
            try:
                await client.publish(wire.prefix(court) + stream.topic, payload, qos)
                if paced and next(counted) % MQTT_BATCH == 0:
                    await let_the_service_catch_up()
            except aiomqtt.MqttError as error:
                raise StreamerError(f"lost the broker {settings.host}: {error}") from error

        async with contextlib.AsyncExitStack() as stack:
            with _waiting(f"the broker {settings.host}, and the service behind it"):
                while True:
                    try:
                        client = await stack.enter_async_context(mqtt.connect(settings))
                        break
                    except aiomqtt.exceptions.MqttConnectError as error:
                        raise StreamerError(f"the broker refused us: {error}") from error
                    except aiomqtt.MqttError:
                        await asyncio.sleep(0.2)
                if self._wait:
                    await client.subscribe(pong)
                    await client.subscribe(mqtt.status_topic(court))
                    async for status in client.messages:
                        if status.payload == mqtt.ONLINE:
                            break
            yield send


def _waiting(what: str) -> contextlib.ExitStack:
    """Say what the wait is for, if it lasts."""
    notice = asyncio.get_running_loop().call_later(3, log.warning, "waiting for %s", what)
    stack = contextlib.ExitStack()
    stack.callback(notice.cancel)
    return stack
