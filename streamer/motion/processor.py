"""The motion worker: markers in; strokes, serves, swings and skeletons out."""

from collections.abc import Iterable, Iterator

import numpy as np

from streamer.contracts import Processor
from streamer.court import Hand
from streamer.errors import StreamerError
from streamer.inference import SHIPPED
from streamer.messages.base import Message
from streamer.messages.motion import Markers, Serve, Skeleton, Stroke, Swing
from streamer.messages.system import Status
from streamer.messages.tracking import Lineup
from streamer.motion import serves
from streamer.motion.assembly import RATE, excerpt, node_speed
from streamer.motion.features import SWING_CONTACT, SWING_SAMPLES, face_forward, poses_at
from streamer.motion.graph import EDGES, LEFT_WRIST, NODES, RACKET_HANDLE, SPINE
from streamer.motion.marker_sets import Rig, describe, load_set, recognise
from streamer.motion.roster import Identity, Roster, on_court
from streamer.motion.settings import MotionSettings
from streamer.motion.strokes import REFRACTORY, Found, Spotter, StrokeModel
from streamer.motion.subject import Subject

# In view at once. Those who have left make room.
MAX_SUBJECTS = 16
SKELETON_PERIOD = RATE // 10
_LARGEST_LAB = 200.0
_FOLLOW_THROUGH = int(SWING_SAMPLES[-1])
_LEFT_HANDED_EDGES = tuple((LEFT_WRIST if b == RACKET_HANDLE else a, b) for a, b in EDGES)


