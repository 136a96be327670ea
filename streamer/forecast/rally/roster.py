"""Who is at which end, and what the score is."""

from collections.abc import Iterator

from msgspec.structs import replace

from streamer.forecast.rally.names import Names
from streamer.forecast.rally.rules import ends_changed
from streamer.forecast.rally.settings import RallySettings
from streamer.messages.tracking import Lineup, Score
from streamer.names import spelling

# A second stream or file may give the scores of a whole match ahead of its points.
MAX_SCORES = 2000


class Roster:
    def __init__(self, settings: RallySettings) -> None:
        self.lineup: Lineup | None = None
        self._names = Names(settings.aliases)
        self._follow_ends = settings.follow_ends
        self._score: Score | None = None
        self._scores: dict[str, Score] = {}
        self._played_since_lineup = False
        self._feed_changes_ends = False

    def take_lineup(self, lineup: Lineup) -> bool:
        """Returns whether other players have come on court."""
        near, far = self._names.resolve(lineup.near), self._names.resolve(lineup.far)
        renamed = (near, far) != (lineup.near, lineup.far)
        before = self.lineup
        self.lineup = replace(lineup, near=near, far=far, derived=lineup.derived or renamed)
        self._played_since_lineup = False
        if before and _players(before) - _players(self.lineup):
            self._feed_changes_ends = False
            return True
        if before and near != far and (before.far, before.near) == (near, far):
            self._feed_changes_ends = True
        return False

    def take_score(self, score: Score) -> Iterator[Lineup]:
        """The lineup after a change of ends that the feed leaves to us."""
        before, self._score = self._score, score
        if score.point:
            self._scores.pop(score.point, None)
            self._scores[score.point] = score
            if len(self._scores) > MAX_SCORES:
                del self._scores[next(iter(self._scores))]
        left_to_us = self._follow_ends and not self._feed_changes_ends and self._played_since_lineup
        same_match = before and before.match == score.match
        if self.lineup and before and left_to_us and same_match and ends_changed(before, score):
            near, far = self.lineup.far, self.lineup.near
            self.lineup = replace(self.lineup, time=score.time, near=near, far=far, derived=True)
            self._played_since_lineup = False
            yield self.lineup

    def note_point(self) -> None:
        self._played_since_lineup = True

    def lineup_of(self, match: str) -> Lineup | None:
        return self.lineup if self.lineup and self.lineup.match in ("", match) else None

    def score_of(self, match: str, point: str) -> Score | None:
        """The score sent for this point, or else the latest unless it names another."""
        score = self._scores.get(point) or self._score
        if score is None or (match and score.match not in ("", match)):
            return None
        return score if score.point == point or not (point and score.point) else None


def _players(lineup: Lineup) -> set[str]:
    return {spelling(player.name) for player in (lineup.near, lineup.far) if player}
