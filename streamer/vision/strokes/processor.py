"""Names strokes from the players' silhouettes."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from streamer.contracts import Processor
from streamer.court import SERVICE_LINE, SIDES, Side
from streamer.errors import StreamerError
from streamer.inference import SHIPPED, read_card
from streamer.messages.base import Message
from streamer.messages.motion import Stroke
from streamer.messages.tracking import Lineup, Player
from streamer.messages.vision import Person, Silhouette, View
from streamer.vision.strokes.network import Network
from streamer.vision.strokes.settings import PostureSettings
from streamer.vision.strokes.shapes import RATE, Model, normalise
from streamer.vision.strokes.watcher import Handedness, Spotted, Watcher

# Seconds: out of view for longer, a player is followed afresh.
LOST_AFTER = 0.4
# Seconds between two strokes at one end, at least. This also merges what two cameras see.
SHORTEST_GAP = 0.9
# Metres from the net within which an overhead stroke is a smash. A server's jump looks like a step.
SMASH_WITHIN = SERVICE_LINE + 1.5
MOST_PLAYERS = 64
# Key postures are calibrated to 0.5. The network is less sure of real players than of drawn ones.
THRESHOLDS = {"network": 0.3, "key_postures": 0.5}


class PostureSpotter(Processor):
    inputs = (Silhouette, Lineup, View)

    def __init__(self, settings: PostureSettings) -> None:
        self._settings = settings
        self._threshold = settings.threshold or THRESHOLDS[settings.method]
        self._model, path = _load(settings)
        self.models = {"postures": path}
        self._players: dict[Side, Player | None] = dict.fromkeys(SIDES)
        self._hands: dict[Player, Handedness] = {}
        self._camera_ends: dict[str, Side] = {}
        self._watchers: dict[tuple[str, Side], Watcher] = {}
        self._last_contacts: dict[Side, float] = {}

    def handle(self, message: Message) -> Iterable[Message]:
        match message:
            case Silhouette():
                return self._see(message)
            case Lineup():
                self._players = {"near": message.near, "far": message.far}
            case View(landmarks=marks):
                left, right = marks["near-left-service"][0], marks["near-right-service"][0]
                self._camera_ends[message.source] = "near" if left < right else "far"
        return ()

    def finish(self) -> Iterator[Message]:
        watchers, self._watchers = self._watchers, {}
        for (source, _), watcher in watchers.items():
            yield from self._strokes(watcher.lose(), source, watcher.last_time)

    def warm_up(self) -> None:
        self._model.step(normalise(_mask(bytes(4), 2, 2)), self._model.start())

    def _see(self, seen: Silhouette) -> Iterator[Stroke]:
        source, time, person = seen.source, seen.time, seen.person
        if len(seen.parts) != 1 or seen.parts[0].nbytes != seen.width * seen.height:
            raise StreamerError(f"a silhouette needs one part of {seen.width}x{seen.height} bytes")
        for side in SIDES:
            watcher = self._watchers.get((source, side))
            if watcher and not 0 <= time - watcher.last_time <= LOST_AFTER:
                yield from self._strokes(self._watchers.pop((source, side)).lose(), source, time)
        if seen.height < self._settings.min_height:
            return
        hand, key = self._hand(person), (source, person.side)
        if key not in self._watchers:
            # The two ends take turns, so that one frame seldom pays for both.
            start = time - (person.side == "far") * 0.5 / RATE
            self._watchers[key] = Watcher(self._model, hand, self._threshold, start)
        watcher = self._watchers[key]
        watcher.hand = hand
        # A silhouette from the front is the mirror image of the one from behind.
        facing_us = person.side != self._camera_ends.get(source, "near")
        mask = _mask(seen.parts[0], seen.height, seen.width)
        yield from self._strokes(watcher.see(time, person, mask, facing_us), source, time)

    def _player(self, person: Person) -> Player:
        """Vision's name comes first, since it follows a change of ends that nobody announces."""
        named = (
            player for player in self._players.values() if player and player.name == person.name
        )
        stand_in = self._settings.player if person.side == "near" else None
        fallback = self._players[person.side] or Player(name=person.name or stand_in or person.side)
        return next(named, fallback)

    def _hand(self, person: Person) -> Handedness:
        player = self._player(person)
        if player not in self._hands:
            if len(self._hands) >= MOST_PLAYERS:
                del self._hands[next(iter(self._hands))]
            self._hands[player] = Handedness(player.hand)
        return self._hands[player]

    def _strokes(self, spotted: Iterable[Spotted], source: str, time: float) -> Iterator[Stroke]:
        for kind, contact, confidence, person in spotted:
            if abs(contact - self._last_contacts.get(person.side, -np.inf)) < SHORTEST_GAP:
                continue
            self._last_contacts[person.side] = contact
            yield Stroke(
                time=time,
                source=source,
                kind="smash" if kind == "serve" and abs(person.x) < SMASH_WITHIN else kind,
                contact_time=round(contact, 3),
                player=self._player(person).name,
                side=person.side,
                confidence=round(confidence, 3),
                sensor="video",
            )


def _load(settings: PostureSettings) -> tuple[Model, Path]:
    path = settings.model or SHIPPED / "postures.onnx"
    read_card(path, "postures")
    if settings.method == "network":
        return Network(path, settings.providers), path
    # It alone needs OpenCV.
    from streamer.vision.strokes.key_postures import KeyPostures, book_path, read_book

    return KeyPostures(read_book(book_path(path))), book_path(path)


def _mask(part: bytes | memoryview, height: int, width: int) -> np.ndarray:
    mask = np.frombuffer(part, np.uint8).reshape(height, width)
    mask.flags.writeable = False  # One compiled kernel then serves every buffer.
    return mask
