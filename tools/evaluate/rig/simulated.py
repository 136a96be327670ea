"""Clips of the simulated match, whose players move by other rules, and a film of one of them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from random import Random

import av
import cv2
import numpy as np
from msgspec.structs import replace

from streamer.court import side_of
from streamer.errors import StreamerError
from streamer.forecast.processor import Forecaster
from streamer.forecast.rally.processor import Rally
from streamer.forecast.rally.settings import RallySettings
from streamer.forecast.settings import ForecastSettings
from streamer.messages.base import Message
from streamer.messages.forecast import Flight, Forecast
from streamer.messages.tracking import Ball, Play, RallyEnd
from streamer.runtime.offline import drive
from streamer.simulation import match
from streamer.simulation.point import Point
from streamer.simulation.scene import Scene
from tools.evaluate.rig.clips import LEAD_IN, LEAD_OUT, Clip, track
from tools.evaluate.rig.runners import STEP, Hit
from tools.evaluate.rig.scores import view
from tools.evaluate.rig.stage import Crew, Setup, film

SIZE, RATE = (416, 234), 20
# The film shows this many contacts, and freezes on each for some seconds.
CONTACTS, FREEZE = 3, 0.6
# The codec, its options and the container's.
CODECS = {".webp": ("libwebp_anim", {"quality": "55"}, {"loop": "0"}), ".mp4": ("libx264", {}, {})}


def _rallies() -> Iterator[Point]:
    return (point for point in match.points() if len(point.shots) > 1)


@cache
def simulated_clips(count: int) -> list[Clip]:
    points = list(islice(_rallies(), count))
    # The feed's own player positions are withheld, so that both crews have the same tracks.
    inputs = (
        replace(message, players=[]) if isinstance(message, Ball) else message
        for message in match.messages(seconds=points[-1].end, size=None, marker_rate=0)
    )
    feeds: dict[str, list[Message]] = defaultdict(list)
    for message in drive((Rally(RallySettings()), Forecaster(ForecastSettings())), inputs):
        if isinstance(message, Play | Forecast | Flight | RallyEnd):
            feeds[message.point].append(message)
    random, clips = Random(0), []
    for point in points:
        start = point.shots[0].time - LEAD_IN
        hits = [Hit(shot.time - start, shot.side, shot.contact) for shot in point.shots]
        times = start + np.arange(0, hits[-1].time + LEAD_OUT + 2 * STEP, STEP)
        places = (athlete.places(times)[:, :2] for athlete in point.athletes)
        paths = {side_of(path[0, 0]): path for path in places}
        feed = [message.shifted(-start) for message in feeds[point.score.point]]
        clips.append(Clip(hits, paths, track(paths, random), feed, feed))
    return clips


def render(path: Path, crews: Mapping[str, Callable[..., Crew]]) -> None:
    """The match's first rally, as each crew follows the receiver."""
    if path.suffix not in CODECS:
        raise StreamerError(f"{path}: the film's name must end in {' or '.join(CODECS)}")
    point, clip = next(_rallies()), simulated_clips(1)[0]
    side = clip.hits[1].side
    poses = {name: film(clip, Setup(), crew)[side] for name, crew in crews.items()}
    contacts = [hit.time for hit in clip.hits if hit.side == side][:CONTACTS]
    times = np.union1d(np.arange(LEAD_IN - 0.3, contacts[-1] + LEAD_OUT, 1 / RATE), contacts)
    moments = times + point.shots[0].time - LEAD_IN
    codec, options, container_options = CODECS[path.suffix]
    with av.open(str(path), "w", options=container_options) as container:
        stream = container.add_stream(
            codec, RATE, options, width=SIZE[0] * len(crews), height=SIZE[1], pix_fmt="yuv420p"
        )
        for time, *world in zip(
            times, point.bodies_at(moments), point.ball_at(moments), strict=True
        ):
            pictures = []
            for name, rows in poses.items():
                scene = Scene(view(rows, time, clip.place(side, time), SIZE))
                picture = cv2.cvtColor(scene.draw(*world), cv2.COLOR_YUV2RGB_I420)
                pictures.append(_captioned(picture, name, time in contacts))
            for _ in range(round(FREEZE * RATE) if time in contacts else 1):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.hstack(pictures))))
        container.mux(stream.encode())


def _captioned(picture: np.ndarray, name: str, contact: bool) -> np.ndarray:
    (width, height), white = SIZE, (255, 255, 255)
    picture[:24] //= 3
    picture[:, :1] = picture[:, -1:] = 0
    text = f"{name}: contact" if contact else name
    cv2.putText(picture, text, (8, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.5, white, 1, cv2.LINE_AA)
    colour = (255, 220, 0) if contact else white
    cv2.drawMarker(picture, (width // 2, height // 2), colour, markerSize=36 if contact else 14)
    return picture
