"""What the supervisor and a worker process say to each other."""

import logging
from typing import Any

import msgspec

# A process writes a line: a beat while its loop turns, or why it cannot start.
BEAT = b"\n"
REFUSED = b"!"
BEAT_SECONDS = 0.25


class Orders(msgspec.Struct, kw_only=True):
    process: str
    config: dict[str, Any]
    epoch: float
    local_spokes: list[str]
    json_logs: bool = False
    log_level: int = logging.INFO
