"""Checks of this host: models, files, ports and calibrations."""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import zmq

from streamer.bus.ports import can_listen
from streamer.bus.zeromq import open_socket
from streamer.config import Config
from streamer.doctor.finding import Finding
from streamer.errors import StreamerError
from streamer.messages.steering import HeadCalibration
from streamer.messages.vision import Calibration, View
from streamer.runtime.placement import placement
from streamer.runtime.processors import PROCESSORS
from streamer.storage import state
from streamer.storage.memories import MemoryStore

# About five hours of one 1080p50 camera.
MATCH_GIGABYTES = 20


def workers(config: Config) -> str:
    placement(config)
    models: dict[str, Path] = {}
    for recipe in PROCESSORS.values():
        models |= recipe.builder(config)().models
    return "all start, with " + ", ".join(f"{task} ({path.name})" for task, path in models.items())


def memories(config: Config) -> str:
    if not config.memory_path.exists():
        return f"{config.memory_path} will be made at the first start"
    with MemoryStore(config.memory_path) as store:
        return f"{len(store.players())} players in {store}"


def kept(config: Config) -> str:
    return f"{len([state.read(path) for path in state.files(config.state)])} saved settings"


def disk(folder: Path, gigabytes: float) -> str:
    existing = next(place for place in (folder, *folder.absolute().parents) if place.exists())
    tempfile.TemporaryFile(dir=existing).close()
    if (free := shutil.disk_usage(existing).free / 1e9) < gigabytes:
        raise StreamerError(f"{folder} has {free:.1f} GB free, and needs {gigabytes:g}")
    return f"{folder} has {free:.0f} GB free"


def sockets(config: Config) -> str:
    settings = config.zeromq
    for address in (settings.inputs, settings.outputs):
        open_socket(zmq.PAIR, address, listen=True, keys=settings.keys).close()
    return f"can listen on {settings.inputs} and {settings.outputs}"


def console(config: Config) -> str:
    web = config.web
    for token in filter(None, (web.token, web.read_token)):
        token.read()
    if not can_listen(web.host, web.port):
        raise StreamerError(f"cannot listen on {web.host}, port {web.port}")
    return f"will be at {web.url()}"


def calibrations(config: Config) -> Iterator[Finding]:
    saved = state.load(config.state)
    seen = {m.source for m in saved if isinstance(m, View)}
    seen |= {m.camera for m in saved if isinstance(m, Calibration) and m.landmarks}
    seen |= {name for name, view in config.vision.views.items() if view.landmarks}
    for camera in config.cameras:
        subject = f"calibration of {camera.name}"
        if camera.name in seen:
            yield Finding("ok", subject, "the court's place in the picture is known")
        else:
            mend = "If that fails, drag its corners in the console."
            yield Finding("note", subject, "the court will be sought in the picture", mend)
    mounted = {
        m.head for m in saved if isinstance(m, HeadCalibration) and m.mount and not m.simulated
    }
    for head in config.heads:
        subject = f"calibration of {head.name}"
        if head.name in mounted or head.position:
            yield Finding("ok", subject, "the head's position is known")
        elif head.is_real:
            mend = "Run `streamer calibrate`, or aim it from the console."
            yield Finding("fail", subject, "its position is unknown, so it will not move", mend)
