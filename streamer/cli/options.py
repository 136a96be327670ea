"""Options that several commands share."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Annotated

import typer

from streamer.errors import StreamerError

ConfigFile = Annotated[Path | None, typer.Option("--config", help="A TOML config.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Corners = Annotated[
    str | None,
    typer.Option(
        metavar='"X,Y X,Y X,Y X,Y"',
        help="The doubles corners in pixels: far-left, far-right, near-right, near-left.",
    ),
]
Topics = Annotated[list[str] | None, typer.Option("--topic", help="Only this topic. Repeatable.")]


def chosen_topics(asked: Sequence[str] | None, usual: Collection[str]) -> set[str]:
    from streamer.messages.table import STREAMS, topics

    for topic in set(asked or ()) - STREAMS.keys():
        allowed = ", ".join(topics("output", "input"))
        raise StreamerError(f"there is no topic {topic!r}. The usual ones: {allowed}")
    return set(asked or usual)
