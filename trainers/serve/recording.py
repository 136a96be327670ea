"""Serves from a recording, labelled by the coach or else by the tracking feed."""

from collections import defaultdict, deque
from collections.abc import Iterable

import msgspec
import numpy as np

from streamer.config import Config
from streamer.forecast.rally.processor import Rally
from streamer.messages.base import Message
from streamer.messages.motion import Markers, Serve, ServeLabel
from streamer.messages.tracking import Play, RallyEnd
from streamer.motion.assembly import RATE
from streamer.motion.processor import Motion
from streamer.motion.roster import on_court
from streamer.motion.serves import HISTORY
from streamer.simulation.ball import RADIUS, net_height
from streamer.simulation.serves import outcome_of
from trainers.serve.examples import Example, example_of

# Seconds within which the feed's hit is the same serve, and the coach's word is about it.
SAME_SERVE = 0.7
COACH_DELAY = 60.0


def read_recording(messages: Iterable[Message], config: Config) -> list[Example]:
    motion = Motion(msgspec.structs.replace(config.motion, serve_model=None))
    rally = Rally(config.rally)
    recent: dict[tuple[str, str], deque[Markers]] = defaultdict(deque)
    serves: list[tuple[float, Example]] = []
    flights: list[list[Play | RallyEnd]] = []
    words: dict[int, ServeLabel] = {}
    for message in messages:
        if isinstance(message, Markers):
            frames = recent[message.source, message.subject]
            if frames and (frames[-1].time >= message.time or frames[-1].names != message.names):
                frames.clear()
            frames.append(message)
            while message.time - frames[0].time > HISTORY / RATE:
                frames.popleft()
        elif isinstance(message, ServeLabel):
            if serves and message.time - serves[-1][0] < COACH_DELAY:
                words[len(serves) - 1] = message
        elif isinstance(message, rally.inputs):
            for event in rally.handle(message):
                if isinstance(event, Play) and (event.strike, event.stage) == (1, "hit"):
                    flights.append([event])
                elif flights and isinstance(event, Play | RallyEnd):
                    flights[-1].append(event)
                elif isinstance(event, motion.inputs):
                    motion.handle(event)
        if isinstance(message, motion.inputs):
            for output in motion.handle(message):
                if isinstance(output, Serve):
                    serves.append((output.contact_time, _example(output, frames, config)))

    hits = np.array([flight[0].time for flight in flights])
    for index, (time, example) in enumerate(serves):
        if len(hits) and abs(hits[nearest := np.abs(hits - time).argmin()] - time) < SAME_SERVE:
            _label_by_feed(example, flights[nearest])
        if word := words.get(index):
            landing = example.landing if word.outcome != "net" else None
            example.label(None if word.outcome == "let" else word.outcome, word.x, word.y)
            example.landing = example.landing or landing
    return [example for _, example in serves if example.outcome]


def _example(serve: Serve, frames: deque[Markers], config: Config) -> Example:
    points = np.stack(
        [np.frombuffer(frame.parts[0], np.float32).reshape(-1, 3) for frame in frames]
    )
    example = example_of(
        serve.player,
        frames[0].names,
        np.array([frame.time for frame in frames]),
        on_court(points, config.motion.lab),
        from_far_end=config.motion.lab is not None and serve.side == "far",
    )
    example.hand = serve.hand
    return example


def _label_by_feed(example: Example, flight: list[Play | RallyEnd]) -> None:
    """A serve that the feed calls a let, or never follows to the net, stays unlabelled."""
    if any(isinstance(event, RallyEnd) and event.ending == "let" for event in flight):
        return
    stages = {
        event.stage: event
        for event in flight[::-1]
        if isinstance(event, Play) and event.strike == 1
    }
    hit, net, bounce = stages["hit"], stages.get("net"), stages.get("bounce")
    if bounce:
        turn = -1 if hit.side == "far" else 1
        outcome = outcome_of(turn * hit.y, (turn * bounce.x, turn * bounce.y))
        example.label(outcome, bounce.x, bounce.y)
    elif net and net.z is not None and net.z < net_height(net.y) + RADIUS:
        example.label("net")
