"""Plug-in Gait markers on a simulated body."""

import numpy as np

from streamer.simulation.body import INDEX, unit

# A marker lies a share of the way between two joints, then moves in metres along its part's
# forward and left axes.
_Place = tuple[str, str, float, str, float, float]
_LEFT: dict[str, _Place] = {
    "FHD": ("neck", "head", 1.2, "chest", 0.08, 0.06),
    "BHD": ("neck", "head", 1.2, "chest", -0.08, 0.06),
    "SHO": ("*shoulder", "*elbow", -0.08, "chest", 0.0, 0.0),
    "UPA": ("*shoulder", "*elbow", 0.55, "chest", 0.0, 0.04),
    "ELB": ("*shoulder", "*elbow", 1.0, "chest", 0.0, 0.03),
    "FRM": ("*elbow", "*wrist", 0.55, "chest", 0.0, 0.03),
    "WRA": ("*elbow", "*wrist", 1.0, "chest", 0.0, -0.035),
    "WRB": ("*elbow", "*wrist", 1.0, "chest", 0.0, 0.035),
    "FIN": ("*wrist", "*hand", 1.0, "chest", 0.0, 0.0),
    "ASI": ("pelvis", "neck", 0.12, "hips", 0.09, 0.12),
    "PSI": ("pelvis", "neck", 0.15, "hips", -0.09, 0.05),
    "THI": ("*hip", "*knee", 0.6, "hips", 0.0, 0.07),
    "KNE": ("*hip", "*knee", 1.0, "hips", 0.0, 0.05),
    "TIB": ("*knee", "*ankle", 0.55, "hips", 0.0, 0.05),
    "ANK": ("*knee", "*ankle", 1.0, "hips", 0.0, 0.04),
    "HEE": ("*ankle", "*toe", -0.3, "hips", 0.0, 0.0),
    "TOE": ("*ankle", "*toe", 0.9, "hips", 0.0, 0.0),
}
_MARKERS: dict[str, _Place] = {
    "C7": ("pelvis", "neck", 1.03, "chest", -0.07, 0.0),
    "T10": ("pelvis", "neck", 0.58, "chest", -0.11, 0.0),
    "CLAV": ("pelvis", "neck", 0.94, "chest", 0.06, 0.0),
    "STRN": ("pelvis", "neck", 0.62, "chest", 0.11, 0.0),
    "RBAK": ("pelvis", "neck", 0.8, "chest", -0.11, -0.09),
    "RacketHandle": ("right_hand", "racket", 0.1, "chest", 0.0, 0.0),
    "RacketTop": ("right_hand", "racket", 1.35, "chest", 0.0, 0.0),
} | {
    side[0].upper() + name: (a.replace("*", side), b.replace("*", side), share, part, x, sign * y)
    for side, sign in (("left_", 1), ("right_", -1))
    for name, (a, b, share, part, x, y) in _LEFT.items()
}


class Suit:
    """The 39 markers and two on a right-hander's racket, then extra ones up to `count`."""

    def __init__(self, count: int | None = None) -> None:
        places, standard = dict(_MARKERS), list(_MARKERS.values())
        for extra in range((count or 0) - len(standard)):
            a, b, share, part, x, y = standard[extra % len(standard)]
            places[f"EXTRA{extra + 1}"] = (a, b, share - 0.1, part, x + 0.03, y)
        self.names = tuple(places)
        # Every marker is a weighted sum of the joints and of the four axes that follow them.
        self._weights = np.zeros((len(places), len(INDEX) + 4))
        for row, (a, b, share, part, x, y) in zip(self._weights, places.values(), strict=True):
            axes = len(INDEX) + 2 * (part == "hips")
            row[[INDEX[a], INDEX[b], axes, axes + 1]] = 1 - share, share, x, y

    def positions(self, joints: np.ndarray) -> np.ndarray:
        """[time, joint, xyz] -> float32 [time, marker, xyz]."""
        spine = joints[:, INDEX["neck"]] - joints[:, INDEX["pelvis"]]
        axes = []
        for pair in ("shoulder", "hip"):
            left = unit(joints[:, INDEX[f"left_{pair}"]] - joints[:, INDEX[f"right_{pair}"]])
            axes += [unit(np.cross(left, spine)), left]
        basis = np.concatenate([joints, np.stack(axes, axis=1)], axis=1)
        return (self._weights @ basis).astype(np.float32)
