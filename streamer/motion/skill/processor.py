"""The skill worker: swings in, ratings out."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from statistics import fmean

from streamer.contracts import Processor
from streamer.messages.base import Message
from streamer.messages.memory import ASK_AGAIN, Entry, Memories, Recall, Remember
from streamer.messages.motion import Swing
from streamer.messages.skill import Skill
from streamer.messages.system import Status
from streamer.motion.skill import history
from streamer.motion.skill.model import Rating, load_model, model_path, score_of
from streamer.motion.skill.settings import SkillSettings

log = logging.getLogger(__name__)

MAX_PLAYERS = 64
# Ratings held for each player: enough for this practice and the one before.
HELD = 2000
# Seconds without a stroke that end a practice.
PRACTICE_GAP = 3600


@dataclass
class Progress:
    """One player's ratings, oldest first, by their strokes' fingerprints."""

    entries: dict[str, Entry] = field(default_factory=dict)
    practice: str = ""
    # Stroke scores of this practice, and the mean of the one before.
    scores: dict[str, float] = field(default_factory=dict)
    previous: float | None = None
    # The source and contact time of the last swing.
    last: tuple[str, float] | None = None
    # While the player's memories are on their way: when they were asked for, and the first swing.
    asked: float | None = None
    waiting: Swing | None = None

    def note(self, swing: Swing) -> None:
        source, time = self.last or (None, 0.0)
        if source != swing.source or not 0 <= swing.contact_time - time < PRACTICE_GAP:
            if not swing.named:
                # Under the same end or subject there may now be someone else.
                self.entries = {}
            self.practice, self.scores = history.practice_name(swing), {}
            self.look_back(history.fingerprint(swing))
        self.last = swing.source, swing.contact_time

    def look_back(self, first: str) -> None:
        """Find the practice before the one whose first stroke this is."""
        keys = list(self.entries)
        earlier = keys[: keys.index(first)] if first in self.entries else keys
        found = history.practices(self.entries[key] for key in earlier)
        self.previous = round(fmean(found[-1].scores), 1) if found else None

    def add(self, entry: Entry) -> None:
        self.entries.pop(entry.point, None)
        self.entries[entry.point] = entry
        self.scores[entry.point] = score_of(history.evidence_in(entry))
        for table in (self.entries, self.scores):
            if len(table) > HELD:
                del table[next(iter(table))]


class SkillRater(Processor):
    inputs = (Swing, Memories)

    def __init__(self, settings: SkillSettings) -> None:
        self.settings = settings
        path = model_path(settings.model)
        self.models = {"skill": path}
        self.model = load_model(path)
        self.players: dict[tuple[str, str], Progress] = {}
        self.problem: str | None = None
        if not self.model.beats_chance:
            self._complain(f"{path} did not beat chance on held-out players, so it rates nobody")

    def handle(self, message: Message) -> Iterator[Message]:
        if isinstance(message, Swing) and self._rates(message):
            yield from self._take(message)
        elif isinstance(message, Memories) and message.kind == "rating":
            yield from self._restore(message)

    def finish(self) -> Iterator[Message]:
        for progress in self.players.values():
            yield from self._release(progress)
            progress.last = None

    def warm_up(self) -> None:
        self.model.network.activations(self.model.network.low[None])

    def status(self) -> Status:
        return Status(self.problem, {"rates": f"{self.model.kind} on {self.model.rig}"})

    def _rates(self, swing: Swing) -> bool:
        model = self.model
        if model.beats_chance and model.fits_rig(swing):
            self.problem = None
        elif model.beats_chance and self.settings.model:
            self._complain(f"the skill model is for {model.rig}, so it does not rate {swing.rig}")
        return model.covers(swing)

    def _complain(self, problem: str) -> None:
        if problem != self.problem:
            log.warning("%s", problem)
        self.problem = problem

    def _take(self, swing: Swing) -> Iterator[Message]:
        key = swing.player, "" if swing.named else f"/{swing.source}"
        known = self.players.pop(key, None)
        progress = self.players[key] = known or Progress()
        if len(self.players) > MAX_PLAYERS:
            del self.players[next(iter(self.players))]
        if swing.named and not known:
            progress.waiting = swing
            yield self._recall(progress, swing)
            return
        yield from self._release(progress)
        yield from self._rate(progress, swing)
        if progress.asked is not None and abs(swing.time - progress.asked) > ASK_AGAIN:
            yield self._recall(progress, swing)

    def _recall(self, progress: Progress, swing: Swing) -> Recall:
        progress.asked = swing.time
        return Recall(time=swing.time, player=swing.player, kind="rating", limit=HELD)

    def _restore(self, memories: Memories) -> Iterator[Message]:
        if progress := self.players.get((memories.player, "")):
            progress.asked = None
            # The answer may lack what was rated while it was on its way.
            ours = [progress.entries[key] for key in progress.scores if key in progress.entries]
            ours = [entry for entry in ours if entry.match not in memories.withdrawn]
            found = history.usable(memories.entries + ours, self.model.id, len(self.model.levels))
            progress.entries = {entry.point: entry for entry in found[-HELD:]}
            progress.scores = {entry.point: progress.scores[entry.point] for entry in ours}
            progress.look_back(next(iter(progress.scores), ""))
            yield from self._release(progress)

    def _release(self, progress: Progress) -> Iterator[Message]:
        if swing := progress.waiting:
            progress.waiting = None
            yield from self._rate(progress, swing)

    def _rate(self, progress: Progress, swing: Swing) -> Iterator[Message]:
        progress.note(swing)
        if not (rating := self.model.rate(swing, self.settings)):
            yield self._skill(progress, swing, None)
            return
        entry = history.entry_for(swing, progress.practice, self.model.id, rating.evidence)
        if earlier := progress.entries.get(entry.point):
            entry.match = earlier.match
        progress.add(entry)
        yield self._skill(progress, swing, rating)
        if swing.named:
            yield Remember(time=swing.time, source=swing.source, entry=entry)

    def _skill(self, progress: Progress, swing: Swing, rating: Rating | None) -> Skill:
        recent = list(progress.entries.values())[-self.settings.strokes :]
        verdict = self.model.judge(list(map(history.evidence_in, recent)), self.settings)
        return Skill(
            time=swing.time,
            source=swing.source,
            player=swing.player,
            kind=swing.kind,
            contact_time=swing.contact_time,
            **verdict._asdict(),
            stroke_level=self.model.levels[rating.evidence.argmax()] if rating else None,
            stroke_score=score_of(rating.evidence) if rating else None,
            rule=str(rating.rule) if rating else None,
            practice_score=round(fmean(progress.scores.values()), 1) if progress.scores else None,
            previous_score=progress.previous,
        )
