"""Everything that is known of one fixed camera's picture."""

from collections.abc import Iterable, Iterator

import numpy as np

from streamer.messages.base import Message
from streamer.messages.video import Frame
from streamer.messages.vision import Person, Silhouette, Track
from streamer.vision.calibration.calibrator import Calibrator
from streamer.vision.foreground.background import Background
from streamer.vision.foreground.picture import Picture
from streamer.vision.preview import preview
from streamer.vision.settings import VisionSettings
from streamer.vision.tracking import figures, shape
from streamer.vision.tracking.fusion import Sighting, fuse
from streamer.vision.tracking.ground import Ground
from streamer.vision.tracking.identity import Identity
from streamer.vision.tracking.tracker import Tracker, Walker
from streamer.vision.tracking.vacancy import vacate

# Seconds. A longer gap between frames breaks the tracks; a flash is waited out; a picture that
# keeps changing starts a new background only so often; and the players' colours are read so often.
MAX_GAP, FLASH, RESTART_PERIOD, LOOK_PERIOD = 1.0, 0.07, 0.3, 0.1
USUAL_GAP = 0.04
# Pixels by which the camera must come to rest elsewhere for a new `View`.
NUDGE = 4


class Camera:
    def __init__(
        self, frame: Frame, settings: VisionSettings, calibrator: Calibrator, identity: Identity
    ) -> None:
        self.calibrator, self.identity = calibrator, identity
        self.background = Background(Picture.of(frame), settings)
        self.sightings: list[Sighting] = []
        self.layout = frame.width, frame.height, frame.format
        self._settings = settings
        self._tracker = Tracker()
        self._ground: Ground | None = None
        self._vacated = False
        self._time = frame.time - USUAL_GAP
        self._frames = 0
        self._age = self._lost_for = self._since_look = self._until_preview = 0.0
        # Where the camera's shake centred in the last `View`.
        self._announced_rest: complex | None = None

    def see(self, frame: Frame, elsewhere: Iterable[Sighting]) -> Iterator[Message]:
        picture, seconds = Picture.of(frame), self._advance(frame.time)
        index = self._frames if frame.index is None else frame.index
        self._frames += 1
        if self._lost_for > FLASH and self._age > RESTART_PERIOD:
            self._restart(picture)
        background = self.background
        # Calibrating waits until the track is out, unless the track cannot do without it.
        fresh = self._age <= seconds
        if fresh:
            self._calibrate(seconds)
        background.subtract(picture)
        self._lost_for = self._lost_for + seconds if background.lost else 0.0

        found: list[figures.Figure] = []
        owners = np.empty(0, np.int64)
        if self._ground:
            known = [walker.figure.box for walker in self._tracker.players.values()]
            found, owners = figures.gather(background, self._ground, known)
        elif self._age > RESTART_PERIOD:
            self._tracker = Tracker()
        self._tracker.update(found, seconds)
        players, others = list(self._tracker.players.values()), self._tracker.others()
        self.sightings = [self._sighting(walker, frame.time) for walker in players]
        yield Track(
            time=frame.time,
            source=frame.source,
            frame=index,
            players=fuse(self.sightings, elsewhere, frame.time),
            others=[self._person(walker, None) for walker in others],
        )

        for walker, sighting in zip(players, self.sightings, strict=True):
            if not walker.unseen:
                yield self._silhouette(frame, index, walker, sighting.person, owners)
        self._recognise(owners, seconds)
        background.learn(seconds, [walker.figure.body for walker in players + others])
        if not fresh and not background.lost:
            self._calibrate(seconds)
        yield from self._view(frame)
        self._until_preview -= seconds
        if self._settings.preview_rate and self._until_preview <= 0:
            self._until_preview = 1 / self._settings.preview_rate - seconds / 2
            yield preview(frame, picture, background)

    def _advance(self, time: float) -> float:
        seconds, self._time = time - self._time, time
        if not 0 <= seconds <= MAX_GAP:
            self._tracker = Tracker()
        if not 1e-3 <= seconds <= MAX_GAP:
            seconds = USUAL_GAP
        self._age += seconds
        return seconds

    def _restart(self, picture: Picture) -> None:
        self.calibrator.scene_changed(self.background)
        self.background = Background(picture, self._settings)
        self._ground, self._vacated, self._age = None, False, 0.0

    def _calibrate(self, seconds: float) -> None:
        self.calibrator.update(self.background, seconds)
        mapping = self.calibrator.mapping
        if mapping is (self._ground and self._ground.mapping):
            return
        self._ground = Ground(mapping, self.background.step, self._settings) if mapping else None
        self._announced_rest = None
        self.background.watch(self._ground.region() if self._ground else None)
        if self._ground and not self._vacated:
            vacate(self.background, self._ground)
            self._vacated = True

    def _person(self, walker: Walker, name: str | None) -> Person:
        step, shake = self.background.step, self.background.shake
        left, top, right, bottom = (step * edge for edge in walker.figure.box)
        return Person(
            side=walker.side,
            x=round(walker.x.position, 3),
            y=round(walker.y.position, 3),
            vx=round(walker.x.speed, 3),
            vy=round(walker.y.speed, 3),
            box=(left + shake.dx, top + shake.dy, right + shake.dx, bottom + shake.dy),
            name=name,
        )

    def _sighting(self, walker: Walker, time: float) -> Sighting:
        person, figure = self._person(walker, self.identity.names[walker.side]), walker.figure
        return Sighting(
            time, person, figure.x_error + walker.unseen, figure.y_error + walker.unseen
        )

    def _silhouette(
        self, frame: Frame, index: int, walker: Walker, person: Person, owners: np.ndarray
    ) -> Silhouette:
        runs, chosen = self.background.runs, owners == walker.figure.number
        mask = shape.draw(runs, chosen, walker.figure.box, self.background.step)
        return Silhouette(
            time=frame.time,
            source=frame.source,
            frame=index,
            person=person,
            hu=shape.hu_moments(runs, chosen),
            width=mask.shape[1],
            height=mask.shape[0],
            parts=(mask.ravel().data,),
        )

    def _recognise(self, owners: np.ndarray, seconds: float) -> None:
        self._since_look += seconds
        if self._since_look < LOOK_PERIOD or not any(self.identity.names.values()):
            return
        runs, now = self.background.runs, self.background.now
        colours = {
            side: shape.colours(runs, owners == walker.figure.number, walker.figure.box, now)
            for side, walker in self._tracker.players.items()
            if not walker.unseen
        }
        if len(colours) == 2:
            self.identity.observe(colours, min(self._since_look, 2 * LOOK_PERIOD))
        self._since_look = 0.0

    def _view(self, frame: Frame) -> Iterator[Message]:
        rest, announced = self.background.shake.rest, self._announced_rest
        if self._ground and (announced is None or abs(rest - announced) > NUDGE):
            self._announced_rest = rest
            yield self._ground.mapping.moved(rest.real, rest.imag).view(frame.time, frame.source)
