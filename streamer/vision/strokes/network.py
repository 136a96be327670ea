"""The stroke model that is a small convolutional network."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from streamer.inference import open_session


class Network:
    def __init__(self, path: Path, providers: Sequence[str] = ()) -> None:
        self._session = open_session(path, providers)

    def start(self) -> np.ndarray:
        return np.zeros(self._session.get_inputs()[1].shape, np.float32)

    def step(self, shape: np.ndarray, history: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        odds, history = self._session.run(None, {"shape": shape, "history": history})
        return odds, history
