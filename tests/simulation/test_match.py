from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest

from streamer import court
from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.messages.motion import Markers, Stroke
from streamer.messages.tracking import Ball, Lineup, PointEnd
from streamer.messages.video import Frame
from streamer.messages.vision import Calibration
from streamer.motion.processor import Motion
from streamer.motion.settings import MotionSettings
from streamer.runtime.offline import drive
from streamer.simulation import match
from streamer.simulation.body import INDEX


@pytest.fixture(scope="module")
def points():
    return list(islice(match.points(seed=1), 150))


def encoded(seed):
    messages = match.messages(seed, seconds=3, size=(320, 180), truth=True)
    return [(message.stream.topic, wire.encode_whole(Envelope(message))) for message in messages]


def test_a_seed_repeats_exactly_and_every_message_passes_the_wire():
    first = encoded(3)
    assert first == encoded(3) != encoded(4)
    for topic, body in first:
        wire.decode(topic, [body])


def test_inputs_come_in_time_order_at_their_rates():
    messages = list(
        match.messages(seconds=30, size=(64, 36), frame_rate=10, marker_rate=180, marker_count=75)
    )
    assert isinstance(messages[0], Calibration)
    assert all(a.time <= b.time for a, b in pairwise(messages))
    counts = Counter(type(message) for message in messages)
    assert (counts[Frame], counts[Markers]) == (300, 5400)
    assert 1500 <= counts[Ball] <= 1600
    markers = next(message for message in messages if isinstance(message, Markers))
    assert len(markers.names) == 75 == markers.parts[0].nbytes // 12


def test_marks_follow_the_shots_and_can_be_left_out():
    shots = next(match.points()).shots
    feed = [m for m in match.messages(seconds=6, size=None, marker_rate=0) if isinstance(m, Ball)]
    marked = [ball for ball in feed if ball.mark]
    assert [ball.mark for ball in marked[:9]] == ["hit", "net", "bounce"] * 3
    assert [ball.time for ball in marked[:9:3]] == pytest.approx([s.time for s in shots[:3]])
    assert marked[0].time <= 1.5
    plain = match.messages(seconds=6, size=None, marker_rate=0, marks=False)
    assert not any(message.mark for message in plain if isinstance(message, Ball))


def test_points_end_in_every_way_and_players_change_ends():
    messages = list(match.messages(seconds=240, size=None, marker_rate=0))
    assert {m.ending for m in messages if isinstance(m, PointEnd)} == {"winner", "error", "fault"}
    near = [message.near.name for message in messages if isinstance(message, Lineup)]
    assert near[:3] == ["Player A", "Player B", "Player A"]


def test_every_shot_but_the_last_is_good_and_meets_the_racket(points):
    for point in points:
        assert all(shot.is_good for shot in point.shots[:-1])
        for shot in point.shots:
            joints = point.athletes[shot.hitter].joints(np.array([shot.time]))[0]
            assert np.linalg.norm(joints[INDEX["racket"]] - shot.contact) < 0.7


def test_players_move_like_people_and_go_round_the_net(points):
    for player in (0, 1):
        places = np.concatenate(
            [
                point.athletes[player].places(np.arange(point.start, point.end, 0.02))[:, :2]
                for point in points
            ]
        )
        assert np.linalg.norm(np.diff(places, axis=0), axis=1).max() / 0.02 < 7
        at_the_net = places[np.abs(places[:, 0]) < 0.3]
        assert np.abs(at_the_net[:, 1]).min() > court.POST_Y


def test_players_have_habits_of_their_own(points):
    def cross_court(player):
        shots = [s for point in points for s in point.shots[1:] if s.hitter == player]
        return np.mean([s.contact[1] * s.path.bounces[0].position[1] < 0 for s in shots])

    assert cross_court(0) > cross_court(1) + 0.2


def test_the_model_trained_on_real_players_knows_the_simulated_strokes():
    played = [s for point in islice(match.points(), 12) for s in point.shots if s.hitter == 0]
    played = [shot for shot in played if shot.time < 58]
    outputs = drive([Motion(MotionSettings())], match.messages(seconds=60, size=None))
    strokes = [message for message in outputs if isinstance(message, Stroke)]
    known = [
        any(s.kind == shot.kind and abs(s.contact_time - shot.time) < 0.25 for s in strokes)
        for shot in played
    ]
    assert {shot.kind for shot in played} == {"serve", "forehand", "backhand"}
    assert np.mean(known) >= 0.85
