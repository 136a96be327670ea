"""Swings from a few markers on the arm and racket, found by their speed with no stroke network."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from streamer.contracts import Processor
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.motion import Markers, Stroke, StrokeKind, Swing
from streamer.messages.tracking import Lineup
from streamer.motion.roster import Roster
from streamer.motion.settings import MotionSettings
from streamer.motion.skill.model import load_model, model_path
from streamer.motion.skill.settings import SkillSettings

RIG = "arm markers"
MAX_SUBJECTS = 16
# A swing is resampled to this rate, and runs this many seconds either side of contact.
RATE = 100
HALF = 0.4
MOMENTS = np.arange(-HALF * RATE, HALF * RATE + 1) / RATE
# Speed is the markers' mean over this many seconds. A stroke exceeds SLOWEST (m/s).
SPAN = 0.04
SLOWEST = 0.5
# For a few seconds, what is much slower than the last stroke is the arm going back.
RALLY_SECONDS = 3.0
RECOVERY_SHARE = 0.6


def spotter_for(motion: MotionSettings, skill: SkillSettings) -> Processor:
    """The motion worker: the stroke network, unless the skill model has markers of its own."""
    if skill.model and (model := load_model(model_path(skill.model))).rig == RIG:
        return ArmSwings(model.nodes, model.kind, motion)
    from streamer.motion.processor import Motion

    return Motion(motion)


@dataclass
class Arm:
    names: tuple[str, ...]
    columns: list[int]
    frames: deque[tuple[float, np.ndarray]] = field(default_factory=lambda: deque(maxlen=4096))
    # (speed, time) of the peak that may be a stroke, and of the last stroke.
    peak: tuple[float, float] | None = None
    last: tuple[float, float] = (0.0, -np.inf)

    def add(self, time: float, points: np.ndarray) -> None:
        frames = self.frames
        frames.append((time, points))
        while frames[0][0] < time - 3 * HALF:
            frames.popleft()
        before, earlier = next(
            (f for f in reversed(frames) if time - f[0] > 0.99 * SPAN), frames[0]
        )
        moved = np.linalg.norm(points - earlier, axis=1)
        moved = moved[np.isfinite(moved)]
        if before == time or not len(moved):
            return
        speed, moment = float(moved.mean()) / (time - before), (time + before) / 2
        last_speed, since = self.last[0], moment - self.last[1]
        needed = max(SLOWEST, RECOVERY_SHARE * last_speed if since < RALLY_SECONDS else 0.0)
        if since > HALF and speed > (self.peak[0] if self.peak else needed):
            self.peak = speed, moment

    def swing(self, contact: float) -> tuple[np.ndarray, float]:
        """[frame, marker, xyz] with x along the stroke, and the share of it that was unseen."""
        times = np.array([time for time, _ in self.frames]) - contact
        points = np.array([points for _, points in self.frames])
        seen = np.isfinite(points).all(axis=2)
        swing = np.full((len(MOMENTS), *points.shape[1:]), np.nan)
        for marker in np.flatnonzero(seen.any(axis=0)):
            known = seen[:, marker]
            for axis in range(3):
                swing[:, marker, axis] = np.interp(
                    MOMENTS, times[known], points[known, marker, axis]
                )
        # With no hips to go by, the origin is where the steadiest marker was on average.
        swing -= swing[:, np.nanargmin(swing.var(axis=0).sum(axis=1))].mean(axis=0)
        middle, step = len(MOMENTS) // 2, round(SPAN * RATE)
        x, y, _ = np.nanmean(swing[middle + step] - swing[middle - step], axis=0)
        cos, sin = np.cos(angle := np.arctan2(y, x)), np.sin(angle)
        turned = swing @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]
        return turned.astype(np.float32), round(1 - float(seen.mean()), 4)


class ArmSwings(Processor):
    """Takes every swing for a stroke of the given kind."""

    inputs = (Markers, Lineup)

    def __init__(
        self, markers: tuple[str, ...], kind: StrokeKind, settings: MotionSettings
    ) -> None:
        self.markers, self.kind = markers, kind
        self.roster = Roster(settings)
        self.arms: dict[tuple[str, str], Arm] = {}

    def handle(self, message: Message) -> Iterator[Message]:
        if isinstance(message, Lineup):
            self.roster.lineup = message
        if not isinstance(message, Markers):
            return
        if len(message.parts) != 1 or message.parts[0].nbytes != 12 * len(message.names):
            raise StreamerError("markers need one part, with three float32 values for each name")
        key = message.source, message.subject
        arm = self.arms.get(key)
        if (
            not arm
            or arm.names != message.names
            or not 0 <= message.time - arm.frames[-1][0] < HALF
        ):
            yield from self._stroke(key)
            if lacking := [name for name in self.markers if name not in message.names]:
                raise StreamerError(f"the skill model needs the markers {', '.join(lacking)}")
            if key not in self.arms and len(self.arms) >= MAX_SUBJECTS:
                del self.arms[next(iter(self.arms))]
            arm = self.arms[key] = Arm(message.names, list(map(message.names.index, self.markers)))
        points = np.frombuffer(message.parts[0], np.float32).reshape(-1, 3)[arm.columns]
        arm.add(message.time, np.where(np.abs(points) < 1000, points, np.nan))
        if arm.peak and message.time - arm.peak[1] >= HALF:
            yield from self._stroke(key)

    def finish(self) -> Iterator[Message]:
        for key in self.arms:
            yield from self._stroke(key)
        self.arms.clear()

    def _stroke(self, key: tuple[str, str]) -> Iterator[Message]:
        arm = self.arms.get(key)
        if not arm or not arm.peak:
            return
        arm.last, arm.peak = arm.peak, None
        (source, subject), contact, (now, latest) = key, arm.last[1], arm.frames[-1]
        points, unseen = arm.swing(contact)
        who = self.roster.identify(subject, latest[0])
        yield Stroke(
            time=now,
            source=source,
            kind=self.kind,
            contact_time=contact,
            player=who.player,
            side=who.side,
            confidence=1 - unseen,
            sensor="mocap",
        )
        yield Swing(
            time=now,
            source=source,
            kind=self.kind,
            contact_time=contact,
            player=who.player,
            named=who.named,
            hand=who.hand or "right",
            rig=RIG,
            nodes=self.markers,
            rate=float(RATE),
            contact_frame=len(MOMENTS) // 2,
            filled_share=unseen,
            parts=(points.reshape(-1).data.cast("B"),),
        )
