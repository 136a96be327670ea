"""Joins the bus to an MQTT broker: inputs in, outputs out as MessagePack and as JSON."""

import asyncio
import contextlib
import logging
from urllib.parse import quote

import aiomqtt

from streamer.bus import mqtt, wire
from streamer.bus.envelope import Envelope
from streamer.config import Config
from streamer.messages.system import Status
from streamer.messages.table import STREAMS, topics
from streamer.runtime.port import NodePort
from streamer.runtime.services.feeds import Feed

RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


async def bridge(config: Config, port: NodePort) -> None:
    await _Bridge(config, port).run()


class _Bridge:
    def __init__(self, config: Config, port: NodePort) -> None:
        self._config = config
        self._port = port
        self._prefix = wire.prefix(config.court)
        self._ping, self._pong = mqtt.echo_topics(config.court)
        self._inputs = [t for t in topics("input", "control") if config.carries(t, "mqtt")]
        self._feeds = [(feed.mqtt, Feed(feed, port)) for feed in config.feeds if feed.mqtt]
        # While the broker is away, events wait here.
        outputs = [STREAMS[topic] for topic in topics("output") if config.carries(topic, "mqtt")]
        self._outputs = port.envelopes(outputs)
        self._unsent: Envelope | None = None
        # A broker that restarts forgets what it retained.
        self._retained: dict[str, bytes] = {}

    async def run(self) -> None:
        assert self._config.mqtt
        while True:
            try:
                async with mqtt.connect(self._config.mqtt, self._config.court) as client:
                    await self._exchange(client)
            except aiomqtt.MqttError as error:
                problem = f"no connection to the broker {self._config.mqtt.host}: {error}"
                log.warning("%s", problem)
                self._port.report(Status(problem))
            await asyncio.sleep(RETRY_SECONDS)

    async def _exchange(self, client: aiomqtt.Client) -> None:
        status = mqtt.status_topic(self._config.court)
        wanted = [self._prefix + topic for topic in self._inputs] + [t for t, _ in self._feeds]
        for topic in (*wanted, self._ping):
            await client.subscribe(topic, qos=1)
        for topic, payload in self._retained.items():
            await client.publish(topic, payload, retain=True)
        await client.publish(status, mqtt.ONLINE, qos=1, retain=True)
        self._port.report(Status())
        tasks = [asyncio.create_task(job(client)) for job in (self._receive, self._send)]
        try:
            await asyncio.gather(*tasks)
        finally:
            for task in tasks:
                task.cancel()
            # A clean goodbye cancels the will.
            with contextlib.suppress(aiomqtt.MqttError):
                await client.publish(status, mqtt.OFFLINE, qos=1, retain=True, timeout=1)

    async def _receive(self, client: aiomqtt.Client) -> None:
        async for message in client.messages:
            if message.topic.value == self._ping:
                await client.publish(self._pong, message.payload[:64])
                continue
            feeds = [feed for topic, feed in self._feeds if message.topic.matches(topic)]
            for feed in feeds:
                feed.take(message.payload)
            if not feeds:
                topic = message.topic.value.removeprefix(self._prefix)
                self._port.forward(topic, [message.payload])

    async def _send(self, client: aiomqtt.Client) -> None:
        while True:
            envelope = self._unsent = self._unsent or await anext(self._outputs)
            message, stream = envelope.message, envelope.message.stream
            qos = 0 if stream.latest else 1
            await client.publish(self._prefix + stream.topic, wire.encode_whole(envelope), qos)
            topic = f"{self._prefix}json/{stream.topic}"
            if stream.key not in (None, "source"):
                topic += "/" + quote(message.key, safe="")
            self._retained[topic] = wire.to_json(message)
            await client.publish(topic, self._retained[topic], qos, retain=True)
            self._unsent = None
