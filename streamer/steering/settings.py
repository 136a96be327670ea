"""The config's [steering] and [[heads]] tables."""

from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta

from streamer.contracts import Settings
from streamer.court import SIDES
from streamer.messages.base import Metres, Name, Share
from streamer.messages.steering import Degrees, Role
from streamer.secrets import Secret

Duration = Annotated[float, Meta(gt=0, le=600)]
PortNumber = Annotated[int, Meta(ge=0, le=65535)]

PORTS = {"visca": 52381, "visca-udp": 1259, "visca-tcp": 5678, "onvif": 80, "virtual": 0}
# Where a virtual or simulated head stands unless told: high behind the near baseline.
GANTRY = (-28.0, 0.0, 5.0)


class SteeringSettings(Settings, kw_only=True, frozen=True):
    # Plans a second while anything moves.
    command_rate: Annotated[float, Meta(ge=5, le=50)] = 20.0
    # Seconds without any input, and with no contact ahead, after which the heads stop.
    stale_after: Duration = 1.0
    # Seconds without sight of a player after which their heads go wide.
    lost_after: Duration = 1.5
    # The least seconds between two changes of the best shot.
    minimum_hold: Duration = 3.0


class HeadSettings(Settings, kw_only=True, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=200)]
    # "visca" has Sony's IP header. A virtual head has no driver, and only gives `camera`.
    protocol: Literal["virtual", "visca", "visca-udp", "visca-tcp", "onvif"] = "virtual"
    host: Annotated[str, Meta(min_length=1, max_length=253)] = "127.0.0.1"
    # By default, the protocol's usual port.
    port: Annotated[int, Meta(ge=1, le=65535)] | None = None
    # The UDP port to send from. By default 52381 for a Sony head on the network, else any.
    local_port: PortNumber | None = None
    # For ONVIF.
    user: Name | None = None
    password: Secret | None = None
    # Serve a simulated head at this address, which must be on loopback.
    simulated: bool = False
    # The camera model, by default "srg-300h" or "onvif"; and a file of further models.
    profile: Name | None = None
    profiles: Path | None = None

    role: Role = "follow"
    # A player's name, "near" or "far". To follow an end is to follow whoever starts there.
    subject: Name | None = None
    # A player fills a fifth of the picture's height at 0, half at 0.5 and four fifths at 1.
    tightness: Share = 0.5

    # What `streamer calibrate` finds replaces these four. The position is in the court frame.
    position: tuple[Metres, Metres, Metres] | None = None
    # Where the head looks at its own pan 0, in degrees from +x with right positive.
    facing: Degrees = 0.0
    # Seconds from a command to the motion, and degrees a second squared.
    delay: Annotated[float, Meta(ge=0, le=2)] = 0.2
    acceleration: Annotated[float, Meta(ge=10, le=5000)] = 200.0

    # Soft limits in the head's own degrees, lowest first.
    pan_limits: tuple[Degrees, Degrees] = (-360.0, 360.0)
    tilt_limits: tuple[Degrees, Degrees] = (-360.0, 360.0)

    def __post_init__(self) -> None:
        for key, (low, high) in (
            ("pan_limits", self.pan_limits),
            ("tilt_limits", self.tilt_limits),
        ):
            if low >= high:
                raise ValueError(f"{key} must be [lowest, highest], not [{low}, {high}]")
        if self.role == "end" and self.subject not in SIDES:
            raise ValueError('the role "end" needs subject = "near" or "far"')
        if self.simulated and self.protocol == "virtual":
            raise ValueError('a simulated head needs a protocol to speak, such as "visca"')
        if self.simulated and not self.on_loopback:
            raise ValueError(f"a simulated head listens on loopback only, not on {self.host}")

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or PORTS[self.protocol]

    @property
    def is_real(self) -> bool:
        return self.protocol != "virtual" and not self.simulated

    @property
    def on_loopback(self) -> bool:
        try:
            return ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def virtual_heads() -> tuple[HeadSettings, ...]:
    """One head per player, for when there is no config."""
    return tuple(
        HeadSettings(name=f"player-{number}", subject=side) for number, side in enumerate(SIDES, 1)
    )
