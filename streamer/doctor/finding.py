"""One line of the doctor's report."""

import asyncio
from collections.abc import Awaitable
from typing import Literal

import msgspec

from streamer.errors import StreamerError

PATIENCE = 15.0


class Finding(msgspec.Struct):
    verdict: Literal["ok", "note", "fail"]
    subject: str
    text: str
    mend: str = ""


async def check(subject: str, probe: Awaitable[str], mend: str) -> Finding:
    """A probe describes what it found, or raises."""
    try:
        return Finding("ok", subject, await asyncio.wait_for(probe, PATIENCE))
    except (StreamerError, OSError) as error:
        return Finding("fail", subject, str(error) or "no answer", mend)
