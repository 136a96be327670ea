"""Memories as a file: a line that names the format, then one entry a line, in JSON."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, get_args

import msgspec

from streamer.errors import StreamerError
from streamer.forecast.shots import Shot
from streamer.messages.memory import Entry, Kind
from streamer.storage.memories import MemoryStore

FORMAT = "streamer-memories"
VERSION = 1


class _Header(msgspec.Struct):
    format: str
    version: int


def export_players(store: MemoryStore, players: Iterable[str], file: BinaryIO) -> int:
    encoder = msgspec.json.Encoder()
    file.write(encoder.encode_lines([_Header(FORMAT, VERSION)]))
    count = 0
    for player in players:
        for kind in get_args(Kind):
            entries = store.recall(player, kind)
            file.write(encoder.encode_lines(entries))
            count += len(entries)
    return count


def read_export(path: Path) -> list[Entry]:
    """All of it or, with one bad line, none."""
    header, entries = None, []
    with path.open(encoding="utf-8-sig") as file:
        number = 1
        try:
            for number, line in enumerate(file, 1):  # noqa: B007
                if not line.strip():
                    continue
                if header:
                    entries.append(_checked(msgspec.json.decode(line, type=Entry)))
                    continue
                header = msgspec.json.decode(line, type=_Header)
                if header.format != FORMAT or header.version > VERSION:
                    raise ValueError(f"it is {header.format} version {header.version}")
            if not header:
                raise ValueError("it is empty")
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            problem = f"not a version {VERSION} memory export: {error}"
            raise StreamerError(f"{path}, line {number}: {problem}") from error
    return entries


def _checked(entry: Entry) -> Entry:
    if not entry.player.strip():
        raise ValueError("the player has no name")
    if entry.kind == "shot":
        Shot.from_entry(entry)
    return entry
