"""C3D, through ezc3d."""

from pathlib import Path

from streamer.errors import StreamerError
from streamer.sources.mocap.take import Raw


def read_c3d(path: Path) -> Raw:
    import ezc3d

    try:
        c3d = ezc3d.c3d(str(path))
    except (OSError, RuntimeError, ValueError) as error:
        raise StreamerError(str(error)) from error
    point = c3d["parameters"]["POINT"]
    points = c3d["data"]["points"][:3].T
    return Raw(
        format="C3D",
        names=point["LABELS"]["value"][: points.shape[1]],
        points=points,
        rate=c3d["header"]["points"]["frame_rate"],
        unit=next(iter(point["UNITS"]["value"]), None),
    )
