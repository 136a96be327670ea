"""`streamer memory`."""

import contextlib
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamer.cli.options import AsJson, ConfigFile
from streamer.errors import StreamerError
from streamer.names import spelling

if TYPE_CHECKING:
    from streamer.storage.memories import MemoryStore

command = typer.Typer(no_args_is_help=True)

Store = Annotated[
    Path | None, typer.Option("--memory", help="A SQLite store, in place of the config's.")
]
Match = Annotated[str | None, typer.Option(help="Only this match.")]


@command.command("list")
def list_players(
    player: Annotated[str | None, typer.Argument(help="List this player's matches.")] = None,
    memory: Store = None,
    config: ConfigFile = None,
    as_json: AsJson = False,
) -> None:
    """Each player and their number of shots."""
    with _opened(memory, config) as store:
        if player:
            labels, counts = ("match", "entries"), _matches(store, player)
        else:
            labels, counts = ("player", "shots"), store.players()
    if as_json:
        print(json.dumps([dict(zip(labels, row, strict=True)) for row in counts.items()]))
    else:
        for name, count in ((labels), *counts.items()):
            print(f"{count:>8}  {name}")


@command.command()
def export(
    players: Annotated[list[str] | None, typer.Argument(help="By default, everyone.")] = None,
    out: Annotated[Path | None, typer.Option(help="A new file. By default, stdout.")] = None,
    memory: Store = None,
    config: ConfigFile = None,
) -> None:
    """Write players' logs as JSON Lines."""
    from streamer.storage.exchange import export_players

    with _opened(memory, config) as store:
        for player in players or ():
            _matches(store, player)
        with out.open("xb") if out else contextlib.nullcontext(sys.stdout.buffer) as file:
            count = export_players(store, players or store.players(), file)
    typer.echo(f"exported {count} entries", err=True)


@command.command("import")
def import_file(file: Path, memory: Store = None, config: ConfigFile = None) -> None:
    """Add an export to the store. What is there already counts once."""
    from streamer.storage.exchange import read_export

    entries = read_export(file)
    with _opened(memory, config, create=True) as store:
        store.remember(entries)
    print(f"imported {len(entries)} entries")


@command.command()
def forget(
    player: str, match: Match = None, memory: Store = None, config: ConfigFile = None
) -> None:
    """Erase a player's memory. With a venue, every court forgets too."""
    with _opened(memory, config) as store:
        count = sum(_matches(store, player, match).values())
        store.forget(player, match)
    print(f"forgot {count} entries of {player}")


@command.command()
def reassign(
    wrong: Annotated[str, typer.Argument(help="The name that it is filed under.")],
    right: Annotated[str, typer.Argument(help="The name that it belongs to.")],
    match: Match = None,
    memory: Store = None,
    config: ConfigFile = None,
) -> None:
    """File matches under the right name. If the two played each other, they swap."""
    if spelling(wrong) == spelling(right) or not right.strip():
        raise StreamerError("the two names must be those of different players")
    with _opened(memory, config) as store:
        moving, theirs = _matches(store, wrong, match), store.matches(right)
        if not match and (shared := moving.keys() & theirs):
            raise StreamerError(f"both played in {min(shared)}: to swap them there, give --match")
        for name in moving:
            store.reassign(name, {wrong: right, right: wrong})
    print(f"moved {sum(moving.values())} entries from {wrong} to {right}")


def _matches(store: "MemoryStore", player: str, match: str | None = None) -> dict[str, int]:
    matches = store.matches(player)
    if not matches:
        raise StreamerError(f"{store} holds no memory of {player!r}: see `streamer memory list`")
    if match is not None and match not in matches:
        raise StreamerError(f"{player} has no match {match!r}. Theirs: {', '.join(matches)}")
    return matches if match is None else {match: matches[match]}


@contextlib.contextmanager
def _opened(
    memory: Path | None, config: Path | None, create: bool = False
) -> Iterator["MemoryStore"]:
    """The court's store, brought level with the venue's before and after."""
    from streamer.config import load_config
    from streamer.storage.memories import MemoryStore
    from streamer.storage.venue import exchange_with_venue, open_venue

    settings = load_config(config)
    path = memory or settings.memory_path
    use_venue = settings.memory.venue and not memory
    exists = create or use_venue or path.exists()
    if not exists:
        typer.echo(f"warning: there is no store at {path}: see --memory and --config", err=True)
    with MemoryStore(path if exists else None) as store, contextlib.ExitStack() as stack:
        venue = None
        try:
            if use_venue:
                venue = stack.enter_context(open_venue(settings.memory))
                exchange_with_venue(store, venue)
        except StreamerError as error:
            venue = None
            typer.echo(
                f"warning: {error}. The venue will follow when this court reaches it", err=True
            )
        yield store
        if venue:
            exchange_with_venue(store, venue)
