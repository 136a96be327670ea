"""One head: how the operator has set it, and the director and controller that work it."""

from collections.abc import Iterator
from math import inf

from msgspec.structs import replace

from streamer.court import SIDES, Side
from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.steering import (
    Camera,
    Drive,
    HeadCalibration,
    HeadCommand,
    HeadMode,
    HeadState,
    HeadView,
)
from streamer.steering.controller import Controller
from streamer.steering.director import Director, Shot, Waypoint, still
from streamer.steering.geometry import Angles, clamp, configured_mount, to_court, to_head, wrap
from streamer.steering.profiles import ASPECT, nominal_dynamics, profile_of
from streamer.steering.settings import HeadSettings
from streamer.steering.situation import Situation

# Between inputs, `camera` is sent again once it has changed by this share of the picture.
NOTICEABLE = 0.05
# The least seconds between two `head_view` messages, and the most.
VIEW_PERIOD, VIEW_REFRESH = 0.1, 2.0
# Seconds that a nudge of a held head may take.
NUDGE_TIMEOUT = 6.0
# The least degrees of nudge that a held head answers are about a twentieth of this.
NUDGE_PICTURE = 1.0


class Head:
    def __init__(self, settings: HeadSettings) -> None:
        self.settings, self.name = settings, settings.name
        self.profile = profile_of(settings)
        self.mode = HeadMode(
            time=0.0,
            head=self.name,
            role=settings.role,
            subject=settings.subject,
            tightness=settings.tightness,
            stop=False,
            hold=False,
            tally=False,
            configured=(settings.role, settings.subject, settings.tightness),
        )
        # True during guided aiming, which holds the head.
        self.aiming = False
        # Whether the driver was last told to move. It outlasts a reset, which must send a stop.
        self._driven = False
        self.calibrate(HeadCalibration(time=0.0, head=self.name, simulated=settings.simulated))

    def calibrate(self, calibration: HeadCalibration) -> None:
        self.calibration = calibration
        self.mount = calibration.mount or configured_mount(self.settings)
        self.dynamics = calibration.dynamics or nominal_dynamics(self.settings, self.profile)
        self.director = Director(self.mount.position) if self.mount else None
        self.reset()

    def reset(self) -> None:
        """Forget all that has a time in it."""
        self.controller: Controller | None = None
        if self.settings.protocol != "virtual":
            self.controller = Controller(self.settings, self.profile, self.dynamics)
        self.camera: Camera | None = None
        self._aimed: tuple[Shot, Angles] | None = None
        self._view: HeadView | None = None
        self._shown: tuple[float, float, float] | None = None
        # Where a held head has been nudged to, in its own pan, tilt and zoom, and until when.
        self._nudged, self._nudge_ends = (0.0, 0.0, 1.0), -inf

    @property
    def held(self) -> bool:
        return self.mode.stop or self.mode.hold or self.aiming

    def busy(self, now: float) -> bool:
        return self._driven or now < self._nudge_ends

    def restore(self, mode: HeadMode) -> None:
        if mode.configured == self.mode.configured:
            self.mode = mode
        else:
            self.mode = replace(self.mode, stop=mode.stop, hold=mode.hold, tally=mode.tally)

    def obey(self, command: HeadCommand, now: float) -> Iterator[Message]:
        changes = {
            key: value
            for key in ("stop", "hold", "tally", "role", "subject", "tightness")
            if (value := getattr(command, key)) is not None
        }
        mode = replace(self.mode, time=command.time, source=command.source, **changes)
        if (mode.role, mode.subject) != (self.mode.role, self.mode.subject):
            mode.subject, mode.offset = mode.subject or None, (0.0, 0.0)
        if mode.role == "end" and mode.subject not in SIDES:
            mode.subject = (self.director and self.director.side) or "far"
        mode.taken_over &= mode.hold
        was_held, self.mode = self.held, mode
        if mode.stop or self.held != was_held:
            self._nudge_ends = -inf
            yield from self.halt(command, now)
        if (command.nudge or command.zoom_by) and not mode.stop:
            self._nudge(*(command.nudge or (0.0, 0.0)), command.zoom_by or 1.0, now)
        yield mode

    def _nudge(self, pan: float, tilt: float, zoom_by: float, now: float) -> None:
        if not self.held:
            offset = self.mode.offset
            self.mode.offset = clamp(offset[0] + pan, -45, 45), clamp(offset[1] + tilt, -45, 45)
        elif self.controller and (state := self.controller.state):
            start = self._nudged if now < self._nudge_ends else (state.pan, state.tilt, state.zoom)
            zoom = clamp(start[2] * zoom_by, 1.0, self.profile.magnifications[-1])
            self._nudged = start[0] + pan, start[1] + tilt, zoom
            self._nudge_ends = now + NUDGE_TIMEOUT

    def halt(self, cause: Message, now: float) -> Iterator[Drive]:
        if self.controller:
            self.controller.halt(now)
            self.controller.forgive()
            yield from self._drive(cause, self.controller)

    def report(self, state: HeadState, now: float) -> Iterator[Message]:
        if self.controller is None:
            raise StreamerError(f"head {self.name} is virtual, and has no position to report")
        self.controller.report(state, now)
        if self.controller.taken_over:
            self._nudge_ends = -inf
            yield from self.halt(state, now)
            if self.director and not self.held:
                self.mode = replace(self.mode, time=state.time, hold=True, taken_over=True)
                yield self.mode

    def aim(self, cause: Message, shot: Shot) -> Camera:
        offset = self.mode.offset
        self._aimed = shot, offset
        self.camera = Camera(
            time=cause.time,
            source=cause.source,
            head=self.name,
            # Rounding to whole numbers is several times quicker than to decimal places.
            pan=round(1000 * wrap(shot.pan + offset[0])) / 1000,
            tilt=round(1000 * (shot.tilt + offset[1])) / 1000,
            zoom=round(1000 * self.profile.zoom_for(shot.height)) / 1000,
        )
        return self.camera

    def frame(self, situation: Situation, side: Side | None = None) -> Shot | None:
        """The picture wanted when a command sent now would bite. None if it is not of `side`."""
        if self.director is None or self.held:
            return None
        start = situation.now + self.dynamics.delay
        self.director.choose(self.mode, situation, start)
        if side and self.director.side not in (side, None):
            return None
        return self.director.shot(self.mode, situation, start)

    def plan(self, tick: Message, situation: Situation, slot: float) -> Iterator[Message]:
        # Nothing moves before the first input.
        shot = self.frame(situation) if self.camera or not situation.stale else None
        if shot and self._noticeable(shot):
            yield self.aim(tick, shot)
        if controller := self.controller:
            self._control(controller, situation, shot, slot)
            yield from self._drive(tick, controller)
        if view := self._show(tick):
            yield view

    def _noticeable(self, shot: Shot) -> bool:
        if self._aimed is None or self._aimed[1] != self.mode.offset:
            return True
        pan, tilt, height = self._aimed[0]
        turned = max(
            abs(wrap(shot.pan - pan)), abs(shot.tilt - tilt), abs(shot.height - height) / 2
        )
        return turned > NOTICEABLE * shot.height

    def _control(
        self, controller: Controller, situation: Situation, shot: Shot | None, slot: float
    ) -> None:
        now, on_air = situation.now, self.mode.tally
        if not controller.ready(now):
            controller.halt(now)
        elif now < self._nudge_ends:
            pan, tilt, zoom = self._nudged
            controller.point(
                now, slot, still(pan, tilt), NUDGE_PICTURE, lively=False, on_air=on_air
            )
            controller.magnify(now, slot, zoom, on_air)
        elif not (shot and self.director and self.mount):
            controller.halt(now)
        elif situation.stale:
            # Blind, it stops turning, and only opens the lens.
            controller.halt(now, controller.pan, controller.tilt)
            zoom = self.profile.magnification(controller.zoom.position)
            controller.magnify(now, slot, min(zoom, self.profile.zoom_for(shot.height)), on_air)
        else:
            right, up = self.mode.offset
            course = [
                Waypoint(ahead, weight, *to_head(self.mount, pan + right, tilt + up))
                for ahead, weight, pan, tilt in self.director.course(
                    self.mode, situation, shot, now + self.dynamics.delay
                )
            ]
            controller.point(now, slot, course, shot.height, situation.lively, on_air)
            controller.magnify(now, slot, self.profile.zoom_for(shot.height), on_air)

    def _drive(self, cause: Message, controller: Controller) -> Iterator[Drive]:
        pan, tilt, zoom = steps = controller.steps
        if any(steps) or self._driven:
            self._driven = any(steps)
            yield Drive(time=cause.time, head=self.name, pan=pan, tilt=tilt, zoom=zoom)

    def pose(self) -> tuple[float, float, float] | None:
        """The court's pan and tilt, and the zoom, that the head has now."""
        if self.controller is None:
            camera = self.camera
            return (camera.pan, camera.tilt, camera.zoom) if camera else None
        if self.mount and (state := self.controller.state):
            return *to_court(self.mount, state.pan, state.tilt), state.zoom
        return None

    def _show(self, tick: Message) -> HeadView | None:
        last = self._view
        age = tick.time - last.time if last else inf
        if age < VIEW_PERIOD or not (self.mount and (pose := self.pose())):
            return None
        moving, self._shown = bool(last) and pose != self._shown, pose
        if last and not (moving or last.moving) and age < VIEW_REFRESH:
            return None
        self._view = HeadView(
            time=tick.time,
            head=self.name,
            position=self.mount.position,
            pan=pose[0],
            tilt=pose[1],
            field=self.profile.field_at(pose[2]),
            moving=moving,
        )
        return self._view

    def on_target(self) -> bool:
        """Whether the wanted aim lies well inside the picture that the head has."""
        if self.controller is None:
            return self.camera is not None
        pose, camera = self.pose(), self.camera
        if pose is None or camera is None:
            return False
        width = self.profile.field_at(pose[2])
        across, up = abs(wrap(camera.pan - pose[0])), abs(camera.tilt - pose[1])
        return across < width / 2 and up < width / ASPECT / 2
