"""The config's [zeromq], [mqtt] and [sources] tables."""

import ipaddress
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from streamer.contracts import Settings
from streamer.errors import StreamerError
from streamer.secrets import Secret

Transport = Literal["zeromq", "mqtt"]


def is_local(address: str) -> bool:
    """Whether only this host can reach a ZeroMQ address."""
    url = urlsplit(address)
    if url.scheme not in ("tcp", "ipc") or (url.scheme == "tcp" and ":" not in url.netloc):
        raise StreamerError(f"{address!r} is not an address such as tcp://127.0.0.1:5555")
    try:
        return url.scheme == "ipc" or ipaddress.ip_address(url.hostname or "").is_loopback
    except ValueError:
        return url.hostname == "localhost"


class ZeroMqSettings(Settings, kw_only=True, frozen=True):
    # The service listens on both. Publishers connect to the first, subscribers to the second.
    inputs: str = "tcp://127.0.0.1:5555"
    outputs: str = "tcp://127.0.0.1:5556"
    # Publishers that listen, to which the service connects.
    connect: tuple[str, ...] = ()
    # Where the service's processes meet. Set it only to spread them over several hosts.
    link: str | None = None
    # A folder from `streamer keys`. With it, every socket that listens takes CURVE.
    keys: Path | None = None
    trusted_network: bool = False

    def __post_init__(self) -> None:
        for address in self.connect:
            is_local(address)
        for listening in (self.inputs, self.outputs, self.link):
            self.check_address(listening)

    def check_address(self, address: str | None) -> None:
        """Refuse to listen where strangers could connect, unless the config has allowed for it."""
        if address and not (is_local(address) or self.keys or self.trusted_network):
            raise StreamerError(
                f"anyone on the network could use {address}: set `zeromq.keys` to a folder made "
                "by `streamer keys`, or state `zeromq.trusted_network = true`"
            )


class MqttSettings(Settings, kw_only=True, frozen=True):
    host: str = "127.0.0.1"
    # 1883, or 8883 with TLS.
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    tls: bool = False
    # The authority that signed the broker's certificate, if not a public one. It implies `tls`.
    ca: Path | None = None
    username: str | None = None
    password: Secret | None = None


class SourceSettings(Settings, kw_only=True, frozen=True):
    # Seconds between an event and its arrival that the stamps do not show.
    delay: Annotated[float, Meta(ge=0, le=10)] = 0.0
    # The sender stamps Unix time from a clock that is synchronised with this host's.
    shared_clock: bool = False
