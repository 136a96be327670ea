"""MATLAB files: QTM's export, or one bare array as in the Bath serve data. Runs in `isolated`."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from streamer.errors import StreamerError
from streamer.sources.mocap.take import Raw

BATH_RATE = 180.0


def read(path: Path) -> Raw:
    try:
        variables = list(loadmat(path).values())
    except NotImplementedError as error:
        raise StreamerError("it is a version 7.3 MAT file: save it with the -v7 option") from error
    arrays = [value for value in variables if isinstance(value, np.ndarray)]
    for array in arrays:
        if "Trajectories" in (array.dtype.names or ()):
            return _qualisys(array.flat[0])
    bare = [a for a in arrays if a.ndim == 3 and a.shape[1] in (3, 4) and a.dtype.kind in "fi"]
    if len(bare) != 1:
        raise StreamerError("it holds neither a QTM export nor one [marker, xyz, frame] array")
    return Raw(format="MAT array", names=None, points=_frames(bare[0]), rate=BATH_RATE, unit=None)


def _qualisys(export: Any) -> Raw:
    labelled = export["Trajectories"].flat[0]["Labeled"].flat[0]
    if "Data" not in labelled.dtype.names or not labelled["Data"].size:
        raise StreamerError("it holds no labelled markers")
    return Raw(
        format="Qualisys MAT",
        names=["".join(label.flat) for label in labelled["Labels"].flat],
        points=_frames(np.atleast_3d(labelled["Data"])),
        rate=float(export["FrameRate"].item()),
        unit="mm",
    )


def _frames(data: np.ndarray) -> np.ndarray:
    """A fourth coordinate is the residual."""
    return data[:, :3].transpose(2, 0, 1)
