"""Writes markers as each rig's software does. `points` is [frame, marker, xyz] in millimetres."""

import ezc3d
import numpy as np
from scipy.io import savemat


def _rows(points, mark, lead, gap=""):
    for frame, row in enumerate(points.reshape(len(points), -1)):
        yield mark.join([*lead(frame), *(gap if np.isnan(v) else f"{v:.3f}" for v in row)])


def _write(path, *lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def trc(folder, names, points, rate):
    return _write(
        folder / "take.trc",
        "PathFileType\t4\t(X/Y/Z)\ttake.trc",
        "DataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits",
        f"{rate}\t{rate}\t{len(points)}\t{len(names)}\tmm",
        "Frame#\tTime\t" + "\t\t\t".join(names),
        "\t\t" + "\t".join(f"{a}{n + 1}" for n in range(len(names)) for a in "XYZ"),
        "",
        *_rows(points, "\t", lambda n: [str(n + 1), f"{n / rate:.3f}"]),
    )


def qualisys_tsv(folder, names, points, rate, titles=True, times=True):
    columns = ["Frame", "Time"] * times + [f"{name} {a}" for name in names for a in "XYZ"]
    return _write(
        folder / "take.tsv",
        f"NO_OF_FRAMES\t{len(points)}",
        f"FREQUENCY\t{rate}",
        "TIME_STAMP\t2024-05-06, 10:00:00",
        "MARKER_NAMES\t" + "\t".join(names),
        *["\t".join(columns)] * titles,
        *_rows(points, "\t", lambda n: [str(n + 1), f"{n / rate:.5f}"] * times, "0.000"),
    )


def vicon_csv(folder, names, points, rate):
    return _write(
        folder / "take.csv",
        *("Devices", "1000", ",,Plate", "Frame,Sub Frame,Fx", ",,N", "1,0,3.5", ""),
        *("Trajectories", str(rate), ",," + ",,,".join(names)),
        "Frame,Sub Frame" + ",X,Y,Z" * len(names),
        "," + ",mm" * 3 * len(names),
        *_rows(points, ",", lambda n: [str(n + 1), "0"]),
        *("", "Segments", str(rate), "1,0,2.5"),
    )


def optitrack_csv(folder, names, points, rate):
    y_up = points[..., [0, 2, 1]] * [1, 1, -1]
    return _write(
        folder / "take.csv",
        f"Format Version,1.23,Export Frame Rate,{rate},Length Units,Millimeters",
        "",
        ",Type" + ",Rigid Body" * 3 + ",Marker" * 3 * len(names),
        ",Name" + ",Net" * 3 + "".join(f",{name}" * 3 for name in names),
        ",ID" + ",1" * 3 * (len(names) + 1),
        "," + ",Position" * 3 * (len(names) + 1),
        "Frame,Time (Seconds)" + ",X,Y,Z" * (len(names) + 1),
        *_rows(y_up, ",", lambda n: [str(n), f"{n / rate:.3f}", "1", "2", "3"]),
    )


def c3d(folder, names, points, rate):
    file = ezc3d.c3d()
    point = file["parameters"]["POINT"]
    point["RATE"]["value"], point["LABELS"]["value"] = [rate], names
    point["UNITS"]["value"] = ["mm"]
    file["data"]["points"] = np.concatenate([points.T, np.ones((1, *points.T.shape[1:]))])
    file.write(str(folder / "take.c3d"))
    return folder / "take.c3d"


def qualisys_mat(folder, names, points, rate):
    labelled = {"Labels": np.array(names, object), "Data": points.transpose(1, 2, 0)}
    savemat(folder / "take.mat", {"t": {"FrameRate": rate, "Trajectories": {"Labeled": labelled}}})
    return folder / "take.mat"


TEXT = [trc, qualisys_tsv, vicon_csv, optitrack_csv]
ALL = [*TEXT, c3d, qualisys_mat]
