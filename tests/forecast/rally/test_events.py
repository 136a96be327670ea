"""The rally as read from marked events."""

from itertools import chain

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer.errors import StreamerError
from streamer.forecast.rally.processor import Rally
from streamer.forecast.rally.settings import RallySettings
from streamer.messages.tracking import (
    Ball,
    Lineup,
    Play,
    Player,
    PointEnd,
    Position,
    RallyEnd,
    Score,
)

A, B = Player(name="Player A"), Player(name="Player B", hand="left")
LINEUP = Lineup(time=0, near=A, far=B)
# Each shot's hit and bounce. The last is a winner.
SHOTS = (
    ((-11.6, -0.8, 2.8), (5.5, 2.0)),
    ((12.5, 3.5, 1.1), (-9.0, -1.0)),
    ((-12.8, -1.5, 1.0), (10.0, -3.0)),
)
WHOLE = [(strike, stage) for strike in (1, 2, 3) for stage in ("hit", "net", "bounce")]


def point(start=0.0, name="", numbered=False, shots=SHOTS):
    balls = []
    for index, (hit, bounce) in enumerate(shots):
        events = [("hit", 0, hit), ("net", 0.5, (0.0, hit[1] / 3, 1.4))]
        events += [("bounce", 0.9, (*bounce, 0.03))] if bounce else []
        strike = index + 1 if numbered else None
        for mark, after, (x, y, z) in events:
            time = start + 1.3 * index + after
            balls.append(Ball(time=time, x=x, y=y, z=z, mark=mark, point=name, strike=strike))
    return balls


def run(*messages, **settings):
    rally = Rally(RallySettings(**settings))
    return [*(out for message in messages for out in rally.handle(message)), *rally.finish()]


def plays(outputs, revised=False):
    return [out for out in outputs if isinstance(out, Play) and out.revised == revised]


def stages(outputs, revised=False):
    return [(play.strike, play.stage) for play in plays(outputs, revised)]


def endings(outputs):
    return [(out.ending, out.strikes) for out in outputs if isinstance(out, RallyEnd)]


every_feed = pytest.mark.parametrize(
    "ids", [{}, {"name": "7"}, {"numbered": True}, {"name": "7", "numbered": True}], ids=str
)


@every_feed
def test_a_point_gives_each_event_once_with_its_players(ids):
    outputs = run(LINEUP, *point(**ids))
    assert stages(outputs) == WHOLE
    assert [play.hitter for play in plays(outputs)[::3]] == [A, B, A]
    assert endings(outputs) == [("winner", 3)]
    assert len({(play.match, play.point) for play in plays(outputs)}) == 1


@every_feed
def test_repeats_change_nothing(ids):
    balls = point(**ids)
    doubled = [ball for ball in balls for _ in range(2)]
    assert run(*doubled) == run(*balls)
    assert plays(run(*balls, *balls)) == plays(run(*balls))
    restamped = [copy for ball in balls for copy in (ball, replace(ball, time=ball.time + 0.05))]
    assert plays(run(*restamped)) == plays(run(*balls))


@every_feed
@pytest.mark.parametrize("lost", range(1, 9))
def test_a_lost_event_costs_only_itself(ids, lost):
    balls = point(**ids)
    del balls[lost]
    outputs = run(LINEUP, *balls)
    assert stages(outputs) == WHOLE[:lost] + WHOLE[lost + 1 :]
    assert all(play.hitter == (A if play.strike % 2 else B) for play in plays(outputs))


@every_feed
def test_a_lost_serve_does_not_lose_the_point(ids):
    second = point(30, **ids | ({"name": "8"} if "name" in ids else {}))
    assert stages(run(*point(**ids), *second[1:]))[-6:] == WHOLE[3:]


@every_feed
def test_a_late_bounce_revises_its_own_shot(ids):
    balls = point(**ids)
    balls.insert(4, balls.pop(2))
    outputs = run(*balls)
    assert stages(outputs, revised=True) == [(1, "bounce")]
    assert stages(outputs) == WHOLE[:2] + WHOLE[3:]


def test_a_correction_replaces_its_event_even_in_the_next_point():
    first = point(0, "1", True)
    fixed = replace(first[5], time=31, y=-2.5, correction=True)
    second = point(30, "2", True)
    outputs = run(*first, *second[:3], fixed, *second[3:])
    assert [(it.point, it.strike, it.y) for it in plays(outputs, True)] == [("1", 2, -2.5)]
    assert stages(outputs) == WHOLE * 2


