from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack
from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.messages.forecast import Flight
from streamer.messages.motion import Stroke
from streamer.messages.steering import BestShot, Camera, HeadCommand
from streamer.messages.system import Tick
from streamer.messages.tracking import Ball, Lineup, Player, Position, RallyEnd
from streamer.runtime.offline import drive
from streamer.steering.processor import Steering
from streamer.steering.settings import HeadSettings, SteeringSettings, virtual_heads
from tests.steering.court import aim_at, forecast, track

A, B = Player(name="Player A"), Player(name="Player B")


def steering(**head):
    return Steering(SteeringSettings(), [HeadSettings(name="a", **head)])


def cameras(processor, *messages):
    outputs = (output for message in messages for output in processor.handle(message))
    return [output for output in outputs if isinstance(output, Camera)]


def both(time):
    return track(time, far=(12, 3), near=(-12, -2))


def aims_at(camera, x, y):
    return (camera.pan, camera.tilt) == pytest.approx(aim_at(x, y), abs=0.5)


def test_each_track_gives_a_camera_for_each_player_at_once():
    near, far = cameras(
        Steering(SteeringSettings(), virtual_heads()), replace(both(1.0), source="c")
    )
    assert aims_at(near, -12, -2) and aims_at(far, 12, 3)
    assert far.zoom > near.zoom > 1
    assert (far.time, far.source) == (1.0, "c")


def test_feed_positions_alone_steer():
    ball = Ball(time=1.0, players=[Position(side="far", x=11, y=-3)])
    assert aims_at(cameras(steering(subject="far"), ball)[0], 11, -3)


@pytest.mark.parametrize("subject", ["far", "Player B", "b"])
def test_follow_keeps_its_player_through_a_change_of_ends(subject):
    first, second = cameras(
        steering(subject=subject),
        *(Lineup(time=0, near=A, far=B), both(1), Lineup(time=2, near=B, far=A), both(3)),
    )
    assert aims_at(first, 12, 3) and aims_at(second, -12, -2)


def test_an_end_stays_at_its_end():
    inputs = Lineup(time=0, near=A, far=B), both(1), Lineup(time=2, near=B, far=A), both(3)
    assert aims_at(cameras(steering(role="end", subject="far"), *inputs)[-1], 12, 3)


def test_an_unknown_name_goes_wide_and_is_reported():
    processor = steering(subject="Player C")
    [camera] = cameras(processor, Lineup(time=0, near=A, far=B), both(1))
    assert camera.zoom < 2
    assert "Player C" in processor.status().problem


def test_next_hitter_leaves_after_the_contact_without_waiting_for_the_feed():
    processor = steering(role="next_hitter")
    assert cameras(processor, both(0), forecast(0, y=3.8))[-1].tilt > -8
    assert aims_at(cameras(processor, both(1.3))[-1], -12, -2)


def test_next_hitter_waits_for_a_lob_that_has_yet_to_cross_the_net():
    lob = replace(forecast(0, y=3.8, eta=0.5, sigma=2.0), stage="hit")
    assert aims_at(cameras(steering(role="next_hitter"), both(0), lob, both(1.3))[-1], 12, 3)


def test_next_hitter_takes_turns_from_strokes_on_video():
    stroke = Stroke(
        time=1.3,
        kind="forehand",
        contact_time=1,
        player="",
        side="near",
        confidence=1,
        sensor="video",
    )
    assert aims_at(cameras(steering(role="next_hitter"), stroke, both(1.4))[-1], 12, 3)


def test_landing_frames_the_bounce_and_then_the_whole_court():
    processor = steering(role="landing")
    [zone] = cameras(processor, forecast(0, y=3))
    end = RallyEnd(time=1, match="m", point="p", strikes=2, ending="winner")
    [wide] = cameras(processor, end, Tick(time=1.1))
    assert zone.pan == pytest.approx(aim_at(8.4, 3)[0], abs=0.5)
    assert wide.pan == pytest.approx(0) and wide.zoom < zone.zoom


def test_zoom_follows_certainty_and_tightness():
    def zoom(sigma, tightness):
        return cameras(steering(tightness=tightness), forecast(0, y=1, sigma=sigma))[0].zoom

    assert zoom(3.0, 0.5) < zoom(0.1, 0.5) < zoom(0.1, 0.9)


