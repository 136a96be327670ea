"""Passwords and tokens. A config says where each is, and never holds one."""

import os
from pathlib import Path

from streamer.contracts import Settings
from streamer.errors import StreamerError


class Secret(Settings, kw_only=True, frozen=True):
    """Either `{env = "NAME"}` or `{file = "path"}`."""

    env: str | None = None
    file: Path | None = None

    def __post_init__(self) -> None:
        if (self.env is None) == (self.file is None):
            raise ValueError('a secret is either {env = "NAME"} or {file = "path"}')

    def read(self) -> str:
        try:
            if self.file:
                value = self.file.read_text(encoding="utf-8-sig").rstrip("\r\n")
            else:
                value = os.environ.get(self.env or "", "")
        except OSError as error:
            raise StreamerError(f"cannot read the secret in {self.file}: {error}") from error
        if not value:
            place = f"the file {self.file}" if self.file else f"the variable {self.env}"
            raise StreamerError(f"{place} should hold a secret, but is empty or unset")
        return value
