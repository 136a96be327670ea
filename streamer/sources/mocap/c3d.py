"""C3D, through ezc3d. Runs in the helper process of `isolated`."""

import struct
from pathlib import Path

import ezc3d

from streamer.errors import StreamerError
from streamer.sources.mocap.take import Raw, check_size

BLOCK = 512
# Parameter block, key, markers, analogue samples, first frame, last frame.
HEADER = struct.Struct("<BBHHHH")
KEY = 0x50
BIG_ENDIAN = b"\x56"
# The header's frame numbers stop here, however long the take.
LAST_FRAME = 0xFFFF


def read(path: Path) -> Raw:
    promised = _promised_frames(path)
    c3d = ezc3d.c3d(str(path))
    point = c3d["parameters"]["POINT"]
    points = c3d["data"]["points"][:3].T
    if len(points) < promised:
        raise StreamerError(f"it is cut short: {len(points)} of its {promised} frames are there")
    check_size(*points.shape[:2])
    # A parameter holds 255 labels; the rest follow in LABELS2 and so on.
    names = [n for key in sorted(point) if key.startswith("LABELS") for n in point[key]["value"]]
    names += [f"*{n}" for n in range(len(names), points.shape[1])]
    return Raw(
        format="C3D",
        names=[_printable(name) for name in names[: points.shape[1]]],
        points=points,
        rate=round(c3d["header"]["points"]["frame_rate"], 4),
        unit=next(map(_printable, point["UNITS"]["value"]), None),
    )


def _promised_frames(path: Path) -> int:
    with path.open("rb") as file:
        head = file.read(BLOCK)
        if len(head) < BLOCK or head[1] != KEY or not head[0]:
            raise StreamerError("it is not a C3D file, or is cut short")
        block, _, _, _, first, last = HEADER.unpack_from(head)
        file.seek((block - 1) * BLOCK + 3)
        if file.read(1) == BIG_ENDIAN:
            raise StreamerError(
                "its byte order is big-endian (MIPS, SGI), which is not supported: "
                "save it again in the Intel (PC) byte order"
            )
    return 0 if last == LAST_FRAME else last - max(first, 1) + 1


def _printable(label: str) -> str:
    return str(label).encode(errors="replace").decode()
