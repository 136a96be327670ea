"""A connection to the MQTT broker."""

import socket
import ssl

import aiomqtt

from streamer.bus import wire
from streamer.bus.settings import MqttSettings
from streamer.errors import StreamerError

ONLINE, OFFLINE = b"online", b"offline"


def status_topic(court: str) -> str:
    return f"{wire.prefix(court)}status"


def echo_topics(court: str) -> tuple[str, str]:
    """The service repeats on the second what it gets on the first, which shows how far it is."""
    return f"{wire.prefix(court)}ping", f"{wire.prefix(court)}pong"


def connect(settings: MqttSettings, service_of: str | None = None) -> aiomqtt.Client:
    """For the service of a court, the broker holds events while it is away, and says that it is."""
    tls = None
    if settings.tls or settings.ca:
        try:
            tls = ssl.create_default_context(cafile=settings.ca)
        except OSError as error:
            raise StreamerError(f"cannot read the certificate {settings.ca}: {error}") from error
    will = aiomqtt.Will(status_topic(service_of), OFFLINE, 1, True) if service_of else None
    return aiomqtt.Client(
        settings.host,
        settings.port or (8883 if tls else 1883),
        username=settings.username,
        password=settings.password.read() if settings.password else None,
        tls_context=tls,
        identifier=f"streamer-{service_of}" if service_of else None,
        clean_session=not service_of,
        will=will,
        keepalive=5,
        timeout=5,
        # Nagle's delay adds 40 ms to one message in a hundred.
        socket_options=[(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
    )