@every_feed
def test_a_fault_knocked_back_is_not_play_and_the_second_serve_is(ids):
    fault = (((-11.5, -0.7, 2.8), (7.6, 2.0)), SHOTS[1])
    outputs = run(*point(0, shots=fault, **ids), *point(9, **ids))
    assert stages(outputs) == WHOLE[:3] + WHOLE
    assert endings(outputs) == [("fault", 1), ("winner", 3)]


def test_a_near_miss_that_is_returned_is_still_an_error():
    shots = (SHOTS[0], (SHOTS[1][0], (-12.05, -1.0)), SHOTS[2])
    assert endings(run(*point(shots=shots))) == [("error", 2)]


@every_feed
def test_a_let_is_served_again(ids):
    let = point(0, shots=(((-11.5, -0.7, 2.8), (3.0, 1.0)),), **ids)
    let[1].z = 0.93
    outputs = run(*let, *point(8, **ids))
    assert stages(outputs) == WHOLE[:3] + WHOLE
    assert endings(outputs) == [("let", 1), ("winner", 3)]


@every_feed
def test_a_volley_needs_no_bounce(ids):
    shots = (SHOTS[0], (SHOTS[1][0], None), ((-3.0, 1.0, 1.2), (8.0, -3.0)))
    assert stages(run(*point(shots=shots, **ids))) == WHOLE[:5] + WHOLE[6:]


def test_no_net_marks():
    balls = [ball for ball in point() if ball.mark != "net"]
    assert stages(run(*balls)) == [event for event in WHOLE if event[1] != "net"]


def test_a_second_bounce_ends_the_point():
    again = Ball(time=4.2, x=15.0, y=-4.0, z=0.03, mark="bounce")
    outputs = run(*point(), again, *point(5, shots=SHOTS[1:2]))
    assert stages(outputs) == WHOLE
    assert [out.time for out in outputs if isinstance(out, RallyEnd)] == [4.2]


def test_the_warm_up_and_dead_balls_give_nothing():
    knocking_up = point(0, shots=(*SHOTS[1:] * 4, SHOTS[1], SHOTS[0]))
    returned_to_server = point(40, shots=SHOTS[1:2])
    assert stages(run(*knocking_up, *point(30), *returned_to_server)) == WHOLE
    assert run(*(replace(ball, in_play=False) for ball in point(numbered=True))) == []


def test_practice_serves():
    serves = point(0, shots=SHOTS[:1])
    beside_server = [Position(side="near", x=-12, y=-1), Position(side="far", x=12, y=-2)]
    assert run(*(replace(ball, players=beside_server) for ball in serves)) == []
    assert stages(run(*serves, Score(time=20), *point(30), wait_for="score")) == WHOLE
    assert stages(run(*serves, *point(30, "1"), wait_for="point")) == WHOLE
    assert stages(run(*point(0, "1"), *point(30, shots=SHOTS[:1]))) == WHOLE


def test_the_feeds_word_outranks_the_flight():
    call = PointEnd(time=5, point="1", ending="error", strikes=2)
    outputs = run(*point(0, "1", True), *point(30, "2", True)[:1], call)
    assert endings(outputs)[:2] == [("winner", 3), ("error", 2)]


def test_ids_of_our_own_repeat_for_one_input_and_differ_between_inputs():
    def ids(start):
        return {(play.match, play.point) for play in plays(run(*point(start), *point(start + 30)))}

    assert ids(0) == ids(0)
    assert len(ids(0)) == 2
    assert not {match for match, _ in ids(0)} & {match for match, _ in ids(1000)}


def test_new_players_start_a_new_match_and_a_stale_lineup_is_not_used():
    others = Lineup(time=20, near=Player(name="Player C"), far=B)
    first, second = plays(run(LINEUP, *point(0, "1"), others, *point(30, "2")))[::9]
    assert first.match != second.match
    next_match = [replace(ball, match="b") for ball in point()]
    outputs = run(replace(LINEUP, match="a"), Score(time=0, match="a"), *next_match)
    assert {(play.hitter, play.score) for play in plays(outputs)} == {(None, None)}


