"""Matches as one table of shots, made by the same code that makes them live."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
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
from streamer.names import spelling
from streamer.runtime.offline import drive
from streamer.sources.tracking.courtvision import dataset
from streamer.storage.recording.reader import without_later_parts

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

    def spelt_alike(self, known: Iterable[str]) -> "Shots":
        """With one spelling of each name, as the runtime has: a known one, or else the first."""
        columns, first = (self.player.tolist(), self.opponent.tolist()), dict[str, str]()
        names = dict.fromkeys((*known, *columns[0], *columns[1]))
        usual = {name: first.setdefault(spelling(name), name) for name in names}
        player, opponent = (np.array([usual[name] for name in column]) for column in columns)
        return replace(self, player=player, opponent=opponent)

    def fingerprint(self) -> str:
        return hashlib.sha256(self.rows.tobytes()).hexdigest()[:16]


def points_of(events: Iterable[Message]) -> list[Point]:
    """From the Rally processor's outputs."""
    points: list[Point] = []
    latest: dict[tuple[str, str], Point] = {}
    for event in events:
        if isinstance(event, Play):
            key = event.match, event.point
            if key not in latest or latest[key].is_served_again(event):
                latest[key] = Point(*key)
                points.append(latest[key])
            latest[key].add(event)
        elif isinstance(event, RallyEnd) and (point := latest.get((event.match, event.point))):
            point.end(event)
    return points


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


def read_match(match: dataset.Match, config: Config | None = None) -> tuple[Shots, list[Message]]:
    """A CourtVision match's shots, and the Rally processor's outputs that they came from."""
    events = list(drive([Rally((config or Config()).rally)], match.messages()))
    trusted = {rally.point for rally in match.rallies() if rally.agrees}
    return tabulate(points_of(events), match.tournament, trusted), events


def load(path: Path, config: Config) -> Shots:
    """The CourtVision data set; or a recording or feed file, or a folder of them in name order."""
    if not path.exists():
        raise StreamerError(f"{path} does not exist")
    console = Console(stderr=True)
    if any(next(path.glob(f"{home}*_ball_trajectory.csv"), None) for home in ("", "*/", "*/*/")):
        matches = track(dataset.matches(path), "Reading", console=console)
        tables = [read_match(match, config)[0] for match in matches]
    else:
        found = _feeds_in(path, config, console) if path.is_dir() else [path]
        tables = [
            tabulate(points_of(drive([Rally(config.rally)], files.read(file, config))), OWN, None)
            for file in track(found, "Reading", console=console)
        ]
    if not any(table.answered.any() for table in tables):
        raise StreamerError(f"{path} holds no rallies to learn from")
    return join(tables)


def _feeds_in(folder: Path, config: Config, console: Console) -> list[Path]:
    found = []
    for path in sorted(folder.glob("[!.]*.*")):
        try:
            if files.find_reader(path, config).kind in ("recording", "tracking"):
                found.append(path)
        except StreamerError as error:
            console.print(f"Left out: {error}", markup=False, highlight=False, soft_wrap=True)
    return without_later_parts(found)
