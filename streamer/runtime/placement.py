"""The services that a config asks for, and the process in which each worker runs."""

import importlib
from collections.abc import Coroutine
from typing import NamedTuple

from streamer.config import Config
from streamer.errors import StreamerError
from streamer.runtime.processors import CORE, PROCESSORS

DESK = "desk"
SIMULATION = "simulation"


class ServiceRecipe(NamedTuple):
    # The module under `streamer`, and the coroutine function.
    place: str
    settings: object
    process: str

    def __call__(self, port: object) -> Coroutine[object, object, None]:
        module, _, name = self.place.rpartition(".")
        return getattr(importlib.import_module(f"streamer.{module}"), name)(self.settings, port)


def services(config: Config) -> dict[str, ServiceRecipe]:
    found = {
        "state": ServiceRecipe("runtime.services.state.keep", config.state, CORE),
        "memory": ServiceRecipe("runtime.services.memory.serve", config, DESK),
        "recorder": ServiceRecipe("runtime.services.recorder.record", config, "recorder"),
    }
    if config.web.enabled:
        found["web"] = ServiceRecipe("web.server.serve", config, DESK)
    if config.memory.venue:
        found["venue"] = ServiceRecipe("runtime.services.venue.exchange", config, DESK)
    if config.mqtt:
        found["mqtt"] = ServiceRecipe("runtime.services.mqtt.bridge", config, "intake")
    if config.zeromq.connect or any(feed.zmq for feed in config.feeds):
        found["publishers"] = ServiceRecipe("runtime.services.publishers.listen", config, "intake")
    if config.mocap.qualisys:
        found["qualisys"] = ServiceRecipe("sources.mocap.qualisys.stream", config.mocap, "intake")
    for camera in config.cameras:
        name = f"camera {camera.name}"
        found[name] = ServiceRecipe("sources.video.live.capture", camera, name)
    for head in config.heads:
        if head.protocol != "virtual":
            found[f"head {head.name}"] = ServiceRecipe("steering.drivers.service.drive", head, CORE)
        if head.simulated:
            place = "simulation.head.service.simulate"
            found[f"simulated {head.name}"] = ServiceRecipe(place, head, SIMULATION)
    return found


def placement(config: Config) -> dict[str, list[str]]:
    """Each process's workers. The process named `core` is the hub."""
    usual = {name: recipe.process for name, recipe in PROCESSORS.items()}
    usual |= {name: recipe.process for name, recipe in services(config).items()}
    movable = [name for name in usual if name not in ("steering", "state")]
    for name in config.processes.keys() - movable:
        allowed = ", ".join(movable)
        raise StreamerError(f"`processes.{name}` is no worker that can move. Allowed: {allowed}")
    processes: dict[str, list[str]] = {}
    for name, process in (usual | config.processes).items():
        processes.setdefault(process, []).append(name)
    return processes
