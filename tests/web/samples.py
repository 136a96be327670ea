"""Messages for the web tests, stamped with the present."""

import time

import numpy as np

from streamer.messages.forecast import Forecast, Outcome, Spot, Tendencies
from streamer.messages.motion import Serve, Stroke
from streamer.messages.system import Health, Status, StreamHealth
from streamer.messages.tracking import Lineup, Player


def forecast(age=0.0, player="Player A", row=9, column=2):
    heatmap = np.zeros((14, 12))
    heatmap[row, column] = 1
    return Forecast(
        time=time.time() - age,
        match="m",
        point="1",
        strike=2,
        stage="net",
        player=player,
        side="near",
        contact=Spot(x=-12, y=1, eta=0.5, sigma_x=0.5, sigma_y=0.3, sigma_eta=0.1),
        landing=None,
        outcome=Outcome(0.12, 0.2, 0.68),
        heatmap=heatmap.tolist(),
    )


def stroke(player="Player A", kind="forehand"):
    now = time.time()
    return Stroke(
        time=now,
        kind=kind,
        contact_time=now,
        player=player,
        side="near",
        confidence=0.9,
        sensor="mocap",
    )


def serve(player="Player A"):
    now = time.time()
    return Serve(
        time=now,
        contact_time=now,
        player=player,
        side="near",
        contact_height=2.7,
        speed=30,
        speed_of="racket",
    )


def tendencies(player="Player A"):
    return Tendencies(
        time=time.time(),
        player=player,
        shots=120,
        cross_court=0.61,
        deep=0.4,
        winners=0.1,
        errors=0.15,
    )


def lineup(near="Player A", far="Player B"):
    return Lineup(
        time=time.time(), match="m", near=Player(name=near, hand="left"), far=Player(name=far)
    )


def health(age=0.0, dead=False):
    stream = StreamHealth(
        topic="frame",
        source='cam "1"',
        rate=50.0,
        age=9.0 if dead else 0.01,
        count=500,
        dropped=3,
        malformed=1,
        latency_p50=0.002,
        latency_p99=0.004,
        dead=dead,
    )
    return Health(
        time=time.time() - age,
        court="centre",
        ready=True,
        problems=["frame: silent"] if dead else [],
        streams=[stream],
        workers={"recorder": Status(facts={"file": "a.mcap", "bytes": 10.0})},
    )
