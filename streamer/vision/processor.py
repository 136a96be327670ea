"""Frames from any number of fixed cameras, to players on the court."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np

from streamer.contracts import Processor
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.system import Status
from streamer.messages.tracking import Lineup
from streamer.messages.video import Frame
from streamer.messages.vision import Calibration, View
from streamer.vision.calibration.calibrator import Calibrator
from streamer.vision.calibration.geometry import CourtMap, Landmarks, Lens
from streamer.vision.camera import Camera
from streamer.vision.rehearsal import rehearsal
from streamer.vision.settings import ViewSettings, VisionSettings
from streamer.vision.tracking.identity import Identity

# Past this many, the camera that was heard from longest ago is forgotten.
MAX_CAMERAS = 16
T = TypeVar("T")


class Vision(Processor):
    inputs = (Frame, Calibration, View, Lineup)

    def __init__(self, settings: VisionSettings) -> None:
        self._settings = settings
        self._cameras: dict[str, Camera] = {}
        self._landmarks: dict[str, Landmarks] = {}
        self._saved_views: dict[str, View] = {}
        self._lineup: Lineup | None = None
        for name, view in settings.views.items():
            _check(name, view.landmarks)

    def handle(self, message: Message) -> Iterable[Message]:
        match message:
            case Frame():
                camera = self._camera(message)
                others = (other for other in self._cameras.values() if other is not camera)
                return camera.see(message, [seen for other in others for seen in other.sightings])
            case Calibration():
                _check(message.camera, message.landmarks)
                _remember(self._landmarks, message.camera, message.landmarks)
                if message.camera in self._cameras:
                    self._cameras[message.camera].calibrator.recalibrate(message.landmarks)
            case View():
                _remember(self._saved_views, message.source, message)
            case Lineup():
                self._line_up(message)
        return ()

    def mask(self, source: str) -> np.ndarray:
        """The foreground of that camera's last frame, at its full size, as 0 or 255."""
        return self._cameras[source].background.mask()

    def status(self) -> Status:
        problems: list[str] = []
        facts: dict[str, float | str] = {}
        for name, camera in sorted(self._cameras.items()):
            if camera.calibrator.problem:
                problems.append(f"{name or 'camera'}: {camera.calibrator.problem}")
            facts[f"{name} lines seen"] = round(camera.calibrator.support, 2)
        return Status("; ".join(problems) or None, facts)

    def warm_up(self) -> None:
        understudy = Vision(VisionSettings())
        for message in rehearsal():
            list(understudy.handle(message))

    def _camera(self, frame: Frame) -> Camera:
        name, camera = frame.source, self._cameras.get(frame.source)
        if camera is None or camera.layout != (frame.width, frame.height, frame.format):
            view = self._settings.views.get(name, ViewSettings())
            landmarks = self._landmarks.get(name, view.landmarks)
            if camera:
                across, down = frame.width / camera.layout[0], frame.height / camera.layout[1]
                landmarks = {mark: (x * across, y * down) for mark, (x, y) in landmarks.items()}
                _remember(self._landmarks, name, landmarks)
            calibrator = Calibrator(view.end, landmarks, self._saved_views.pop(name, None))
            identity = camera.identity if camera else Identity(self._lineup)
            camera = Camera(frame, self._settings, calibrator, identity)
        _remember(self._cameras, name, camera)
        return camera

    def _line_up(self, lineup: Lineup) -> None:
        self._lineup = lineup
        for camera in self._cameras.values():
            identity = Identity(lineup)
            # A line-up that only confirms what was seen keeps the looks learnt so far.
            if identity.names != camera.identity.names:
                camera.identity = identity


def _check(camera: str, landmarks: Landmarks) -> None:
    try:
        if landmarks:
            CourtMap.through(landmarks, Lens((1, 1)))
    except StreamerError as error:
        raise StreamerError(f"cannot calibrate {camera or 'the camera'}: {error}") from error


def _remember(recent: dict[str, T], name: str, value: T) -> None:
    recent.pop(name, None)
    recent[name] = value
    if len(recent) > MAX_CAMERAS:
        del recent[next(iter(recent))]