def test_ends_change_by_the_score_unless_the_feed_has_changed_them():
    games = [Score(time=0), *point(1), Score(time=20, server_games=1), *point(30)]
    outputs = run(LINEUP, *games)
    assert [play.hitter for play in plays(outputs)[::9]] == [A, B]
    assert [(it.near, it.derived) for it in outputs if isinstance(it, Lineup)] == [(B, True)]
    games.insert(10, Lineup(time=19, near=B, far=A))
    assert [play.hitter for play in plays(run(LINEUP, *games))[::9]] == [A, B]


def test_ends_change_every_six_points_of_a_tiebreak():
    def score(points):
        return Score(time=0, server_games=6, receiver_games=6, server_points=points, tiebreak=True)

    outputs = run(LINEUP, score(4), *point(0), score(5), *point(30), score(6), *point(60))
    assert [play.hitter for play in plays(outputs)[::9]] == [A, A, B]


def test_a_restart_in_mid_point_carries_on():
    score = Score(time=0, point="7", server_points=2)
    outputs = run(score, LINEUP, *point(0, "7", True)[4:])
    assert stages(outputs) == WHOLE[5:]
    assert (outputs[0].hitter, outputs[0].score) == (B, score)


def test_scores_sent_ahead_find_their_points():
    scores = [Score(time=0, point=str(n), server_points=n) for n in range(3)]
    outputs = run(*scores, *point(0, "1"), *point(30, "9"))
    assert [play.score for play in plays(outputs)[::9]] == [scores[1], None]


def test_aliases():
    lineup = Lineup(time=0, near=Player(name="a,  PLÄYER"), far=Player(name="far"))
    restated, serve, *_ = run(lineup, *point(), aliases={"P.A": ("Player A",)})
    assert (restated.near, serve.hitter, serve.receiver) == (Player(name="P.A"),) * 2 + (None,)
    with pytest.raises(StreamerError, match="aliases"):
        Rally(RallySettings(aliases={"One": ("x",), "Two": ("X",)}))


def test_doubles_is_reported_and_not_forecast():
    four = [Position(side="near", x=-12, y=0)] * 2 + [Position(side="far", x=12, y=0)] * 2
    crowded = [replace(ball, players=four) for ball in point(numbered=True)]
    for feed in ([replace(LINEUP, doubles=True), *point(numbered=True)], crowded):
        rally = Rally(RallySettings())
        assert [out for message in feed for out in rally.handle(message)] == []
        assert "not supported" in rally.status().problem


def test_a_hit_in_front_of_the_bounce_is_flagged():
    shots = (SHOTS[0], ((4.0, 1.0, 0.6), (-9.0, -1.0)), SHOTS[2])
    assert [it.misplaced for it in plays(run(*point(shots=shots)))[::3]] == [False, True, False]


metres, names = st.floats(-20, 20), st.sampled_from(["", "1", "2"])
times = st.floats(0, 8) | st.sampled_from([-500.0, 5000.0])
counts = st.none() | st.integers(0, 5)
marks = st.sampled_from(["hit", "net", "bounce", "peak"])
messages = (
    st.builds(
        Ball,
        time=times,
        x=metres,
        y=metres,
        z=st.floats(0, 3),
        mark=marks,
        point=names,
        strike=counts,
    )
    | st.builds(PointEnd, time=times, point=names, ending=st.just("unknown"), strikes=counts)
    | st.builds(Score, time=times, point=names, server_games=st.integers(0, 2))
    | st.just(LINEUP)
)


@given(st.lists(messages, max_size=30))
def test_any_nonsense_leaves_the_next_point_whole(nonsense):
    assert stages(run(*nonsense, *point(9000)))[-9:] == WHOLE


def test_a_match_played_again_is_forecast_again():
    call = PointEnd(time=5, point="1", ending="winner")
    assert stages(run(*point(0, "1", True), call, *point(30, "1", True))) == WHOLE * 2


def test_a_point_with_no_id_is_named_alike_on_any_timeline():
    mapped = [replace(ball, time=ball.time + 1.8e9, stamp=ball.time) for ball in point()]
    first, again = (plays(run(*balls))[0] for balls in (point(), mapped))
    assert (first.match, first.point) == (again.match, again.point)


def test_a_rematch_with_no_match_id_is_another_match():
    points = (point(200 * number, name) for number, name in enumerate("1212"))
    ends = [out for out in run(LINEUP, *chain(*points)) if isinstance(out, RallyEnd)]
    assert ends[0].match == ends[1].match != ends[2].match == ends[3].match
