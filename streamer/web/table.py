"""One flat row of text for title fields, for graphics systems that poll."""

from aiohttp import web

from streamer.court import SIDES
from streamer.messages.forecast import Forecast, Tendencies
from streamer.messages.graphics import Graphics
from streamer.messages.motion import Serve, Stroke
from streamer.messages.skill import Skill
from streamer.messages.steering import BestShot
from streamer.messages.tracking import Lineup, RallyEnd
from streamer.web.access import Level
from streamer.web.board import Board
from streamer.web.routing import Desk, Route, json_response

# Seconds for which a value stays in the table.
FORECAST_LIFE, CALL_OUT_LIFE = 3.0, 6.0
MPH = 2.23694


def _text(value: float | None, scale: float = 1.0, digits: int = 0) -> str:
    return "" if value is None else f"{value * scale:.{digits}f}"


def row(board: Board) -> dict[str, str]:
    """Always the same columns. A value that is unknown or stale is empty."""
    graphics, best = board.newest(Graphics), board.newest(BestShot)
    stroke, skill = board.newest(Stroke, CALL_OUT_LIFE), board.newest(Skill, CALL_OUT_LIFE)
    return {
        "on_air": "0" if graphics and "all" in graphics.hidden else "1",
        **_players(board),
        **_forecast(board),
        "stroke_player": stroke.player if stroke else "",
        "stroke_kind": stroke.kind.replace("_", " ") if stroke else "",
        **_serve(board.newest(Serve, CALL_OUT_LIFE)),
        "skill_player": skill.player if skill else "",
        "skill_level": (skill.level if skill else None) or "",
        "best_shot": best.head if best else "",
    }


def _players(board: Board) -> dict[str, str]:
    columns = {}
    for side in SIDES:
        player = getattr(board.newest(Lineup), side, None)
        habits = board.all(Tendencies).get(player.name if player else side)
        columns[f"{side}_name"] = player.name if player else ""
        columns[f"{side}_shots"] = _text(habits.shots if habits else None)
        for habit in ("cross_court", "deep", "winners", "errors"):
            columns[f"{side}_{habit}"] = _text(getattr(habits, habit, None), 100)
    return columns


def _forecast(board: Board) -> dict[str, str]:
    forecast, end = board.newest(Forecast, FORECAST_LIFE), board.newest(RallyEnd)
    if forecast and end and (end.match, end.point) == (forecast.match, forecast.point):
        forecast = forecast if forecast.time > end.time else None
    odds = forecast.outcome if forecast else None
    return {
        "forecast_player": forecast.player if forecast else "",
        "forecast_strike": _text(forecast.strike if forecast else None),
        "odds_winner": _text(odds.winner if odds else None, 100),
        "odds_error": _text(odds.error if odds else None, 100),
        "odds_return": _text(odds.returned if odds else None, 100),
    }


def _serve(serve: Serve | None) -> dict[str, str]:
    speed = serve.speed if serve else None
    return {
        "serve_player": serve.player if serve else "",
        "serve_speed_of": serve.speed_of if serve else "",
        "serve_kmh": _text(speed, 3.6),
        "serve_mph": _text(speed, MPH),
        "serve_height": _text(serve.contact_height if serve else None, digits=2),
    }


async def table(desk: Desk, _: web.Request) -> web.Response:
    return json_response([{"court": desk.config.court, **row(desk.board)}])


ROUTES = [Route("GET", "/api/table.json", Level.READ, table)]
