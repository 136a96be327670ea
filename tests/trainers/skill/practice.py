"""Simulated table tennis on nine arm markers: beginners swing wide, and rise and fall."""

import numpy as np

from tests.sources.mocap import writers

NAMES = [f"M{n}" for n in range(1, 10)]
LEVELS = {"beginner": (0.55, 0.30), "middle": (0.42, 0.18), "elite": (0.30, 0.06)}
RATE = 120
PERIOD = 1.5


def arm(level, seed, strokes=6):
    """[frame, marker, xyz] in millimetres. Each seed stands elsewhere and faces another way."""
    random = np.random.default_rng(seed)
    times = np.arange(round(strokes * PERIOD * RATE)) / RATE
    stroke, phase = np.divmod(times, PERIOD)
    sizes = LEVELS[level] + random.normal(0, 0.01, 2) + random.normal(0, 0.015, (strokes, 2))
    # Slowly back, quickly through, slowly home.
    sweep = np.tanh((phase - PERIOD / 2) / 0.08) * np.sin(np.pi * phase / PERIOD) ** 2
    along, up = (sizes[stroke.astype(int)] * sweep[:, None]).T
    lever = np.linspace(0.05, 1, 9)
    x, y, z = np.outer(along, lever), -0.5 * lever, 1.4 - 0.5 * lever + np.outer(up, lever)
    cos, sin = np.cos(angle := random.uniform(0, 6.28)), np.sin(angle)
    points = np.stack([x * cos - y * sin, x * sin + y * cos, z], axis=-1)
    points[..., :2] += random.uniform(-3, 3, 2)
    return 1000 * points + random.normal(0, 0.5, points.shape)


def take(path, level, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    return writers.trc(path.parent, NAMES, arm(level, seed), RATE).rename(path)


def club(folder, plays_like=lambda level, number: level):
    """Three players at each level, with their table."""
    rows = ["file,player,level"]
    for seed, (level, number) in enumerate((level, n) for level in LEVELS for n in range(3)):
        take(folder / f"p{seed}_a.trc", plays_like(level, number), seed)
        rows.append(f"p{seed}_a.trc,Player {seed},{level}")
    (folder / "levels.csv").write_text("\n".join(rows))
    return folder