def test_a_partner_or_coach_is_framed_too():
    [alone] = cameras(steering(), track(0, far=(12, 4)))
    [pair] = cameras(steering(), track(0, far=(12, 4), others=[(12, -4)]))
    assert pair.pan == pytest.approx(0, abs=0.1)
    assert pair.zoom < alone.zoom / 1.5


def test_the_surer_of_a_flight_and_a_forecast_is_kept():
    vague = forecast(0.1, y=-3, sigma=2.0)
    spot = replace(vague.contact, y=3.0, sigma_y=0.1)
    flight = Flight(time=0, match="m", point="p", strike=2, side="far", contact=spot, landing=None)
    [camera] = cameras(steering(), flight, vague)
    assert camera.pan < -2


def test_one_wild_sighting_is_ignored():
    tracks = [track(frame / 25, far=(12, -5 if frame == 20 else 3)) for frame in range(22)]
    assert all(aims_at(camera, 12, 3) for camera in cameras(steering(), *tracks))


def test_a_late_source_is_fused_at_its_own_time_and_its_delay_is_shown():
    processor, inputs = steering(), []
    for frame in range(10, 50):
        time = frame / 25
        late = [Position(side="far", x=12, y=time - 0.3)]
        inputs += [track(time, far=(12, time)), Ball(time=time - 0.3, source="feed", players=late)]
    alone = cameras(steering(), *inputs[::2])[-1]
    assert cameras(processor, *inputs)[-1].pan == pytest.approx(alone.pan, abs=0.1)
    assert processor.status().facts["ball feed delay"] == pytest.approx(0.3)


def test_the_best_shot_is_the_next_hitter_but_holds_for_a_while():
    inputs = [
        message
        for shot in range(12)
        for message in (both(1.3 * shot), forecast(1.3 * shot, 0, side=("far", "near")[shot % 2]))
    ]
    outputs = drive([Steering(SteeringSettings(minimum_hold=3), virtual_heads())], inputs)
    cuts = [output for output in outputs if isinstance(output, BestShot)]
    assert cuts[0].head == "player-2" and len(cuts) > 2
    for before, after in pairwise(cuts):
        assert after.time - before.time >= 3 and after.head != before.head


def test_a_quiet_minute_gives_few_cameras():
    outputs = drive([steering()], [forecast(0, y=2), forecast(60, y=2)])
    assert 2 <= sum(isinstance(output, Camera) for output in outputs) < 10


@pytest.mark.parametrize("restart", [[Tick(time=0)], []])
def test_time_may_start_again(restart):
    processor = steering()
    inputs = track(500, far=(12, -4)), Tick(time=500), *restart, both(0.1)
    assert aims_at(cameras(processor, *inputs)[-1], 12, 3)


def test_a_correction_of_an_old_point_is_not_a_restart():
    late = Ball(time=470, x=1, y=1, mark="bounce", correction=True)
    inputs = both(500), forecast(500, y=3.8), late, both(500.04)
    assert aims_at(cameras(steering(role="next_hitter"), *inputs)[-1], 12, 3)


def test_an_empty_court_takes_few_ticks_until_there_is_news():
    processor = steering()
    cameras(processor, both(0), Tick(time=5))
    assert processor.tick_period() > 1
    cameras(processor, both(6))
    assert processor.tick_period() < 0.5


def test_a_command_for_no_head_names_the_heads():
    with pytest.raises(StreamerError, match="the heads are a"):
        list(steering().handle(HeadCommand(time=0, head="b", stop=True)))


times, metres = st.floats(-1e11, 1e11) | st.floats(0, 3), st.floats(-100, 100)
places = st.tuples(metres, metres)


@given(
    st.sampled_from(["follow", "next_hitter", "landing", "wide"]),
    st.lists(
        st.builds(track, times, places, places, st.lists(places, max_size=2))
        | st.builds(forecast, times, metres, st.floats(), sigma=st.floats())
        | st.builds(Tick, time=times),
        max_size=12,
    ),
)
def test_any_input_gives_aims_within_bounds(role, inputs):
    for camera in cameras(steering(role=role), *inputs):
        assert msgpack.decode(msgpack.encode(camera), type=Camera).zoom >= 1
