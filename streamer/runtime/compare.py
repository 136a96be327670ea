"""Reruns a recording, and finds the first output that differs from the recorded one.

Each processor is given exactly what it was given then, so a difference is found where it begins.
"""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.config import Config, from_plain
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.system import Session
from streamer.runtime.guard import GuardedWorker
from streamer.runtime.processors import PROCESSORS, model_ids
from streamer.storage.recording.layout import recorded_topics
from streamer.storage.recording.reader import Recording

# A recording may end, or the service be killed, between an input and its outputs.
CUT_OFF_SECONDS = 1.0


@dataclass
class Comparison:
    difference: str | None = None
    matched: Counter[str] = field(default_factory=Counter)
    notes: set[str] = field(default_factory=set)


class _Rerun:
    """One life of the processors."""

    def __init__(self, session: Session, config: Config | None, result: Comparison) -> None:
        recorded = _recorded_config(session)
        video = recorded.recording.video
        self.topics = set(recorded_topics(video))
        left_out = {"jpeg"} if video == "raw" else {"jpeg", "vision", "postures"}
        if video != "raw":
            result.notes.add('tracks and video strokes are taken as recorded: video is not "raw"')
        self.workers = [
            GuardedWorker(n, config or recorded) for n in PROCESSORS if n not in left_out
        ]
        for worker in self.workers:
            worker.start()
        for task, digest in model_ids(self.workers).items():
            if session.models.get(task, digest) != digest:
                result.notes.add(f"the {task} model is not the one that was recorded with")
        # Each output that has yet to be met in the recording, and its input's time.
        self.made: dict[str, deque[tuple[Message, float]]] = {w.name: deque() for w in self.workers}
        self.now = session.time

    def feed(self, envelope: Envelope) -> None:
        self.now = max(self.now, envelope.via.received or envelope.at_present().time)
        for worker in self.workers:
            if type(envelope.message) in worker.inputs and worker.name != envelope.by:
                self._expect(worker, worker.handle(envelope))

    def next_of(self, name: str) -> Message | None:
        if not self.made[name]:
            worker = next(worker for worker in self.workers if worker.name == name)
            self._expect(worker, worker.finish())
        return self.made[name].popleft()[0] if self.made[name] else None

    def unmet(self) -> tuple[str, Message] | None:
        for name, made in self.made.items():
            if made and self.now - made[0][1] > CUT_OFF_SECONDS:
                return name, made[0][0]
        return None

    def _expect(self, worker: GuardedWorker, outputs: Iterable[Message]) -> None:
        made = self.made[worker.name]
        made.extend((output, self.now) for output in outputs if output.stream.topic in self.topics)


def compare(recording: Recording, config: Config | None = None) -> Comparison:
    """`config` stands in for the recorded one."""
    result = Comparison()
    rerun: _Rerun | None = None
    for envelope in recording.envelopes():
        message = envelope.message
        if isinstance(message, Session) and not envelope.restored:
            if rerun and (result_so_far := rerun.unmet()):
                return _differs(result, recording, *result_so_far, None)
            rerun = _Rerun(message, config, result)
        elif rerun:
            if envelope.by in rerun.made:
                again = rerun.next_of(envelope.by)
                if again is None or _plain(again) != _plain(message):
                    return _differs(result, recording, envelope.by, again, message)
                result.matched[message.stream.topic] += 1
            rerun.feed(envelope)
    if not rerun:
        raise StreamerError(
            "this recording began after the service did, so the workers' state is unknown. "
            "To compare, record from the start with `on = true` under [recording]"
        )
    if unmet := rerun.unmet():
        return _differs(result, recording, *unmet, None)
    return result


def _recorded_config(session: Session) -> Config:
    try:
        return from_plain(session.config)
    except msgspec.ValidationError as error:
        raise StreamerError(f"the recorded config does not suit this release: {error}") from error


def _plain(message: Message) -> dict[str, Any]:
    return {"topic": message.stream.topic} | msgspec.msgpack.decode(
        wire.encode_whole(Envelope(message))
    )


def _differs(
    result: Comparison,
    recording: Recording,
    worker: str,
    again: Message | None,
    then: Message | None,
) -> Comparison:
    shown = then or again
    assert shown
    place = f"{shown.stream.topic} from {worker} at {shown.time - recording.start:.3f} s"
    if again and then:
        old, new = _plain(then), _plain(again)
        name = next(name for name in old if old[name] != new.get(name))
        detail = f"`{name}` was {old[name]!r:.300}, and is now {new.get(name)!r:.300}"
    else:
        detail = "it was recorded, but is not made now" if then else "it is new"
    result.difference = f"{place} differs: {detail}"
    return result
