"""Which takes there are, whose they are, and how well each player plays."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from streamer.court import Hand
from streamer.errors import StreamerError
from streamer.names import spelling
from streamer.sources.mocap import files
from streamer.sources.tables import Table, open_table

log = logging.getLogger(__name__)

TABLE_NAME = "levels.csv"
MAX_LEVELS = 10
# Levels with these names need no --levels. From lowest to highest.
KNOWN_LEVELS = (
    *("beginner", "novice", "low", "amateur", "recreational", "regular", "improver"),
    *("intermediate", "middle", "medium", "club", "advanced", "high", "high performance"),
    *("expert", "elite", "pro", "professional"),
)


@dataclass(frozen=True)
class Labelled:
    path: Path
    player: str
    level: str
    hand: Hand | None = None


def read_levels(folder: Path, path: Path) -> list[Labelled]:
    """The table has `level`, and `file`, `player` or both. `hand` is optional."""
    table = open_table(path, ["level"])
    file_column = next((name for name in ("file", "take") if table.column(name) is not None), "")
    if not file_column and table.column("player") is None:
        raise table.error(table.header_line, "it needs a column named file or player")
    takes = sorted(take for take in folder.rglob("*") if files.accepts(take))
    index = _index(folder, takes)
    found: dict[Path, Labelled] = {}
    spellings: dict[str, str] = {}
    levels: dict[str, str] = {}
    for line, (file, player, level, hand) in table.records(
        file_column or "file", "player", "level", "hand"
    ):
        if not level:
            log.warning("%s line %d: left out, since it has no level", path.name, line)
            continue
        level = " ".join(level.split()).lower()
        if hand and hand[0].lower() not in "lr":
            raise table.error(line, f"hand is {hand!r}, not left or right")
        side: Hand | None = None if not hand else "left" if hand[0].lower() == "l" else "right"
        for take in _takes_of(table, line, index, file, player):
            name = player or files.player_of(take)
            name = spellings.setdefault(spelling(name), name)
            if levels.setdefault(name, level) != level:
                raise table.error(line, f"{name} is both {levels[name]} and {level}")
            if found.setdefault(take, Labelled(take, name, level, side)).player != name:
                raise table.error(line, f"{take.name} is both {found[take].player}'s and {name}'s")
    return list(found.values())


def order_levels(found: set[str], given: Sequence[str]) -> list[str]:
    """From lowest to highest."""
    if not 2 <= len(found) <= MAX_LEVELS:
        raise StreamerError(
            f"2 to {MAX_LEVELS} levels are needed; found {', '.join(sorted(found))}"
        )
    if all(re.fullmatch(r"\d+([.,]\d+)?", level) for level in found) and not given:
        return sorted(found, key=lambda level: float(level.replace(",", ".")))
    order = [level.strip().lower() for level in given] or list(KNOWN_LEVELS)
    if unknown := sorted(found - set(order)):
        raise StreamerError(
            f"where does the level {unknown[0]!r} rank? List all the levels from lowest to "
            f"highest, as in --levels '{','.join(sorted(found))}'"
        )
    return sorted(found, key=order.index)


def _index(folder: Path, takes: list[Path]) -> dict[tuple[str, str], list[Path]]:
    """Takes by each name that a table may use for their file, or for their player."""
    index: dict[tuple[str, str], list[Path]] = {}
    for take in takes:
        inside = take.relative_to(folder)
        names = {("path", inside.as_posix()), ("path", take.absolute().as_posix())}
        names |= {("file", name) for name in (take.name, take.stem)}
        names |= {("player", spelling(name)) for name in (take.stem.partition("_")[0], take.stem)}
        names |= {("player", spelling(name)) for name in inside.parts[:-1]}
        for how, name in {(how, name.casefold()) for how, name in names}:
            index.setdefault((how, name), []).append(take)
    return index


def _takes_of(
    table: Table, line: int, index: dict[tuple[str, str], list[Path]], file: str, player: str
) -> list[Path]:
    if not file:
        if takes := index.get(("player", spelling(player))):
            return takes
        raise table.error(line, f"no take is named {player}_... or lies in a folder {player}/")
    name = file.replace("\\", "/").removeprefix("./").casefold()
    takes = index.get(("path", name)) or index.get(("file", name), [])
    if len(takes) != 1:
        raise table.error(line, f"{len(takes) or 'no'} takes are named {file}: give its path")
    return takes
