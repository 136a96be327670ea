import numpy as np
import pytest

from streamer.messages.motion import Markers
from streamer.simulation import match
from streamer.sources.mocap import files
from streamer.sources.mocap.take import Take

SECONDS = 12


@pytest.fixture(scope="session")
def rally():
    """A simulated right-hander's Plug-in Gait markers: a serve, then a rally."""
    frames = [m for m in match.messages(seconds=SECONDS, size=None) if isinstance(m, Markers)]
    frames = [frame for frame in frames if frame.subject == frames[0].subject]
    return Take(
        format="simulated",
        names=frames[0].names,
        times=np.array([frame.time for frame in frames]),
        points=np.stack([np.frombuffer(f.parts[0], np.float32).reshape(-1, 3) for f in frames]),
        rate=100.0,
        scale=1.0,
        up="z",
    )


@pytest.fixture(scope="session")
def shots():
    """The true (time, kind) of that player's strokes."""
    point = next(match.points())
    return [(s.time, s.kind) for s in point.shots if s.hitter == 0 and s.time < SECONDS - 0.3]


@pytest.fixture(scope="session")
def real_serves(data):
    path = data / "marker-files/kineticstoolkit/kinematics_tennis_serve.c3d"
    return files.load(path).subjects()["Derrick"]