class Motion(Processor):
    inputs = (Markers, Lineup)

    def __init__(self, settings: MotionSettings) -> None:
        self.settings = settings
        self.models = {"strokes": settings.stroke_model or SHIPPED / "strokes.onnx"}
        self.stroke_model = StrokeModel(self.models["strokes"], settings.providers)
        self.serve_model: serves.ServeModel | None = None
        if path := settings.serve_model:
            self.models["serve"] = path
            self.serve_model = serves.ServeModel(path, settings.providers)
            if self.serve_model.simulated and not settings.simulated_serves:
                raise StreamerError(
                    f"{path} was trained on simulated serves, and says nothing of real players. "
                    "To use it anyway, set motion.simulated_serves = true"
                )
        for marker_set in settings.marker_sets:
            load_set(marker_set)
        self.roster = Roster(settings)
        self.subjects: dict[tuple[str, str], Subject] = {}
        # The last frame of each subject that fits no marker set, and the complaint.
        self.refused: dict[tuple[str, str], tuple[Markers, str]] = {}

    def handle(self, message: Message) -> Iterable[Message]:
        if not isinstance(message, Markers):
            if isinstance(message, Lineup):
                self.roster.lineup = message
            return ()
        subject = self.subjects.get((message.source, message.subject))
        if subject is None or not subject.take(message):
            return self._restart(message)
        count = subject.count
        if (
            subject.peaks.ready(count)
            or (subject.early_peaks and subject.early_peaks.ready(count))
            or count > subject.next_skeleton
            or (subject.waiting and count > subject.waiting[0].sample + _FOLLOW_THROUGH)
        ):
            return self._publish(subject, message.time)
        return ()

    def finish(self) -> Iterator[Message]:
        for subject in self.subjects.values():
            yield from self._flush(subject)
        self.subjects.clear()
        self.refused.clear()

    def warm_up(self) -> None:
        first = Markers(time=0, names=("",), parts=(memoryview(bytes(12)),))
        describe(first.names, self.settings)
        subject = Subject(first, Rig("", np.ones((len(NODES), 1))), [], self._new_spotter())
        subject.take(first)
        subject.peaks.ready(RATE)
        node_speed(subject.ring, LEFT_WRIST, 0, 1)
        face_forward(subject.ring, False, 0)
        self.stroke_model.chances(poses_at(subject.ring, 0, 1, 1.0), "right")

    def status(self) -> Status:
        # A subject that has left is no longer a problem, once another is being followed.
        problems = [
            complaint
            for frame, complaint in self.refused.values()
            if not self.subjects or any(s.is_at(frame.time) for s in self.subjects.values())
        ]
        facts: dict[str, float | str] = {}
        for subject in self.subjects.values():
            facts[subject.name or subject.source or "subject"] = subject.rig.name
            if (np.abs(subject.state.frame) > _LARGEST_LAB).any():
                problems.append("markers lie over 200 m away: send them in metres")
            if subject.never_upright():
                problems.append("the subject does not stand upright: send markers with z up")
            if self.serve_model and not self.serve_model.columns(subject.names):
                problems.append("the rig lacks markers that the serve model was trained on")
        return Status(problem=problems[0] if problems else None, facts=facts)

    def _new_spotter(self) -> Spotter:
        return Spotter(self.stroke_model, self.settings)

    def _restart(self, message: Markers) -> Iterator[Message]:
        key = message.source, message.subject
        if key in self.refused and self.refused[key][0].names == message.names:
            self.refused[key] = message, self.refused[key][1]
            return
        self.refused.pop(key, None)
        spotter = self._new_spotter()
        if earlier := self.subjects.pop(key, None):
            yield from self._flush(earlier)
            spotter.lean = earlier.spotter.lean
        if len(self.subjects) >= MAX_SUBJECTS:
            for gone in [k for k, other in self.subjects.items() if not other.is_at(message.time)]:
                yield from self._flush(self.subjects.pop(gone))
        if len(self.subjects) >= MAX_SUBJECTS:
            raise StreamerError(f"more than {MAX_SUBJECTS} mocap subjects are in view at once")
        if len(self.refused) >= MAX_SUBJECTS:
            del self.refused[next(iter(self.refused))]
        try:
            rig = recognise(message.names, self.settings)
        except StreamerError as error:
            complaint = f"{message.subject}: {error}" if message.subject else str(error)
            self.refused[key] = message, complaint
            raise StreamerError(complaint) from error
        extra = self.serve_model.columns(message.names) if self.serve_model else []
        self.subjects[key] = Subject(message, rig, extra, spotter)
        self.subjects[key].take(message)

    def _publish(self, subject: Subject, now: float) -> Iterator[Message]:
        for sample, hand in subject.early_peaks.take(subject.count) if subject.early_peaks else ():
            who = self._identify(subject, sample)
            if subject.spotter.is_serve(subject.ring, sample, subject.count, hand, who.hand):
                yield from self._serve(subject, sample, hand, who, now)
        yield from self._strokes(subject, now)
        while subject.waiting and subject.count > subject.waiting[0].sample + _FOLLOW_THROUGH:
            yield self._swing(subject, subject.waiting.pop(0), now)
        if subject.count > subject.next_skeleton:
            subject.next_skeleton = subject.count + SKELETON_PERIOD - 1
            yield self._skeleton(subject, now)

    def _flush(self, subject: Subject) -> Iterator[Message]:
        now = subject.origin + subject.elapsed
        subject.peaks.delay = 0
        yield from self._strokes(subject, now)
        for found in subject.waiting:
            yield self._swing(subject, found, now)

    def _identify(self, subject: Subject, sample: int) -> Identity:
        alone = not any(map(subject.is_beside, self.subjects.values()))
        return self.roster.identify(subject.name, subject.nodes_at(sample)[SPINE], alone)

    def _strokes(self, subject: Subject, now: float) -> Iterator[Message]:
        for sample, hand in subject.peaks.take(subject.count):
            who = self._identify(subject, sample)
            found = subject.spotter.judge(subject.ring, sample, subject.count, hand, who.hand)
            if found is None:
                continue
            subject.waiting.append(found)
            yield Stroke(
                time=now,
                source=subject.source,
                kind=found.kind,
                contact_time=subject.time_of(sample),
                player=who.player,
                side=who.side,
                confidence=found.confidence,
                sensor="mocap",
            )
            if found.kind == "serve":
                yield from self._serve(subject, sample, hand, who, now)

    def _serve(
        self, subject: Subject, sample: int, hand: Hand, who: Identity, now: float
    ) -> Iterator[Serve]:
        if sample < subject.last_serve + REFRACTORY:
            return
        subject.last_serve = sample
        samples = np.arange(sample - serves.HISTORY, subject.count)
        rows = excerpt(subject.ring, samples, subject.count)
        nodes = face_forward(rows, hand == "left", serves.HISTORY)
        model, prediction = self.serve_model, serves.Prediction()
        if model and rows.shape[1] > len(NODES):
            markers = on_court(rows[:, len(NODES) :, :3], self.settings.lab)
            from_far_end = self.settings.lab is not None and who.side == "far"
            prediction = model.predict(markers, serves.HISTORY, hand, from_far_end)
        yield Serve(
            time=now,
            source=subject.source,
            contact_time=subject.time_of(sample),
            player=who.player,
            side=who.side,
            hand=hand,
            **serves.measure(nodes, serves.HISTORY)._asdict(),
            **prediction._asdict(),
            simulated=bool(model and model.simulated and any(prediction)),
        )

    def _swing(self, subject: Subject, found: Found, now: float) -> Swing:
        who = self._identify(subject, found.sample)
        rows = excerpt(subject.ring, found.sample + SWING_SAMPLES, subject.count)
        filled = rows[:, : len(NODES), 3]
        return Swing(
            time=now,
            source=subject.source,
            kind=found.kind,
            contact_time=subject.time_of(found.sample),
            player=who.player,
            named=who.named,
            hand=found.hand,
            rig=subject.rig.name,
            nodes=NODES,
            rate=float(RATE),
            contact_frame=SWING_CONTACT,
            filled_share=round(float(filled[np.isfinite(filled)].mean()), 4),
            parts=(face_forward(rows, found.hand == "left", SWING_CONTACT).data.cast("B"),),
        )

    def _skeleton(self, subject: Subject, now: float) -> Skeleton:
        who = self._identify(subject, subject.count - 1)
        nodes = on_court(subject.nodes_at(subject.count - 1), self.settings.lab).tolist()
        left_handed = who.hand == "left" if who.hand else subject.spotter.lean < 0
        return Skeleton(
            time=now,
            source=subject.source,
            player=who.player,
            nodes=[(x, y, z) if x == x else None for x, y, z in nodes],
            edges=_LEFT_HANDED_EDGES if left_handed else EDGES,
        )
