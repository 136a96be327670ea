"""One player's log of shots, and the memory that is built from it."""

import logging
import math
from collections.abc import Collection, Iterable
from itertools import dropwhile

import numba
import numpy as np

from streamer.court import SERVICE_LINE, Hand
from streamer.forecast import habits
from streamer.forecast import shots as col
from streamer.forecast.features import to_player_frame
from streamer.forecast.model import Encoded, Model
from streamer.forecast.shots import Floats, Key, Progress, Shot
from streamer.messages.memory import Entry

log = logging.getLogger(__name__)

# Images are encoded a few at a time, to bound the memory that it takes.
_IMAGE_BATCH = 16
# A point is looked up by its first shots.
_FIRST_STRIKES = range(1, 7)
# Halfway from the service line to the baseline.
_DEEP = SERVICE_LINE + 2.75


def recall_limit(model: Model) -> int:
    # Serves are in the log too, and take no leaf.
    return model.design.leaves * 3 // 2


class PlayerMemory:
    """The store's log and the shots seen since, merged by key. All else is a cache of those."""

    def __init__(self, name: str, model: Model, known_habits: bool = True) -> None:
        self.name, self.model = name, model.adapted_to(name)
        self._career = self.model.career(name) if known_habits else None
        self._left_handed = self.model.is_left_handed(name)
        self._stored: dict[Key, tuple[Shot, float]] = {}
        self._stored_matches: set[str] = set()
        self._seen: dict[Key, Shot] = {}
        self._encoded: dict[Key, tuple[Floats, Floats]] = {}
        # The match and horizon that the cache was built for.
        self._built: tuple[str, float] | None = None
        self._reset()

    def load(self, entries: Iterable[Entry], withdrawn: Collection[str] = ()) -> None:
        """Take the store's log in place of its last version."""
        self._stored, unreadable = {}, 0
        for entry in entries:
            try:
                shot = Shot.from_entry(entry)
            except ValueError:
                unreadable += 1
            else:
                self._stored[shot.key] = shot, entry.stored
        self._stored_matches = {key[0] for key in self._stored}
        if unreadable:
            log.warning(
                "%s: %d stored shots are damaged, or of a newer version", self.name, unreadable
            )
        self._seen = {key: shot for key, shot in self._seen.items() if shot.match not in withdrawn}
        self._encoded = {key: pair for key, pair in self._encoded.items() if key in self._seen}
        self._built = None

    def unsee(self, match: str, point: str) -> bool:
        """If this point has been seen before, drop it and all that followed it."""
        if not any((match, point, strike) in self._seen for strike in _FIRST_STRIKES):
            return False
        for key in list(dropwhile(lambda key: key[:2] != (match, point), self._seen)):
            self._encoded.pop(key, None)
            # A serve takes no leaf, so a second serve under its fault's id rebuilds nothing.
            if self._seen.pop(key).is_reply:
                self._built = None
        return True

    def stored_since(self, match: str, point: str, progress: Progress | None) -> float:
        """When the store first had this point, or a later score, from before we saw it played."""
        keys = [(match, point, strike) for strike in _FIRST_STRIKES]
        if progress and match in self._stored_matches:
            keys += (
                key
                for key, (shot, _) in self._stored.items()
                if key[0] == match and (not any(progress) or shot.progress > progress)
            )
        unseen = (key for key in keys if key in self._stored and key not in self._seen)
        return min((self._stored[key][1] for key in unseen), default=math.inf)

    def prepare(self, match: str, horizon: float) -> None:
        """Be ready to forecast in `match`, using nothing stored at `horizon` or later."""
        before, self._built = self._built, (match, horizon)
        if before == self._built:
            return
        # A log is loaded before its match is known, and the first serve should not wait for it.
        if before and before[1] == horizon and self._starts_alike(before[0], match):
            return
        self._reset()
        shots = [shot for shot in self.shots(horizon) if shot.is_reply][-self.model.design.leaves :]
        if self._career is not None and not self.model.knows_match(match):
            self.sums[habits.CAREER] = self._career
        self._write(shots, self._encode(shots))

    def shots(self, horizon: float = math.inf) -> list[Shot]:
        """Oldest first."""
        stored = (shot for shot, since in self._stored.values() if since < horizon)
        return [*(shot for shot in stored if shot.key not in self._seen), *self._seen.values()]

    def hand(self) -> Hand:
        """For when the feed does not say: as remembered, or as in the training data."""
        latest = next(reversed(self._stored.values()), None)
        left = self._left_handed or (latest and latest[0].row[col.LEFT_HANDED] == 1)
        return "left" if left else "right"

    def learn(self, shots: list[Shot]) -> Floats | None:
        """Add a point's shots, and return the notes for the semantic memory."""
        if any(shot.is_reply and shot.key in self._seen for shot in shots):
            self._built = None
        for shot in shots:
            self._seen[shot.key] = shot
            self._encoded.pop(shot.key, None)
        while len(self._seen) > 2 * self.model.design.leaves:
            del self._seen[oldest := next(iter(self._seen))]
            self._encoded.pop(oldest, None)
        replies = [shot for shot in shots if shot.is_reply]
        if not (replies and self._built):
            return None
        encoded, notes = None, None
        if self.tree:
            encoded, notes = self.model.encode(replies, self.tree.top(self.model.design.levels))
            self._keep(replies, encoded)
        self._write(replies, encoded)
        return notes

    def _starts_alike(self, *matches: str) -> bool:
        """Whether nothing has been learnt, and these matches are new to the log and the model."""
        known = (self.model.knows_match(it) or it in self._stored_matches for it in matches)
        return not (self._seen or any(known))

    def _reset(self) -> None:
        self.tree = self.model.new_tree()
        self.sums = np.zeros(habits.SHAPE, np.float32)
        # Replies; those that landed, across the court, and deep; winners; errors.
        self.counts = np.zeros(6, np.int64)

    def _encode(self, shots: list[Shot]) -> Encoded | None:
        if not (shots and self.tree):
            return None
        new = [shot for shot in shots if shot.key not in self._encoded]
        size = _IMAGE_BATCH if self.model.design.side else len(shots)
        for start in range(0, len(new), size):
            batch = new[start : start + size]
            self._keep(batch, self.model.encode(batch)[0])
        return Encoded(
            *map(np.array, zip(*(self._encoded[shot.key] for shot in shots), strict=True))
        )

    def _keep(self, shots: list[Shot], encoded: Encoded) -> None:
        for shot, table, leaf in zip(shots, *encoded, strict=True):
            # A view would keep its whole batch alive.
            self._encoded[shot.key] = table.copy(), leaf.copy()

    def _write(self, shots: list[Shot], encoded: Encoded | None) -> None:
        if shots:
            _count(to_player_frame(np.array([shot.row for shot in shots])), self.counts)
        if not (encoded and self.tree and self._built):
            return
        self.tree.write(encoded.leaves)
        if self.model.has_habits:
            match = self._built[0]
            # The shipped habits already hold the matches that the model was trained on.
            shipped = self._career is not None and not self.model.knows_match(match)
            spans = [
                (not (shipped and self.model.knows_match(shot.match)), shot.match == match)
                for shot in shots
            ]
            habits.add(self.sums, *encoded, np.array(spans))


@numba.njit(cache=True)
def _count(turned: Floats, counts: np.ndarray) -> None:
    for row in turned:
        x, y = row[col.REPLY + col.BOUNCE], row[col.REPLY + col.BOUNCE + 1]
        counts[0] += 1
        counts[1] += x > 0
        counts[2] += x > 0 and y * row[col.REPLY + 1] < 0
        counts[3] += x > _DEEP
        counts[4] += row[col.OUTCOME] == 0
        counts[5] += row[col.OUTCOME] == 1
