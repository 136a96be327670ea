"""Guided aiming from the console: the operator points a head at each landmark in turn."""

from collections.abc import Iterator

from msgspec.structs import replace

from streamer.court import LANDMARKS
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.steering import Aim, Aiming
from streamer.steering.aiming import fit_mount, next_landmark
from streamer.steering.geometry import Angles
from streamer.steering.head import Head


class Guide:
    def __init__(self, head: Head) -> None:
        self.head = head
        self.marks: dict[str, Angles] = {}

    def take(self, aim: Aim, now: float) -> Iterator[Message]:
        residual = problem = None
        try:
            if aim.step == "begin":
                self._position(now)
                self.head.aiming, self.marks = True, {}
                yield from self.head.halt(aim, now)
            elif aim.step == "cancel":
                self.head.aiming = False
            elif not self.head.aiming:
                raise StreamerError("aiming has not begun")
            elif aim.step == "mark":
                self._mark(aim.landmark or next_landmark(self.marks), now)
            else:
                mount, residual = fit_mount(self.marks)
                yield from self.head.halt(aim, now)
                found = replace(
                    self.head.calibration, time=aim.time, mount=mount, residual=residual
                )
                self.head.calibrate(found)
                self.head.aiming = False
                yield found
        except StreamerError as error:
            problem = str(error)
        yield Aiming(
            time=aim.time,
            source=aim.source,
            head=aim.head,
            active=self.head.aiming,
            marked=list(self.marks),
            next=next_landmark(self.marks) if self.head.aiming else None,
            residual=residual,
            problem=problem,
        )

    def _mark(self, landmark: str | None, now: float) -> None:
        if landmark is None or landmark not in LANDMARKS:
            raise StreamerError(f"name the landmark, one of: {', '.join(LANDMARKS)}")
        self.marks[landmark] = self._position(now)

    def _position(self, now: float) -> Angles:
        controller = self.head.controller
        if controller is None:
            raise StreamerError("a virtual head cannot be aimed: give its position in the config")
        if controller.state is None or not controller.ready(now):
            raise StreamerError("the head is not reporting its position")
        return controller.state.pan, controller.state.tilt
