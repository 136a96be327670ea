"""Marker tables as rigs export them: TRC, Qualisys TSV, Vicon CSV and OptiTrack CSV."""

from pathlib import Path

from streamer.errors import StreamerError
from streamer.sources.mocap.sheet import Sheet, number
from streamer.sources.mocap.take import Raw

# A line that holds only a title starts the next section of a Vicon file.
VICON_SECTION = r'[\s"]*[A-Za-z][A-Za-z ]*[\s",;|]*'
QUALISYS_LAST_ROWS = ("MARKER_NAMES", "TRAJECTORY_TYPES")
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
    titles = sheet.header[-1]
    if titles[0].upper() not in QUALISYS_LAST_ROWS:
        starts = _starts([title.rpartition(" ")[2] for title in titles])
        names = [titles[start][:-2] for start in starts]
        width, numbered = len(titles), titles[0].lower() == "frame"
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
    names = dict(enumerate(sheet.header[min(2, at)]))
    units = dict(enumerate(sheet.header[at + 1])) if at + 1 < len(sheet.header) else {}
    # Velocities and accelerations are titled X' and X''.
    starts = _starts(axes)
    if at < 3 or not all(map(names.get, starts)):
        raise StreamerError("its third row does not name a marker above each X column")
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
    # Older exports have no titles for these rows.
    at = sheet.header.index(sheet.row("Type", *OPTITRACK_TYPES, "Rigid Body"))
    kinds, labels = sheet.header[at], sheet.header[min(at + 1, len(sheet.header) - 1)]
    columns = list(zip(kinds, labels, sheet.row("Position", "Rotation"), strict=False))
    found: dict[str, dict[int, str]] = {kind: {} for kind in OPTITRACK_TYPES}
    for column in _starts(axes):
        if column >= len(columns):
            raise StreamerError("its header rows differ in length")
        kind, name, quantity = columns[column]
        if kind.lower() in found and quantity.lower() == "position":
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


def _starts(axes: list[str]) -> list[int]:
    """The columns that start a run of X, Y and Z."""
    axes = [axis.upper() for axis in axes]
    starts = [column for column in range(len(axes)) if axes[column : column + 3] == ["X", "Y", "Z"]]
    if 3 * len(starts) != sum(axis in ("X", "Y", "Z") for axis in axes):
        raise StreamerError("its columns are not X, Y and Z in turn for each marker")
    return starts


def _facts(keys: list[str], values: list[str]) -> dict[str, str]:
    return {key.lower(): value for key, value in zip(keys, values, strict=False)}
