"""Events and flights from samples."""

import math
import subprocess
import sys

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer.forecast.rally.flight import physics
from streamer.forecast.rally.processor import Rally
from streamer.forecast.rally.settings import RallySettings
from streamer.messages.forecast import Flight
from streamer.messages.tracking import Ball, Play, Position
from streamer.simulation import ball as simulation
from streamer.simulation import match
from streamer.sources.tracking.courtvision.dataset import matches
from tools.evaluate.flight import score
from tools.evaluate.flight_scenes import Sensor, reconstructed, simulated


def run(messages):
    rally = Rally(RallySettings())
    return [out for message in messages for out in rally.handle(message)]


def events(outputs):
    return [(it.strike, it.stage) for it in outputs if isinstance(it, Play) and not it.revised]


@pytest.fixture(scope="module")
def feed():
    return list(match.messages(seconds=40, size=None, marker_rate=0))


def marked(feed):
    return [(it.strike, it.mark) for it in feed if isinstance(it, Ball) and it.mark]


def test_a_marked_feed_gives_exactly_its_marks(feed):
    outputs = run(feed)
    assert events(outputs) == marked(feed)
    assert not any(it.revised for it in outputs if isinstance(it, Play))


@pytest.mark.parametrize("absent", [("net",), ("bounce",), ("hit", "net", "bounce")])
def test_samples_supply_the_marks_that_a_feed_lacks(feed, absent):
    bare = [
        replace(it, mark=None, strike=None) if isinstance(it, Ball) and it.mark in absent else it
        for it in feed
    ]
    # A hit in the feed's last moments is not confirmed yet.
    assert events(run(bare)) in (marked(feed), marked(feed)[:-1])


def test_noisy_samples_beat_the_baselines_with_honest_intervals():
    scores = score(simulated(25, Sensor(0.03, 0.05, 0.01), seed=3))
    for stage in ("hit", "net", "bounce"):
        assert scores[f"{stage}: F-measure"][0] > 0.95
    ours, parabola = scores["landing at the net: mean error, m"]
    assert ours < parabola / 2
    assert 0.7 < scores["landing at the net: inside the 80% intervals"][0] < 0.97


def test_real_contacts_beat_a_straight_line(data):
    scores = score(reconstructed(matches(data)[-8:], 10, Sensor(0.01)))
    ours, straight = scores["contact at the net: mean error, m"]
    assert ours < straight
    assert 0.7 < scores["contact at the net: inside the 80% intervals"][0] < 0.9


def test_the_future_changes_nothing():
    balls = simulated(2, Sensor(0.01)).balls
    cut = len(balls) // 3
    other = [replace(ball, y=ball.y and -ball.y) for ball in balls[cut:]]
    past = run(balls[:cut])
    assert past
    assert run(balls)[: len(past)] == past == run(balls[:cut] + other)[: len(past)]


def shot(path, players=(), strike=2):
    return [
        Ball(time=n / 50, x=x, y=y, z=z, players=list(players))
        if n
        else Ball(time=0, x=x, y=y, z=z, mark="hit", strike=strike)
        for n, (x, y, z) in enumerate(path.positions[::4].tolist())
    ]


def flights(balls):
    return [it for it in run([Ball(time=-1, x=0, y=0, z=0), *balls]) if isinstance(it, Flight)]


def test_uncertainty_shrinks_as_the_ball_flies():
    path = simulation.aim((-12, 1, 1), (9, -3), 30, 8, 0.3)
    landings = [it.landing for it in flights(shot(path)) if it.landing]
    assert landings[-1].sigma_x < landings[len(landings) // 2].sigma_x < landings[3].sigma_x
    assert math.dist((landings[-5].x, landings[-5].y), path.bounces[0].position[:2]) < 0.05


def test_nobody_meets_a_ball_that_is_going_out_or_into_the_net():
    long = simulation.aim((-12, 1, 1), (14.5, 0), 36, 5, 0.3)
    assert flights(shot(long))[30].contact is None
    netted = flights(shot(simulation.into_net((-12, 1, 1), 0, 28)))[16]
    assert (netted.contact, netted.landing) == (None, None)


def test_a_player_at_the_net_volleys():
    path = simulation.aim((-12, 1, 1), (9, -3), 30, 8, 0.3)
    flight = flights(shot(path, [Position(side="far", x=3.5, y=0)]))[12]
    assert 2 < flight.contact.x < 3.5
    assert flight.contact.eta < flight.landing.eta


def test_warming_up_compiles_all_that_samples_reach(feed):
    script = (
        "from streamer.forecast.rally.flight import physics as p\n"
        "from streamer.forecast.rally.processor import Rally, RallySettings\n"
        "Rally(RallySettings()).warm_up()\n"
        "print(*(k.signatures for k in (p.advance, p.observe, p.foresee, p.rebound, p.crossing)))"
    )
    warm = subprocess.check_output([sys.executable, "-c", script], text=True)
    run([*feed, *(Ball(time=50 + n, x=n, y=0, z=1) for n in range(5))])
    kernels = physics.advance, physics.observe, physics.foresee, physics.rebound, physics.crossing
    assert warm.strip() == " ".join(str(kernel.signatures) for kernel in kernels)


@given(st.floats(15, 45), st.floats(0.03, 0.4), st.floats(0.1, 2.5))
def test_flying_loses_energy_and_keeps_the_covariance_sound(speed, elevation, seconds):
    velocity = speed * math.cos(elevation), 1.0, speed * math.sin(elevation)
    state, cov = np.array([-12, 0, 1, *velocity, 0.02, 0.02, 0.01]), np.eye(9) * 1e-4

    def energy():
        return state[3:6] @ state[3:6] / 2 + 9.81 * state[2]

    before = energy()
    physics.advance(state, cov, seconds, np.zeros(7))
    assert energy() < before
    assert state[2] > 0
    assert np.linalg.eigvalsh(cov).min() > 0


metres = st.floats(-100, 100)


@given(
    st.lists(st.tuples(st.integers(1, 60), st.floats(-3, 0.5), metres, metres, metres), max_size=12)
)
def test_wild_samples_give_only_valid_flights(wild):
    balls = shot(simulation.aim((-12, 1, 1), (9, -3), 30, 8, 0.3))
    for index, shift, x, y, z in wild:
        balls[index] = Ball(time=balls[index].time + shift, x=x, y=y, z=z)
    for flight in flights(balls):
        assert msgspec.json.decode(msgspec.json.encode(flight), type=Flight) == flight
