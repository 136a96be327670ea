"""Marker tables as rigs export them: TRC, Qualisys TSV, Vicon CSV and OptiTrack CSV."""

from pathlib import Path

from streamer.errors import StreamerError
from streamer.sources.mocap.sheet import Sheet, number
from streamer.sources.mocap.take import Raw

# A line that holds only a title starts the next section of a Vicon file.
VICON_SECTION = r'[\s"]*[A-Za-z][A-Za-z ]*[\s",;|]*'
# Measured markers if there are any, else those that Motive solved.
OPTITRACK_TYPES = ("marker", "bone marker", "rigid body marker", "bone")


def read_trc(path: Path) -> Raw:
    sheet = Sheet(path, "DataRate", numeric_rows=2)
    facts = _facts(sheet.header[0], sheet.header[1])
    # NumMarkers leaves out virtual markers, and some writers put no empty cells between names.
    names = [name for name in sheet.row("Frame#", "Frame")[2:] if name]
    width = 2 + 3 * len(names)
    points, numbers = sheet.markers(width, range(2, width, 3))
    return Raw(
        format="TRC",
        names=names,
        points=points,
        rate=number(facts.get("datarate", ""), "DataRate"),
        unit=facts.get("units"),
        frame_numbers=numbers,
    )


def read_qualisys(path: Path) -> Raw:
    sheet = Sheet(path, "NO_OF_")
    names = [name for name in sheet.row("MARKER_NAMES")[1:] if name]
    titles = [title.lower() for title in sheet.header[-1]]
    starts = [column for column, title in enumerate(titles) if title.endswith(" x")]
    if len(starts) == len(names):
        width, numbered = len(titles), titles[0] == "frame"
    else:
        # Column titles are optional, and so are the two columns of frame and time.
        width = len(sheet.cells(sheet.lines[0].rstrip()))
        numbered = width % 3 == 2
        starts = [2 * numbered + 3 * marker for marker in range(len(names))]
        width = 2 * numbered + 3 * len(names)
    points, numbers = sheet.markers(width, starts, 0 if numbered else None)
    return Raw(
        format="Qualisys TSV",
        names=names,
        points=points,
        rate=number([*sheet.row("FREQUENCY"), ""][1], "FREQUENCY"),
        unit="mm",
        frame_numbers=numbers,
    )


def read_vicon(path: Path) -> Raw:
    sheet = Sheet(path, "Trajectories", VICON_SECTION, numeric_rows=2)
    axes = sheet.row("Frame", "Field #")
    at = sheet.header.index(axes)
    names = dict(enumerate(sheet.header[at - 1]))
    units = dict(enumerate(sheet.header[at + 1])) if at + 1 < len(sheet.header) else {}
    # Velocities and accelerations are titled X' and X''.
    starts = [column for column, axis in enumerate(axes) if axis.upper() == "X"]
    points, numbers = sheet.markers(len(axes), starts)
    return Raw(
        format="Vicon CSV",
        names=[names.get(start, "") for start in starts],
        points=points,
        rate=number(sheet.header[1][0], "the rate"),
        unit=units.get(starts[0]),
        frame_numbers=numbers,
    )


def read_optitrack(path: Path) -> Raw:
    sheet = Sheet(path, "Format Version")
    facts = _facts(sheet.header[0][::2], sheet.header[0][1::2])
    axes = sheet.row("Frame")
    quantities = sheet.header[sheet.header.index(axes) - 1]
    # The first version of the format has no titles for its rows of types and names.
    if len(sheet.header) < 5:
        raise StreamerError("its header lacks the markers' types and names")
    columns = list(zip(sheet.header[1], sheet.header[2], quantities, axes, strict=False))
    found: dict[str, dict[int, str]] = {kind: {} for kind in OPTITRACK_TYPES}
    for column, (kind, name, quantity, axis) in enumerate(columns):
        if kind.lower() in found and (quantity.lower(), axis.lower()) == ("position", "x"):
            found[kind.lower()][column] = name
    if facts.get("coordinate space", "").lower() == "local":
        del found["bone"]
    names = next(filter(None, found.values()), {})
    points, numbers = sheet.markers(len(axes), list(names))
    rate = facts.get("export frame rate") or facts.get("capture frame rate", "")
    return Raw(
        format="OptiTrack CSV",
        names=list(names.values()),
        points=points,
        rate=number(rate, "Export Frame Rate"),
        unit=facts.get("length units", "m"),
        up="y",
        frame_numbers=numbers,
    )


def _facts(keys: list[str], values: list[str]) -> dict[str, str]:
    return {key.lower(): value for key, value in zip(keys, values, strict=False)}
