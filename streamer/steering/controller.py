"""Turns a course into speed steps for pan, tilt and zoom, closing the loop on reported position."""

from math import inf

from streamer.errors import StreamerError
from streamer.messages.steering import Dynamics, HeadState
from streamer.steering.axis import Axis
from streamer.steering.director import HORIZON, Waypoint
from streamer.steering.geometry import wrap
from streamer.steering.profiles import ASPECT, ZOOM_ACCELERATION, Profile
from streamer.steering.settings import HeadSettings

# The planner's prices for any change of speed and for its square, in heights of the picture.
LIVELY_PRICES, CALM_PRICES = (0.00003, 0.0005), (0.002, 0.03)
# The same in percent of the zoom's travel. They are high, as a restless zoom is tiring to watch.
ZOOM_PRICES = (3.0, 0.03)
# Errors that do not start a move from rest: between points in picture heights, and of the zoom.
CALM_BAND, ZOOM_BAND = 0.07, 3.0
# On air: picture widths a second to follow and to reposition, and percent of travel a second.
ON_AIR_FOLLOW, ON_AIR_REPOSITION, ON_AIR_ZOOM = 1.0, 0.25, 8.0
# Seconds without a report after which the head is not driven.
SILENCE = 1.0
# Degrees, or percent of the zoom's travel, that mean that someone else is moving the head.
TAKEOVER = 1.0
# Degrees kept clear of the end stops.
MARGIN = 1.0
AHEAD, WEIGHTS = zip(*HORIZON, strict=True)


class Controller:
    def __init__(self, head: HeadSettings, profile: Profile, dynamics: Dynamics) -> None:
        self.profile = profile
        delay, acceleration = dynamics.delay, dynamics.acceleration
        pan_limits, tilt_limits, zoom_limits = limits_of(head, profile)
        self.pan = Axis(dynamics.pan_speeds, delay, acceleration, pan_limits)
        self.tilt = Axis(dynamics.tilt_speeds, delay, acceleration, tilt_limits)
        self.zoom = Axis(dynamics.zoom_speeds, delay, ZOOM_ACCELERATION, zoom_limits)
        self.axes = self.pan, self.tilt, self.zoom
        self.state: HeadState | None = None
        # Whether it has stood still since it began to answer. A head that boots moves by itself.
        self._settled = False

    @property
    def steps(self) -> tuple[int, int, int]:
        return self.pan.step, self.tilt.step, self.zoom.step

    @property
    def taken_over(self) -> bool:
        return any(abs(axis.strayed) > TAKEOVER for axis in self.axes)

    def ready(self, now: float) -> bool:
        return self._settled and now - self.pan.time < SILENCE

    def report(self, state: HeadState, now: float) -> None:
        gap = state.time - self.pan.time
        if -SILENCE < gap <= 0:
            return
        positions = state.pan, state.tilt, self.profile.travel(state.zoom)
        moved = max(
            abs(new - axis.position) for axis, new in zip(self.axes, positions, strict=True)
        )
        for axis, position in zip(self.axes, positions, strict=True):
            axis.report(state.time, position, max(now - state.time, 0.0))
        self.state = state
        if not self._settled or abs(gap) > SILENCE:
            self._settled = abs(gap) <= SILENCE and moved < 0.1
            self.forgive()

    def forgive(self) -> None:
        for axis in self.axes:
            axis.strayed = 0.0

    def halt(self, now: float, *axes: Axis) -> None:
        for axis in axes or self.axes:
            axis.command(0, now)

    def point(
        self,
        now: float,
        slot: float,
        course: list[Waypoint],
        height: float,
        lively: bool,
        on_air: bool,
    ) -> None:
        """Follow a course in the head's own degrees, for a picture `height` degrees high."""
        ahead, weights, pans, tilts = zip(*course, strict=True)
        top_speed = inf
        if on_air and self.state:
            width = self.profile.field_at(self.state.zoom)
            framed = (
                abs(wrap(pans[0] - self.pan.position)) < width / 3
                and abs(tilts[0] - self.tilt.position) < width / ASPECT / 3
            )
            top_speed = width * (ON_AIR_FOLLOW if framed else ON_AIR_REPOSITION)
        fixed, effort = LIVELY_PRICES if lively else CALM_PRICES
        prices = fixed * height * height, effort
        dead_band = 0.0 if lively else CALM_BAND * height
        self.pan.steer(now, slot, (ahead, weights, pans), prices, top_speed, dead_band)
        self.tilt.steer(now, slot, (ahead, weights, tilts), prices, top_speed, dead_band)

    def magnify(self, now: float, slot: float, zoom: float, on_air: bool) -> None:
        course = AHEAD, WEIGHTS, (self.profile.travel(zoom),) * len(AHEAD)
        self.zoom.steer(now, slot, course, ZOOM_PRICES, ON_AIR_ZOOM if on_air else inf, ZOOM_BAND)


def limits_of(head: HeadSettings, profile: Profile) -> list[tuple[float, float]]:
    """The room for pan, tilt and zoom."""
    limits = []
    for soft, hard in (head.pan_limits, profile.pan_range), (head.tilt_limits, profile.tilt_range):
        low, high = max(soft[0], hard[0] + MARGIN), min(soft[1], hard[1] - MARGIN)
        if low > high:
            raise StreamerError(f"head {head.name}: the limits {soft} lie outside its range {hard}")
        limits.append((low, high))
    return [*limits, (0.0, 100.0)]
