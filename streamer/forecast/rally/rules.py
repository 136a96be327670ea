"""The rules of tennis, as far as they can be read from the ball and the score."""

from streamer.court import (
    HALF_LENGTH,
    HALF_SINGLES_WIDTH,
    NET_HEIGHT,
    POST_HEIGHT,
    POST_Y,
    SERVICE_LINE,
    side_of,
)
from streamer.messages.tracking import Ball, Score

BALL_RADIUS = 0.033
SERVE_HEIGHT = 1.9


def distance_out(x: float, y: float, serve_y: float | None = None) -> float:
    """Metres by which a bounce missed the court, or a serve from `serve_y` its box."""
    if serve_y is None:
        return max(abs(x) - HALF_LENGTH, abs(y) - HALF_SINGLES_WIDTH) - BALL_RADIUS
    # From beside the centre mark, a measured position cannot tell which box is due.
    wrong_box = abs(y) if y * serve_y > 0 and abs(serve_y) > 0.5 else -1.0
    return max(abs(x) - SERVICE_LINE, abs(y) - HALF_SINGLES_WIDTH, wrong_box) - BALL_RADIUS


def looks_like_serve(hit: Ball, x: float, y: float, z: float | None) -> bool:
    """Struck overhead from the baseline, with nobody standing where a receiver would not."""
    if not HALF_LENGTH - 1.8 < abs(x) < HALF_LENGTH + 1.2 or abs(y) > HALF_SINGLES_WIDTH + 0.5:
        return False
    if z is not None and z < SERVE_HEIGHT:
        return False
    return all(
        abs(player.x) > SERVICE_LINE and (player.y * y < 0 or min(abs(y), abs(player.y)) < 0.7)
        for player in hit.players
        if player.side != side_of(x)
    )


def touches_net(y: float, z: float | None) -> bool:
    cord = NET_HEIGHT + (POST_HEIGHT - NET_HEIGHT) * (y / POST_Y) ** 2
    return z is not None and z < cord + BALL_RADIUS


def ends_changed(before: Score, after: Score) -> bool:
    """Whether the players changed ends between two scores at most a game apart."""
    games = [score.server_games + score.receiver_games for score in (before, after)]
    sets = [score.server_sets + score.receiver_sets for score in (before, after)]
    if games[1] == games[0] + 1 or (games[1] == 0 < games[0] and sets[1] >= sets[0]):
        return games[0] % 2 == 0
    if games[1] == games[0] and before.tiebreak and after.tiebreak:
        sixes = [(score.server_points + score.receiver_points) // 6 for score in (before, after)]
        return sixes[1] == sixes[0] + 1
    return False
