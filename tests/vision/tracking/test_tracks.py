import json

import numpy as np
import pytest

from streamer.messages.tracking import Ball, Lineup, Player
from streamer.messages.vision import Track
from streamer.simulation import match
from streamer.vision.processor import Vision
from streamer.vision.settings import ViewSettings, VisionSettings
from tests.vision.stage import NAVY, RATE, RED, WHITE, Stage, miss, rally, show
from tools.evaluate.tracks import judge


@pytest.fixture
def vision():
    return Vision(VisionSettings())


def test_velocity(vision):
    stage = Stage()
    for index in range(40):
        t = index / RATE
        track = show(vision, stage.draw((-13 + 3 * t, 2 * t - 2, RED))[0], index)[0]
    (player,) = track.players
    assert (player.vx, player.vy) == pytest.approx((3, 2), abs=0.3)


def test_ball_kids_judges_graphics_and_the_ball_are_not_players(vision):
    stage = Stage()
    for index in range(100):
        judge_, kid = (18, 1.0, NAVY), (-2 - index / 20, 7.0, WHITE)
        picture, _ = stage.draw(*rally(index), judge_, kid)
        picture[310:340, 150:230] = 20 if index > 30 else picture[310:340, 150:230]
        picture[100 + 2 * index :][:4, 300:304] = 60, 250, 220
        track = show(vision, picture, index)[0]
        assert miss(track, rally(index)) < 0.7


def test_an_empty_court_has_no_players(vision):
    stage = Stage()
    assert not any(show(vision, stage.draw()[0], index)[0].players for index in range(20))


def test_doubles_partners_are_others(vision):
    stage = Stage()
    for index in range(50):
        partners = [(x / 3, -y, shirt) for x, y, shirt in rally(index + 8)]
        track = show(vision, stage.draw(*rally(index), *partners)[0], index)[0]
    assert len(track.players) == 2
    assert sorted(other.side for other in track.others) == ["far", "near"]


def test_a_player_hidden_behind_the_other_is_kept(vision):
    stage = Stage()
    for index in range(5 * RATE):
        apart = max(2 - index / RATE, 0)
        people = (-1.0, apart, RED), (1.5, -apart, WHITE)
        track = show(vision, stage.draw(*people)[0], index)[0]
    assert miss(track, people) < 1


def test_players_who_merge_in_the_picture_keep_their_ends(vision):
    stage = Stage()
    for index in range(25):
        show(vision, stage.draw((-2.0, 2.8 - index / 25, RED), (4.0, 0.0, WHITE))[0], index)
    # After some lost frames, one's head touches the other's feet.
    for index in range(34, 60):
        people = (-2.0, 0.0, RED), (4.0, 0.0, WHITE)
        track = show(vision, stage.draw(*people)[0], index)[0]
        assert [player.side for player in track.players] == ["near", "far"]
    assert miss(track, people) < 1


def test_names_follow_the_players_through_changes_of_ends(vision):
    stage, index = Stage(), 0
    vision.handle(Lineup(time=0, near=Player(name="Red"), far=Player(name="White")))
    for shirts, names in [((RED, WHITE), ["Red", "White"]), ((WHITE, RED), ["White", "Red"])] * 2:
        for step in range(6 * RATE):
            people = [(x, y, shirt) for (x, y, _), shirt in zip(rally(index), shirts, strict=True)]
            track = show(vision, stage.draw(*people * (step > 2 * RATE))[0], index)[0]
            index += 1
        assert [player.name for player in track.players] == names
    vision.handle(Lineup(time=0, near=Player(name="Corrected"), far=None))
    assert [p.name for p in show(vision, stage.draw(*people)[0], index)[0].players] == [
        "Corrected",
        None,
    ]


def test_cameras_at_both_ends_agree_and_fill_in_for_each_other():
    vision = Vision(VisionSettings(views={"north": ViewSettings(end="far")}))
    south, north = Stage(), Stage()
    for index in range(80):
        people = rally(index)
        seen = people if index < 20 else people[:1]
        one = show(vision, south.draw(*seen)[0], index, "south")[0]
        two = show(
            vision, north.draw(*((-x, -y, shirt) for x, y, shirt in people))[0], index, "north"
        )[0]
        assert miss(two, people) < 0.6
    assert miss(one, people) < 0.5
    assert [player.box is None for player in one.players] == [False, True]


def test_the_demo_match(vision):
    misses, truth = [], None
    for message in match.messages(seconds=8, marker_rate=0):
        if isinstance(message, Ball):
            truth = [(player.x, player.y) for player in message.players]
        elif isinstance(message, Vision.inputs):
            tracks = [output for output in vision.handle(message) if isinstance(output, Track)]
            misses += [miss(track, truth) for track in tracks if track.time > 1]
    assert np.mean(np.array(misses) < 1) > 0.95


@pytest.mark.parametrize("clip", ["video_input3.mp4", "video_input4.mp4", "video_input6.mp4"])
def test_real_clips(data, clip):
    corners = json.loads((data / "rallies/labels.json").read_text())["clips"][clip]["corners"]
    outcome = judge(data / "rallies" / clip, corners, baseline=False)
    assert max(outcome["worst corner, px"]) < 6
    assert np.mean(outcome["both tracked"]) == 1
    assert np.mean(outcome["both within 1 m"]) > 0.97
