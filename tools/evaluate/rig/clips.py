"""Rallies made ready for filming: the truth, what a fixed camera tracks, and what the feed says."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
from msgspec.structs import replace
from scipy.signal import lfilter

from streamer.court import SIDES, Side
from streamer.forecast.processor import Forecaster
from streamer.forecast.rally.processor import Rally
from streamer.forecast.rally.settings import RallySettings
from streamer.forecast.settings import ForecastSettings
from streamer.messages.base import Message
from streamer.messages.forecast import Forecast
from streamer.messages.tracking import Play, Player, RallyEnd
from streamer.messages.vision import Person, Track
from streamer.runtime.offline import drive
from streamer.sources.tracking.courtvision.dataset import Match
from tools.evaluate.rig.runners import STEP, Hit, run

# Seconds filmed before the serve and after the last contact.
LEAD_IN, LEAD_OUT = 1.5, 0.5
FRAME_RATE = 25
# Tracking noise in metres, along and across: a part new in each frame, and a part that lingers.
JITTER, WANDER, WANDER_SECONDS = (0.10, 0.04), (0.12, 0.05), 0.3
# Points played before the first that is filmed, so that the memories hold something.
WARM_UP = 30
# The shipped forecaster's recipe, trained without the last tournament.
FORECASTER = Path(__file__).parents[1] / "twins" / "held-out.onnx"
FORECAST = ForecastSettings(model=FORECASTER)


@dataclass
class Clip:
    hits: list[Hit]
    # By side, [step, xy].
    paths: dict[Side, np.ndarray]
    tracks: list[Track]
    feed: list[Message]
    # The feed again, from a forecaster that knows nobody and remembers nothing.
    forgetful_feed: list[Message]

    @property
    def end(self) -> float:
        return self.hits[-1].time + LEAD_OUT

    def place(self, side: Side, time: float) -> tuple[float, float]:
        x, y = self.paths[side][round(time / STEP)].tolist()
        return x, y


def clips_of(match: Match, count: int) -> list[Clip]:
    """Rallies with a reply that agree with their point record, each up to any false hit."""
    rallies = list(match.rallies())
    usable = (
        rally.point
        for rally in rallies[min(WARM_UP, len(rallies) // 2) :]
        if rally.agrees and len(rally.shots) > 1 and not rally.shots[1].false_hit
    )
    wanted = list(islice(usable, count))
    feeds: dict[str, list[Message]] = defaultdict(list)
    processors = Rally(RallySettings()), Forecaster(FORECAST)
    for message in drive(processors, match.messages()) if wanted else ():
        if isinstance(message, Play | Forecast | RallyEnd):
            if wanted[-1] in feeds and message.point != wanted[-1]:
                break
            feeds[message.point].append(message)
    stranger = Forecaster(replace(FORECAST, known_habits=False))
    random = Random(match.code)
    clips = (_clip(feeds[point], stranger, random) for point in wanted)
    return [clip for clip in clips if clip]


def _clip(feed: Sequence[Message], stranger: Forecaster, random: Random) -> Clip | None:
    feed = [message.shifted(LEAD_IN - feed[0].time) for message in feed]
    hits = []
    for play in feed:
        if isinstance(play, Play) and play.stage == "hit" and not play.revised:
            if play.misplaced:
                break
            left = bool(play.hitter and play.hitter.hand == "left")
            hits.append(Hit(play.time, play.side, (play.x, play.y, play.z or 1.0), left))
    if len(hits) < 2:
        return None
    paths = {side: run(hits, side, hits[-1].time + LEAD_OUT, random) for side in SIDES}
    return Clip(hits, paths, track(paths, random), feed, list(_forgetful(feed, stranger)))


def _forgetful(feed: Iterable[Message], stranger: Forecaster) -> Iterable[Message]:
    """Each point is the first of a new match, between nameless players."""
    for message in feed:
        if not isinstance(message, Forecast):
            yield message
        if isinstance(message, Play):
            hitter, receiver = (
                player and Player(name="", hand=player.hand)
                for player in (message.hitter, message.receiver)
            )
            play = replace(message, match=message.point, hitter=hitter, receiver=receiver)
            yield from (news for news in stranger.handle(play) if isinstance(news, Forecast))


def track(paths: dict[Side, np.ndarray], random: Random) -> list[Track]:
    """The paths as a fixed camera behind a baseline would report them."""
    steps = min(map(len, paths.values()))
    true = np.stack([paths[side][: steps : round(1 / FRAME_RATE / STEP)] for side in SIDES], axis=1)
    fresh, slow = np.random.default_rng(random.getrandbits(32)).normal(size=(2, *true.shape))
    kept = np.exp(-1 / FRAME_RATE / WANDER_SECONDS)
    seen = (
        true + fresh * JITTER + lfilter([np.sqrt(1 - kept**2)], [1, -kept], slow, axis=0) * WANDER
    )
    return [
        Track(
            time=frame / FRAME_RATE,
            frame=frame,
            players=[
                Person(side=side, x=x, y=y) for side, (x, y) in zip(SIDES, places, strict=True)
            ],
        )
        for frame, places in enumerate(seen.tolist())
    ]
