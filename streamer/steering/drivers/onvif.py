"""Drives a head by ONVIF's ContinuousMove, and reads it by GetStatus."""

import asyncio
import logging
from contextlib import suppress
from math import inf, isfinite
from typing import Any

from streamer.errors import StreamerError, import_extra
from streamer.messages.steering import HeadState
from streamer.steering.drivers.link import (
    COASTING,
    POLL_MOVING,
    POLL_RESTING,
    RECONNECT,
    STOP,
    Clock,
    Listener,
    Steps,
)
from streamer.steering.drivers.onvif_units import degrees_of, velocity_of
from streamer.steering.profiles import Profile
from streamer.steering.settings import HeadSettings

# The head stops by itself after this, should we die. Some cameras refuse fractions of a second.
MOVE_TIMEOUT, REFRESH = "PT1S", 0.4
# Seconds to wait for a call, and for the first ones, which load the service descriptions.
CALL_TIMEOUT, CONNECT_TIMEOUT = 1.5, 20.0


class OnvifLink:
    def __init__(self, head: HeadSettings, profile: Profile, now: Clock, listen: Listener) -> None:
        self.head, self.profile, self.now, self.listen = head, profile, now, listen
        self.confirmed = asyncio.Event()
        self.problem: str | None = "no reply"
        self.facts: dict[str, float | str] = {}
        self._onvif = import_extra("onvif", "onvif")
        self._password = head.password.read() if head.password else ""
        self._wanted: Steps | None = None
        self._changed = asyncio.Event()
        self._moved = -inf
        # At DEBUG they log whole requests, whose password digests can be cracked.
        for library in "onvif", "zeep":
            logging.getLogger(library).setLevel(logging.INFO)

    def want(self, steps: Steps) -> None:
        if steps != self._wanted:
            self._wanted = steps
            self.insist()

    def insist(self) -> None:
        self.confirmed.clear()
        self._changed.set()

    async def run(self) -> None:
        while True:
            camera = self._onvif.ONVIFCamera(
                *self.head.address,
                self.head.user or "",
                self._password,
                no_cache=True,
                adjust_time=True,
                # Calls go to the configured address, whichever the camera says that it has.
                nat_override=True,
            )
            try:
                async with asyncio.timeout(CONNECT_TIMEOUT):
                    ptz, token = await _open(camera)
                async with asyncio.TaskGroup() as tasks:
                    tasks.create_task(self._command(ptz, token))
                    tasks.create_task(self._poll(ptz, token))
            # Errors of zeep, aiohttp and lxml all come through, and none may end the driver.
            except* Exception as errors:
                self.problem = str(errors.exceptions[0])[:200] or "no reply"
                if self._password:
                    self.problem = self.problem.replace(self._password, "***")
            finally:
                self.confirmed.clear()
                await camera.close()
            await asyncio.sleep(RECONNECT)

    async def _command(self, ptz: Any, token: str) -> None:
        while True:
            self._changed.clear()
            if (steps := self._wanted) is not None:
                async with asyncio.timeout(CALL_TIMEOUT):
                    await self._move(ptz, token, steps)
                if not self._changed.is_set():
                    self.confirmed.set()
            with suppress(TimeoutError):
                async with asyncio.timeout(REFRESH if steps and any(steps) else None):
                    await self._changed.wait()

    async def _move(self, ptz: Any, token: str, steps: Steps) -> None:
        if steps == STOP:
            await ptz.Stop({"ProfileToken": token, "PanTilt": True, "Zoom": True})
            return
        self._moved, profile = self.now(), self.profile
        pan, tilt, zoom = map(
            velocity_of, steps, (profile.pan_speeds, profile.tilt_speeds, profile.zoom_speeds)
        )
        velocity = {"PanTilt": {"x": pan, "y": tilt}, "Zoom": {"x": zoom}}
        await ptz.ContinuousMove(
            {"ProfileToken": token, "Velocity": velocity, "Timeout": MOVE_TIMEOUT}
        )

    async def _poll(self, ptz: Any, token: str) -> None:
        while True:
            asked = self.now()
            async with asyncio.timeout(CALL_TIMEOUT):
                status = await ptz.GetStatus({"ProfileToken": token})
            answered = self.now()
            self.listen(self._state(status.Position, (asked + answered) / 2))
            self.problem, self.facts["round trip"] = None, round(answered - asked, 3)
            period = POLL_MOVING if answered - self._moved < REFRESH + COASTING else POLL_RESTING
            await asyncio.sleep(min(period, period - (answered - asked)))

    def _state(self, position: Any, time: float) -> HeadState:
        if position is None or position.PanTilt is None:
            raise StreamerError("the camera does not report its position, which steering needs")
        pan, tilt = position.PanTilt.x, position.PanTilt.y
        zoom = position.Zoom.x if position.Zoom else 0.0
        if not isfinite(pan + tilt + zoom):
            raise StreamerError("the camera reports a position that is not a number")
        return HeadState(
            time=time,
            head=self.head.name,
            pan=degrees_of(pan * self.profile.pan_sign, self.profile.pan_range),
            tilt=degrees_of(tilt * self.profile.tilt_sign, self.profile.tilt_range),
            zoom=self.profile.magnification(100 * zoom),
        )


async def _open(camera: Any) -> tuple[Any, str]:
    """The PTZ service, and the first media profile that it can move."""
    await camera.update_xaddrs()
    media = await camera.create_media_service()
    for profile in await media.GetProfiles():
        if profile.PTZConfiguration is not None:
            return await camera.create_ptz_service(), profile.token
    raise StreamerError("the camera has no media profile with PTZ")
