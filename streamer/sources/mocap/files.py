"""Motion capture files of any known format, as arrays or as messages."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from streamer.errors import StreamerError
from streamer.messages.motion import Markers
from streamer.sources.mocap.bvh import read_bvh
from streamer.sources.mocap.exports import read_optitrack, read_qualisys, read_trc, read_vicon
from streamer.sources.mocap.isolated import read_isolated
from streamer.sources.mocap.kinect import read_kinect
from streamer.sources.mocap.settings import MocapSettings
from streamer.sources.mocap.take import METRES, Raw, Take, settle

Reader = Callable[[Path], Raw]

MAX_BYTES = 2**31
BY_SUFFIX: dict[str, Reader] = {
    ".bvh": read_bvh,
    ".c3d": partial(read_isolated, "c3d"),
    ".mat": partial(read_isolated, "mat"),
    ".trc": read_trc,
}
# Other tables share these suffixes, so a line near the top tells the format.
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
VICON_SECTIONS = rb"(Trajectories|Devices|Events|Joints|Model Outputs|Segments)"
BY_HEADER: dict[bytes, Reader] = {
    rb"FRAME:[ \t]*\d+[ \t]*$": read_kinect,
    rb"PathFileType\b": read_trc,
    rb"NO_OF_(FRAMES|MARKERS)\b": read_qualisys,
    rb"Format Version\b.*Frame Rate": read_optitrack,
    VICON_SECTIONS + rb"\W+\d[\d.]*(\W+Hz)?\W*$": read_vicon,
}
DEFAULTS = MocapSettings()


def accepts(path: Path) -> bool:
    return _reader(path) is not None


def load(path: Path, settings: MocapSettings = DEFAULTS) -> Take:
    """Every marker of the file, under its name there. `Take.subjects` tells the people apart."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise StreamerError(f"it is larger than {MAX_BYTES >> 30} GiB: export it in parts")
        reader = _reader(path)
        if reader is None:
            raise StreamerError("it is in no known motion capture format")
        return settle(reader(path), settings)
    except OSError as error:
        raise StreamerError(f"cannot read {path}: {error.strerror or error}") from error
    except StreamerError as error:
        raise StreamerError(f"cannot read {path}: {error}") from error


def read(path: Path, settings: MocapSettings = DEFAULTS) -> Iterator[Markers]:
    """A message for each subject and frame, timed from the start of the file."""
    take = load(path, settings)
    source = path.name[-200:]
    subjects = [
        (subject, own.names, own.points.reshape(-1).data.cast("B"), own.points[0].nbytes)
        for subject, own in take.subjects(settings.subjects).items()
    ]
    for frame, time in enumerate(take.times.tolist()):
        for subject, names, data, size in subjects:
            part = data[frame * size : (frame + 1) * size]
            yield Markers(time=time, source=source, names=names, subject=subject, parts=(part,))


def describe(path: Path, settings: MocapSettings = DEFAULTS) -> dict[str, Any]:
    take = load(path, settings)
    units = {scale: name for name, scale in METRES.items()}
    return {
        "format": take.format,
        "markers": list(take.names),
        "frames": len(take.times),
        "rate": take.rate,
        "duration": round(float(take.times[-1]) + 1 / take.rate, 6),
        "unit": units.get(take.scale, f"{take.scale:.4g} m"),
        "up": take.up,
        "missing_share": round(float(np.isnan(take.points[..., 0]).mean()), 4),
        "subjects": {name: list(own.names) for name, own in take.subjects().items()},
    }


def player_of(path: Path) -> str:
    """Whose take it is, going by a name like PLAYER_anything."""
    player, group = path.stem.partition("_")[0] or path.stem, path.absolute().parent.parent.name
    # THETIS numbers its amateurs and its experts apart.
    return f"{group}/{player}" if group.startswith("ONI_") else player


def _reader(path: Path) -> Reader | None:
    suffix = path.suffix.lower()
    if suffix not in TEXT_SUFFIXES or not path.is_file():
        return None if path.is_dir() else BY_SUFFIX.get(suffix)
    with path.open("rb") as file:
        head = file.read(16_384).replace(b"\r", b"\n")
    for pattern, reader in BY_HEADER.items():
        if re.search(rb"^[^\w\n]*" + pattern, head, re.IGNORECASE | re.MULTILINE):
            return reader
    return None
