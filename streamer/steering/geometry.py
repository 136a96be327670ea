"""Between points on the court, the court's pan and tilt, and a head's own."""

from math import atan2, cos, degrees, hypot, radians, sin

from streamer.messages.steering import Mount
from streamer.steering.settings import GANTRY, HeadSettings

Point = tuple[float, float, float]
Angles = tuple[float, float]


def configured_mount(head: HeadSettings) -> Mount | None:
    """None for a real head whose position nobody has given."""
    if head.position is None and head.protocol != "virtual" and not head.simulated:
        return None
    return Mount(head.position or GANTRY, head.facing)


def wrap(angle: float) -> float:
    return (angle + 180) % 360 - 180


def clamp(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def angles_of(x: float, y: float, z: float) -> Angles:
    """The pan and tilt of a direction."""
    return degrees(atan2(-y, x)), degrees(atan2(z, hypot(x, y)))


def direction_of(pan: float, tilt: float) -> Point:
    pan, tilt = radians(pan), radians(tilt)
    return cos(tilt) * cos(pan), -cos(tilt) * sin(pan), sin(tilt)


def sight(position: Point, x: float, y: float, z: float = 0.0) -> Angles:
    """The court's pan and tilt from a position to a point."""
    return angles_of(x - position[0], y - position[1], z - position[2])


def to_head(mount: Mount, pan: float, tilt: float) -> Angles:
    pan = wrap(pan - mount.facing)
    if not (mount.pitch or mount.roll):
        return pan, tilt
    x, y, z = direction_of(pan, tilt)
    x, z = _turn(x, z, -mount.pitch)
    y, z = _turn(y, z, -mount.roll)
    return angles_of(x, y, z)


def to_court(mount: Mount, pan: float, tilt: float) -> Angles:
    x, y, z = direction_of(pan, tilt)
    y, z = _turn(y, z, mount.roll)
    x, z = _turn(x, z, mount.pitch)
    pan, tilt = angles_of(x, y, z)
    return wrap(pan + mount.facing), tilt


def _turn(a: float, b: float, angle: float) -> tuple[float, float]:
    cosine, sine = cos(radians(angle)), sin(radians(angle))
    return cosine * a - sine * b, sine * a + cosine * b
