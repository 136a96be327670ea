"""The config's [web] table."""

from ipaddress import ip_address
from typing import Annotated

from msgspec import Meta

from streamer.contracts import Settings
from streamer.secrets import Secret


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class WebSettings(Settings, kw_only=True, frozen=True):
    enabled: bool = True
    host: Annotated[str, Meta(min_length=1)] = "127.0.0.1"
    # 0 takes any free port.
    port: Annotated[int, Meta(ge=0, le=65535)] = 8080
    # Opens the console and its controls. Once it is set, nothing is served without a token.
    token: Secret | None = None
    # Opens the overlay and the feeds, and changes nothing.
    read_token: Secret | None = None

    def __post_init__(self) -> None:
        if self.enabled and not self.token and (self.read_token or not is_loopback(self.host)):
            cause = "has a read_token" if self.read_token else f"listens on {self.host}"
            raise ValueError(f'the console {cause}, so it needs token = {{env = "NAME"}}')

    def url(self, port: int | None = None) -> str:
        """The console's address as seen from this machine."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        return f"http://{f'[{host}]' if ':' in host else host}:{port or self.port}/"
