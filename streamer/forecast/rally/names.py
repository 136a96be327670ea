"""Each player's own name, in place of an alias."""

import unicodedata
from collections.abc import Mapping, Sequence

from streamer.court import SIDES
from streamer.errors import StreamerError
from streamer.messages.tracking import Player
from streamer.names import spelling


class Names:
    def __init__(self, aliases: Mapping[str, Sequence[str]]) -> None:
        self._known: dict[str, str] = {}
        for name, others in aliases.items():
            for other in (name, *others):
                if (owner := self._known.setdefault(spelling(other), name)) != name:
                    raise StreamerError(f"rally.aliases: {other!r} names {owner} and {name}")

    def resolve(self, player: Player | None) -> Player | None:
        """An end's name is no player's name."""
        name = unicodedata.normalize("NFC", " ".join(player.name.split())) if player else ""
        if not player or not name or name in SIDES:
            return None
        return Player(name=self._known.get(spelling(name), name), hand=player.hand)
