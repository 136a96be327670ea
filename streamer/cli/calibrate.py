"""`streamer calibrate`."""

import asyncio
import signal
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from streamer.config import Config, load_config
from streamer.court import LANDMARKS
from streamer.errors import StreamerError
from streamer.messages.steering import Dynamics, HeadCalibration, HeadMode, HeadState, Mount
from streamer.simulation.head.service import SimulatedHead
from streamer.steering.aiming import TOUR, fit_mount
from streamer.steering.controller import limits_of
from streamer.steering.drivers.service import connected, next_state
from streamer.steering.geometry import Angles, configured_mount, sight, to_head
from streamer.steering.profiles import profile_of
from streamer.steering.settings import HeadSettings
from streamer.steering.timing import measure
from streamer.storage import state

INSTRUCTIONS = """\
Zoom in, and centre the picture on each point with the camera's own remote, joystick or web page.
Left and right are as seen from the near end. A corner is the outer corner of the doubles court,
and a T is where the centre line meets a service line. Skip any point that is hidden."""


def command(
    config_file: Annotated[Path, typer.Argument(metavar="CONFIG", help="The court's config.")],
    name: Annotated[
        str | None, typer.Option("--head", help="The head to calibrate; by default, each in turn.")
    ] = None,
    aim: Annotated[bool, typer.Option(help="Find where it stands, from court landmarks.")] = True,
    timing: Annotated[
        bool, typer.Option(help="Measure its delay and speeds. It moves for about two minutes.")
    ] = True,
) -> None:
    """Find where a PTZ head stands and how it moves. Stop the service first."""
    config = load_config(config_file)
    for head in _chosen(config, name):
        typer.echo(f"Head {head.name}")
        kept = [message for message in state.load(config.state) if message.key == head.name]
        found = HeadCalibration(time=time.time(), head=head.name, simulated=head.simulated)
        for message in kept:
            if isinstance(message, HeadCalibration) and message.simulated == head.simulated:
                found = replace(message, time=found.time)
            if timing and isinstance(message, HeadMode) and message.stop:
                raise StreamerError(f"head {head.name} is under STOP: release it in the console")
        if aim:
            mount, residual = fit_mount(_marks(head))
            found = replace(found, mount=mount, residual=residual)
            x, y, z = mount.position
            typer.echo(
                f"It stands at x {x:.2f}, y {y:.2f}, z {z:.2f} m, facing {mount.facing:.1f}°, "
                f"with pitch {mount.pitch:.1f}° and roll {mount.roll:.1f}°. "
                f"Residual: {residual:.2f}°."
            )
            if hidden := _out_of_reach(head, mount):
                typer.echo(f"Warning: its limits keep it from {', '.join(hidden)}.")
            typer.echo(f"Saved in {state.save(config.state, found)}")
        if timing:
            if not head.simulated:
                typer.confirm("The head will now swing at every speed. Is it clear?", abort=True)
            dynamics = asyncio.run(_measure(head))
            typer.echo(
                f"Delay {dynamics.delay * 1000:.0f} ms, "
                f"acceleration {dynamics.acceleration:.0f}°/s².\n"
                f"Pan °/s: {' '.join(f'{speed:.3g}' for speed in dynamics.pan_speeds)}\n"
                f"Tilt °/s: {' '.join(f'{speed:.3g}' for speed in dynamics.tilt_speeds)}\n"
                f"Zoom %/s: {' '.join(f'{speed:.3g}' for speed in dynamics.zoom_speeds)}"
            )
            typer.echo(f"Saved in {state.save(config.state, replace(found, dynamics=dynamics))}")


def _chosen(config: Config, name: str | None) -> list[HeadSettings]:
    heads = [head for head in config.heads if head.protocol != "virtual"]
    if not heads:
        raise StreamerError("the config has no [[heads]] with a protocol, so none to calibrate")
    if name is not None and name not in (names := [head.name for head in heads]):
        raise StreamerError(f"there is no head {name!r} to calibrate; choose {', '.join(names)}")
    return [head for head in heads if name in (None, head.name)]


def _out_of_reach(head: HeadSettings, mount: Mount) -> list[str]:
    """A head that is mounted high and close often cannot tilt down to the nearer baseline."""
    (left, right), (down, up), _ = limits_of(head, profile_of(head))
    angles = {name: to_head(mount, *sight(mount.position, *LANDMARKS[name])) for name in TOUR}
    return [
        name
        for name, (pan, tilt) in angles.items()
        if not (left < pan < right and down < tilt < up)
    ]


def _marks(head: HeadSettings) -> dict[str, Angles]:
    if head.simulated:
        return asyncio.run(_simulated_marks(head))
    asyncio.run(_position(head))
    typer.echo(INSTRUCTIONS)
    marks: dict[str, Angles] = {}
    # Landmarks beyond the tour are asked for only in place of skipped ones.
    for landmark in dict.fromkeys((*TOUR, *LANDMARKS)):
        if len(marks) < len(TOUR):
            prompt = f"Aim at {landmark}, then press Enter (s skips it)"
            answer = typer.prompt(prompt, default="", show_default=False)
            if not answer.strip().lower().startswith("s"):
                marks[landmark] = asyncio.run(_position(head))
    return marks


async def _position(head: HeadSettings) -> Angles:
    states: asyncio.Queue[HeadState] = asyncio.Queue()
    async with connected(head, states.put_nowait) as link:
        found = await next_state(head, link, states)
    return found.pan, found.tilt


async def _simulated_marks(head: HeadSettings) -> dict[str, Angles]:
    """Nobody has a remote for a simulated head, so it aims itself."""
    mount, marks = configured_mount(head), {}
    assert mount
    async with SimulatedHead(head).serving() as simulated:
        for landmark in TOUR:
            angles = to_head(mount, *sight(mount.position, *LANDMARKS[landmark]))
            if simulated.aim(*angles):
                marks[landmark] = await _position(head)
    return marks


async def _measure(head: HeadSettings) -> Dynamics:
    # Being ended, suspended or hung up on must unwind as Ctrl-C does, which stops the head.
    before = {
        number: signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP")
    }
    try:
        async with SimulatedHead(head).serving() if head.simulated else nullcontext():
            return await measure(head)
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
