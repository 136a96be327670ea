"""The config's [[cameras]] tables."""

import re
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta

from streamer.contracts import Settings
from streamer.secrets import Secret

SCHEMES = ("rtsp", "rtsps", "srt", "rtmp", "rtmps", "http", "https", "udp", "tcp")
PASSWORD_IN_QUERY = re.compile(
    r"(passphrase|password|passwd|pwd|pass|token)=(?!\{password\})", re.I
)


class CameraSettings(Settings, kw_only=True, frozen=True):
    # The `source` of its frames.
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    # One of three: a network stream, a USB camera or capture card, or a file played in real time.
    url: str | None = None
    device: str | None = None
    file: Path | None = None
    user: str | None = None
    # The user's password, SRT's passphrase, or the text for `{password}` in the url.
    password: Secret | None = None
    # Asked of a device; left out, it stays as it is set.
    size: Annotated[str, Meta(pattern=r"^\d+x\d+$")] | None = None
    rate: Annotated[float, Meta(gt=0, le=1000)] | None = None
    # Play the file again when it ends.
    loop: bool = True
    # Degrees clockwise, beyond what the stream itself asks for.
    rotate: Literal[0, 90, 180, 270] = 0
    # For a capture card that passes on 1080i without saying so.
    interlaced: bool = False
    # Seconds of silence before reconnecting.
    timeout: Annotated[float, Meta(ge=0.2, le=120)] = 3.0
    # Each thread beyond the first delays pictures by a frame.
    decode_threads: Annotated[int, Meta(ge=1, le=32)] = 1
    # FFmpeg's input format, where the usual one is wrong, and its options.
    driver: str | None = None
    options: dict[str, str] = {}

    def __post_init__(self) -> None:
        if sum(place is not None for place in (self.url, self.device, self.file)) != 1:
            raise ValueError("a camera needs exactly one of url, device and file")
        if self.url is None:
            return
        # No message repeats the url, which may hold the password that is being refused.
        if self.url.partition("://")[0].lower() not in SCHEMES:
            raise ValueError(f"a camera's url must start with one of {':// '.join(SCHEMES)}://")
        if re.match(r"\w+://[^/]*@|[^?]*@", self.url) or PASSWORD_IN_QUERY.search(self.url):
            raise ValueError(
                'keep credentials out of url: set user, and password = {env = "NAME"}. '
                "Where a camera wants the password in its address, write {password} there"
            )
        address = urlsplit(self.url)
        if not address.hostname or (address.scheme == "srt" and not address.port):
            raise ValueError("a camera's url needs a host, and for SRT a port")
