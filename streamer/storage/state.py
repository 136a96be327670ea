"""Kept messages on disk, one JSON file each: calibrations, STOP and hold, who is playing."""

import hashlib
import logging
import os
import re
import time
from pathlib import Path
from typing import Any

import msgspec

from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.system import RecordCommand
from streamer.messages.table import STREAMS
from streamer.messages.tracking import Lineup, Score

VERSION = 1
# These outlive a restart but not the night, or today's shots would go to yesterday's players.
PASSING = (Lineup, Score, RecordCommand)
PASSING_SECONDS = 6 * 3600

log = logging.getLogger(__name__)


class _Saved(msgspec.Struct):
    version: int
    topic: str
    message: Any


def save(folder: Path, message: Message) -> Path:
    """Replace the file for this topic and key. A crash leaves the old one or the new one."""
    label = re.sub(r"\W", "_", message.key, flags=re.ASCII)[:40]
    digest = hashlib.sha256(message.key.encode()).hexdigest()[:8]
    path = folder / "kept" / f"{message.stream.topic}-{label}-{digest}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    with draft.open("wb") as file:
        saved = _Saved(VERSION, message.stream.topic, message)
        file.write(msgspec.json.format(msgspec.json.encode(saved)))
        file.flush()
        os.fsync(file.fileno())
    return draft.replace(path)


def read(path: Path) -> Message:
    try:
        saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
        if saved.version > VERSION or saved.topic not in STREAMS:
            raise StreamerError(f"{path} was saved by a later release: upgrade streamer")
        return msgspec.convert(saved.message, STREAMS[saved.topic])
    except (OSError, ValueError, msgspec.DecodeError, RecursionError) as error:
        raise StreamerError(f"cannot read {path}: {error}") from error


def files(folder: Path) -> list[Path]:
    return sorted(folder.glob("kept/*.json"))


def load(folder: Path) -> list[Message]:
    """Every kept message that still holds. A damaged file is logged and left as it is."""
    messages = []
    for path in files(folder):
        try:
            message = read(path)
        except StreamerError as error:
            log.error("%s", error)
            continue
        age = time.time() - path.stat().st_mtime
        if age < PASSING_SECONDS or not isinstance(message, PASSING):
            messages.append(message)
    return messages
