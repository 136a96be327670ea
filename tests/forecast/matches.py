"""Simulated matches as the Rally processor reports them, and ways to play them."""

from functools import cache

from msgspec.structs import replace

from streamer.config import Config
from streamer.forecast.processor import Forecaster
from streamer.forecast.rally.processor import Rally
from streamer.forecast.settings import ForecastSettings
from streamer.messages.forecast import Forecast
from streamer.messages.tracking import Lineup, Play
from streamer.runtime.offline import drive
from streamer.simulation import match
from streamer.storage.librarian import Librarian


@cache
def events(seed=0, seconds=300):
    feed = list(match.messages(seed, seconds, size=None, marker_rate=0))
    return only(Lineup, feed)[0], *drive([Rally(Config().rally)], feed)


def changed(messages, **fields):
    """Each field is a new value for every Play, or a function that makes it from the Play."""
    return [
        replace(m, **{key: new(m) if callable(new) else new for key, new in fields.items()})
        if isinstance(m, Play)
        else m
        for m in messages
    ]


def only(kind, messages):
    return [message for message in messages if isinstance(message, kind)]


def outputs(messages, store=None, **settings):
    return list(drive([Forecaster(ForecastSettings(**settings)), Librarian(store)], messages))


def forecasts(messages, store=None, **settings):
    return only(Forecast, outputs(messages, store, **settings))


def point_starts(messages):
    return [
        n
        for n, m in enumerate(messages)
        if isinstance(m, Play) and (m.strike, m.stage) == (1, "hit")
    ]
