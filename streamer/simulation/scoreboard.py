"""Tennis scoring for two players, numbered 0 and 1, over any number of sets."""

from typing import Literal

from streamer.messages.tracking import Score


class Scoreboard:
    def __init__(self) -> None:
        self.points, self.games, self.sets = [0, 0], [0, 0], [0, 0]
        self.serve: Literal[1, 2] = 1
        # The player at the near end.
        self.near = 0
        self._games_played = 0

    @property
    def tiebreak(self) -> bool:
        return self.games == [6, 6]

    @property
    def server(self) -> int:
        turns = (sum(self.points) + 1) // 2 if self.tiebreak else 0
        return (self._games_played + turns) % 2

    @property
    def deuce_court(self) -> bool:
        return sum(self.points) % 2 == 0

    def score(self, time: float, match: str) -> Score:
        server, receiver = self.server, 1 - self.server
        counts = (sum(self.sets) + 1, sum(self.games) + 1, sum(self.points) + 1, self.serve)
        return Score(
            time=time,
            match=match,
            point="_".join(map(str, counts)),
            serve=self.serve,
            server_points=self.points[server],
            receiver_points=self.points[receiver],
            server_games=self.games[server],
            receiver_games=self.games[receiver],
            server_sets=self.sets[server],
            receiver_sets=self.sets[receiver],
            tiebreak=self.tiebreak,
        )

    def fault(self) -> None:
        if self.serve == 1:
            self.serve = 2
        else:
            self.award(1 - self.server)

    def award(self, winner: int) -> None:
        self.serve = 1
        self.points[winner] += 1
        if _leads(self.points, winner, 7 if self.tiebreak else 4):
            self._award_game(winner)
        elif self.tiebreak and sum(self.points) % 6 == 0:
            self.near = 1 - self.near

    def _award_game(self, winner: int) -> None:
        self.points = [0, 0]
        self.games[winner] += 1
        self._games_played += 1
        if sum(self.games) % 2:
            self.near = 1 - self.near
        if self.games[winner] == 7 or _leads(self.games, winner, 6):
            self.games = [0, 0]
            self.sets[winner] += 1


def _leads(counts: list[int], player: int, needed: int) -> bool:
    return counts[player] >= max(needed, counts[1 - player] + 2)
