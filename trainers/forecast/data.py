"""Matches as one table of shots, made by the same code that makes them live."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from rich.progress import track

from streamer import files
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.forecast import shots as col
from streamer.forecast.features import to_player_frame
from streamer.forecast.point import Point
from streamer.forecast.rally.processor import Rally
from streamer.forecast.shots import Floats, Shot
from streamer.messages.base import Message
from streamer.messages.tracking import Play, RallyEnd
from streamer.runtime.offline import drive
from streamer.sources.tracking.courtvision import dataset

OWN = "own recordings"


@dataclass
class Shots:
    """A row per incoming shot, whether or not it was answered, in time order."""

    # In the replying player's frame.
    rows: Floats
    match: NDArray[np.str_]
    point: NDArray[np.str_]
    tournament: NDArray[np.str_]
    # '' for a player with no name.
    player: NDArray[np.str_]
    opponent: NDArray[np.str_]
    # The rally agrees with its point record, or there is no record to doubt it by.
    trusted: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray) -> "Shots":
        return Shots(**{name: column[chosen] for name, column in vars(self).items()})

    @property
    def answered(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.rows[:, col.REPLY])

    def tournaments(self) -> list[str]:
        return list(dict.fromkeys(self.tournament.tolist()))

    def busiest(self, count: int) -> list[str]:
        """The players with most replies."""
        names, replies = np.unique(
            self.player[self.answered & (self.player != "")], return_counts=True
        )
        return names[np.argsort(-replies, kind="stable")[:count]].tolist()

    def fingerprint(self) -> str:
        return hashlib.sha256(self.rows.tobytes()).hexdigest()[:16]


def points_of(events: Iterable[Message]) -> Iterator[Point]:
    """From the Rally processor's outputs."""
    plays = (event for event in events if isinstance(event, Play | RallyEnd))
    for key, group in groupby(plays, lambda event: (event.match, event.point)):
        point = Point(*key)
        for event in group:
            if isinstance(event, Play):
                point.add(event)
            else:
                point.end(event)
        yield point


def tabulate(points: Iterable[Point], tournament: str, trusted: Collection[str] | None) -> Shots:
    shots: list[Shot] = [s for p in points for _, s in sorted(p.shots.items()) if s.strike > 1]
    rows = np.array([shot.row for shot in shots], np.float32).reshape(-1, col.WIDTH)
    return Shots(
        rows=to_player_frame(rows),
        match=np.array([shot.match for shot in shots], str),
        point=np.array([shot.point for shot in shots], str),
        tournament=np.full(len(shots), tournament),
        player=np.array([shot.player for shot in shots], str),
        opponent=np.array([shot.opponent for shot in shots], str),
        trusted=np.array([trusted is None or shot.point in trusted for shot in shots], bool),
    )


def join(tables: Sequence[Shots]) -> Shots:
    return Shots(
        **{name: np.concatenate([vars(t)[name] for t in tables]) for name in vars(tables[0])}
    )


def read_match(match: dataset.Match) -> tuple[Shots, list[Message]]:
    """A CourtVision match's shots, and the Rally processor's outputs that they came from."""
    events = list(drive([Rally(Config().rally)], match.messages()))
    trusted = {rally.point for rally in match.rallies() if rally.agrees}
    return tabulate(points_of(events), match.tournament, trusted), events


def load(path: Path, config: Config) -> Shots:
    """The CourtVision data set; or a recording or feed file, or a folder of them in name order."""
    if not path.exists():
        raise StreamerError(f"{path} does not exist")
    console = Console(stderr=True)
    if any(next(path.glob(f"{home}*_ball_trajectory.csv"), None) for home in ("", "*/", "*/*/")):
        matches = track(dataset.matches(path), "Reading", console=console)
        tables = [read_match(match)[0] for match in matches]
    else:
        found = sorted(path.glob("[!.]*.*")) if path.is_dir() else [path]
        tables = [
            tabulate(points_of(drive([Rally(config.rally)], files.read(file, config))), OWN, None)
            for file in track(found, "Reading", console=console)
        ]
    if not any(table.answered.any() for table in tables):
        raise StreamerError(f"{path} holds no rallies to learn from")
    return join(tables)
