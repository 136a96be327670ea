"""Answers the processors' memory messages from a store."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

from streamer.contracts import Processor
from streamer.messages.base import Message
from streamer.messages.memory import Entry, Kind, Memories, Recall, Remember

if TYPE_CHECKING:
    from streamer.storage.memories import MemoryStore

BATCH = 1000
# The logs that processors are taken to have in use.
WATCHED_LOGS = 16


class Librarian(Processor):
    """With no store, nothing is kept and every log is empty."""

    inputs = (Remember, Recall)

    def __init__(self, store: "MemoryStore | None") -> None:
        self._store = store
        self._unwritten: list[Entry] = []
        self._revision = store.revision() if store else 0
        # What each watched log held when last answered, with all that was remembered since.
        self._told: dict[tuple[str, Kind], tuple[Recall, set[int], set[str]]] = {}

    def handle(self, message: Message) -> Iterable[Message]:
        if isinstance(message, Recall):
            return [self._answer(message)]
        if isinstance(message, Remember) and self._store:
            entry = message.entry
            self._unwritten.append(entry)
            if told := self._told.get((entry.player, entry.kind)):
                told[1].add(_digest(entry))
                told[2].add(entry.match)
            if len(self._unwritten) % BATCH == 0:
                self.write()
        return ()

    def finish(self) -> Iterable[Message]:
        self.write()
        return ()

    def write(self) -> None:
        """If the store fails, the entries wait for the next call."""
        if self._store and self._unwritten:
            revision = self._store.remember(self._unwritten)
            self._unwritten = []
            if revision == self._revision + 1:
                self._revision = revision

    def news(self) -> Iterator[Memories]:
        """The watched logs that someone else has changed: another court, or `streamer memory`."""
        if not self._store or (revision := self._store.revision()) == self._revision:
            return
        for recall, digests, told_matches in list(self._told.values()):
            answer = self._answer(recall)
            matches = self._store.matches(recall.player)
            answer.withdrawn = sorted(told_matches - matches.keys())
            if answer.withdrawn or not digests.issuperset(map(_digest, answer.entries)):
                yield answer
        self._revision = revision

    def _answer(self, recall: Recall) -> Memories:
        self.write()
        player, kind = log = recall.player, recall.kind
        entries = self._store.recall(player, kind, recall.limit) if self._store else []
        self._told.pop(log, None)
        self._told[log] = recall, set(map(_digest, entries)), {entry.match for entry in entries}
        if len(self._told) > WATCHED_LOGS:
            del self._told[next(iter(self._told))]
        return Memories(time=recall.time, player=player, kind=kind, entries=entries)


def _digest(entry: Entry) -> int:
    """A hundredth of the entry's size, so that a long match costs no memory here."""
    data = msgspec.json.encode(entry.data, order="sorted")
    return hash((entry.match, entry.point, entry.strike, data))
