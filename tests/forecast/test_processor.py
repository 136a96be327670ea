import math
from itertools import pairwise

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from streamer.court import opposite
from streamer.errors import StreamerError
from streamer.forecast.player import PlayerMemory
from streamer.forecast.processor import MAX_PLAYERS, Forecaster
from streamer.forecast.settings import ForecastSettings
from streamer.forecast.shots import OUTCOME, STAGES, Shot
from streamer.messages.forecast import Forecast, Tendencies
from streamer.messages.memory import Entry, Memories, Recall, Remember
from streamer.messages.tracking import Lineup, Play, Player, RallyEnd
from streamer.runtime.offline import drive
from streamer.storage.librarian import Librarian
from streamer.storage.memories import MemoryStore
from tests.forecast.matches import changed, events, forecasts, only, outputs, point_starts


@pytest.fixture
def store():
    with MemoryStore(None) as opened:
        yield opened


@pytest.fixture
def forecaster():
    return Forecaster(ForecastSettings())


def heat(made):
    return np.array([forecast.heatmap for forecast in made])


def played(seed=0):
    return only(Play | RallyEnd, events(seed))


def count_rebuilds(monkeypatch):
    """A list that takes the player's name whenever a memory is built."""
    names, reset = [], PlayerMemory._reset
    monkeypatch.setattr(PlayerMemory, "_reset", lambda it: (names.append(it.name), reset(it)))
    return names


def assert_same(first, second):
    assert len(first) == len(second) > 0
    np.testing.assert_allclose(heat(first), heat(second), atol=1e-3)


def assert_sound(forecast):
    msgspec.json.decode(msgspec.json.encode(forecast), type=Forecast)
    assert np.shape(forecast.heatmap) == (14, 12)
    assert np.sum(forecast.heatmap) == pytest.approx(1) and np.min(forecast.heatmap) > 0
    assert sum(msgspec.structs.astuple(forecast.outcome)) == pytest.approx(1)
    assert forecast.contact.eta >= 0 and forecast.contact.sigma_y > 0


def contact_errors(messages, stage):
    """Across the court, and in time."""
    hits = {(m.point, m.strike - 1): m for m in only(Play, events()) if m.stage == "hit"}
    pairs = [(f, hits.get((f.point, f.strike))) for f in forecasts(messages) if f.stage == stage]
    misses = [(f.contact.y - h.y, f.time + f.contact.eta - h.time) for f, h in pairs if h]
    return np.median(np.abs(misses), axis=0)


def test_every_event_gets_a_forecast_for_the_receiver():
    for play, forecast in zip(only(Play, events()), forecasts(events()), strict=True):
        assert (forecast.strike, forecast.stage) == (play.strike, play.stage)
        assert (forecast.player, forecast.side) == (play.receiver.name, opposite(play.side))
        assert (forecast.landing is None) == (play.stage == "bounce")
        assert_sound(forecast)


def test_the_contact_sharpens_as_the_ball_flies():
    at_hit, at_net, at_bounce = (contact_errors(events(), stage) for stage in STAGES)
    assert at_hit[0] > at_net[0] > at_bounce[0]
    assert at_net[0] < 0.5 and at_net[1] < 0.2


@pytest.mark.parametrize(
    "lacking",
    [{"z": None, "peak": None}, {"score": None, "speed": None}, {"hitter": None, "receiver": None}],
)
def test_a_poorer_feed_still_finds_the_contact(lacking):
    assert contact_errors(changed(events(), **lacking), "bounce")[0] < 0.4


@pytest.mark.parametrize(("lost", "scored"), [("net", "bounce"), ("bounce", "net")])
def test_a_feed_without_a_stage_still_finds_the_contact(lost, scored):
    kept = [m for m in events() if getattr(m, "stage", None) != lost]
    assert contact_errors(kept, scored)[0] < 0.6


def test_a_forecast_ignores_its_future_and_all_times():
    cut = point_starts(events())[6] + 2
    altered = [*events()[:cut], *changed(events()[cut:], y=lambda play: -play.y)]
    count = len(only(Play, events()[:cut]))
    assert forecasts(altered)[:count] == forecasts(events())[:count]
    slowed = forecasts(changed(events(), time=lambda play: play.time * 3))
    assert [replace(f, time=0) for f in slowed] == [replace(f, time=0) for f in forecasts(events())]


def test_turning_the_court_turns_the_forecast():
    turned = changed(
        events(),
        x=lambda play: -play.x,
        y=lambda play: -play.y,
        side=lambda play: opposite(play.side),
        peak=lambda play: play.peak and (-play.peak[0], -play.peak[1], play.peak[2]),
    )
    for first, second in zip(forecasts(events()), forecasts(turned), strict=True):
        assert second.heatmap == [row[::-1] for row in first.heatmap]
        assert (second.contact.x, second.contact.y) == (-first.contact.x, -first.contact.y)


def test_each_shot_is_stored_once_however_often_it_is_played(store):
    first = forecasts(events(), store)
    hitters = [play.hitter.name for play in only(Play, events()) if play.stage == "hit"]
    assert forecasts(events(), store) == first
    assert store.players() == {name: hitters.count(name) for name in set(hitters)}


def test_a_stored_match_joined_halfway_shows_nothing_of_its_future(store):
    half = point_starts(events())[8]
    rest = events()[0], *events()[half:]
    with MemoryStore(None) as so_far:
        forecasts(events()[:half], so_far)
        restarted = forecasts(rest, so_far)
    forecasts(events(), store)
    assert forecasts(rest, store) == restarted
    assert restarted != forecasts(rest)


def test_a_match_stored_from_halfway_is_the_future_of_its_earlier_points(store):
    starts = point_starts(events())
    earlier = events()[0], *events()[starts[2] : starts[8]]
    forecasts([events()[0], *events()[starts[10] :]], store)
    assert forecasts(earlier, store) == forecasts(earlier)


def test_a_fault_is_kept_when_the_second_serve_takes_its_id(store, monkeypatch):
    pairs = pairwise(only(RallyEnd, events()))
    ids = {again.point: end.point for end, again in pairs if end.ending == "fault"}
    shared = [events()[0], *(replace(m, point=ids.get(m.point, m.point)) for m in played())]
    apart, rebuilds = heat(forecasts(events())), count_rebuilds(monkeypatch)
    for _ in range(2):
        np.testing.assert_array_equal(heat(forecasts(shared, store)), apart)
        hits = [play for play in only(Play, events()) if play.stage == "hit"]
        assert ids and sum(store.players().values()) == len(hits)
        assert rebuilds.count("Player A") <= 3
        rebuilds.clear()


def test_the_first_serve_does_not_wait_for_a_log_that_is_loaded(store, forecaster, monkeypatch):
    forecasts(events(), store)
    workers = [forecaster, Librarian(store)]
    list(drive(workers, events(1)[:1]))
    rebuilds = count_rebuilds(monkeypatch)
    assert only(Forecast, drive(workers, played(1)))
    assert not any(rebuilds)


def test_a_player_who_has_moved_to_another_court_is_let_go(store, forecaster):
    librarian = Librarian(store)
    others = Lineup(time=400, near=Player(name="C"), far=Player(name="D"))
    list(drive([forecaster, librarian], [*events(), others]))
    for seed, expected in ((1, 2), (2, 0)):
        forecasts(events(seed), store)
        news = list(librarian.news())
        assert len(news) == expected
        list(drive([forecaster, librarian], news))
    back = only(Forecast, drive([forecaster, librarian], events(3)))
    assert back == forecasts(events(3), store)


def test_a_later_match_is_the_future_of_an_earlier_one(store):
    first = forecasts(events(), store)
    forecasts(events(1), store)
    assert forecasts(events(), store) == first


def test_a_match_replayed_into_a_running_service_starts_afresh():
    twice = forecasts(events() * 2)
    assert_same(twice[: len(twice) // 2], twice[len(twice) // 2 :])


def test_memories_outlive_a_restart_and_the_semantic_memory_resets(store):
    unbroken = forecasts(events() + events(1))[len(only(Play, events())) :]
    forecasts(events(), store)
    assert_same(forecasts(events(1), store), unbroken)
    assert np.abs(heat(forecasts(events(1))) - heat(unbroken)).max() > 1e-3


def test_late_and_repeated_memories_count_once(forecaster):
    said = list(drive([forecaster], events()))
    entries = [m.entry for m in only(Remember, said) if m.entry.player == "Player A"]
    late = Memories(time=0, player="Player A", kind="shot", entries=entries[:20] * 2)
    following = only(Forecast, drive([forecaster], [late, late, *events(1)]))
    assert_same(following, forecasts(events() + events(1))[-len(following) :])


def test_a_withdrawn_match_is_forgotten(forecaster):
    list(drive([forecaster], events()))
    gone = [
        Memories(time=0, player=name, kind="shot", entries=[], withdrawn=["simulated-0"])
        for name in ("Player A", "Player B")
    ]
    assert only(Forecast, drive([forecaster], [*gone, *events(1)])) == forecasts(events(1))


@pytest.mark.parametrize("delay", [1, 4])
def test_a_later_word_on_a_point_corrects_the_memory(store, delay):
    cut, end = next(
        (n, m) for n, m in enumerate(events()) if isinstance(m, RallyEnd) and m.strikes > 1
    )
    wrong, right = (replace(end, ending=ending) for ending in ("winner", "error"))
    before, between, after = (
        events()[:cut],
        events()[cut + 1 : cut + delay],
        events()[cut + delay :],
    )
    said = outputs([*before, wrong, *between, right, *after], store)
    stored = [Shot.from_entry(entry) for name in store.players() for entry in store.recall(name)]
    assert [s.row[OUTCOME] for s in stored if s.key == (end.match, end.point, end.strikes)] == [1]
    told_once = outputs([*before, right, *between, *after])
    assert only(Tendencies, said)[-2:] == only(Tendencies, told_once)[-2:]


def test_nothing_is_stored_under_an_end():
    said = outputs(changed(played(), hitter=None, receiver=None))
    assert {type(message) for message in said} == {Forecast}
    assert {forecast.player for forecast in said} == {"near", "far"}


def test_a_hand_is_remembered_for_a_feed_without_hands(store):
    forecasts(events(), store)
    handless = changed(
        events(1),
        hitter=lambda play: Player(name=play.hitter.name),
        receiver=lambda play: Player(name=play.receiver.name),
    )
    assert forecasts(handless, store) == forecasts(events(1), store)


@pytest.mark.parametrize(
    "data",
    [
        {},
        {"version": 2, "opponent": "", "columns": {}},
        {"version": 1, "opponent": "", "columns": {"reply": [1e9]}},
        {"version": 1, "opponent": "", "columns": {"reply": [1.0] * 99}},
        {"version": 1, "opponent": "", "columns": {"reply": [1.0]}},
    ],
)
def test_a_damaged_entry_is_skipped_with_a_warning(store, data, caplog):
    store.remember([Entry(player="Player A", match="old", point="1", strike=2, data=data)])
    assert forecasts(events()[:40], store) == forecasts(events()[:40])
    assert "1 stored shots" in caplog.text


def test_only_recent_players_are_held(forecaster):
    names = [f"Player {n}" for n in range(MAX_PLAYERS + 1)]
    lineups = [Lineup(time=0, near=Player(name=name)) for name in (*names, names[-1], names[0])]
    assert [m.player for m in only(Recall, drive([forecaster], lineups))] == [*names, names[0]]


@pytest.mark.parametrize("fields", [{"x": math.nan}, {"y": 1e9}, {"strike": 10**6}])
def test_an_absurd_event_is_refused(forecaster, fields):
    with pytest.raises(StreamerError, match="point"):
        list(forecaster.handle(replace(only(Play, events())[0], **fields)))


def test_warming_up_leaves_no_trace(forecaster):
    forecaster.warm_up()
    assert only(Forecast, drive([forecaster], events())) == forecasts(events())


def test_any_order_of_events_gives_sound_forecasts(forecaster):
    metres, first = st.floats(-100, 100), only(Play, events())[0]
    play = st.builds(
        replace,
        st.just(first),
        point=st.sampled_from("ab"),
        strike=st.integers(1, 5),
        stage=st.sampled_from(STAGES),
        side=st.sampled_from(["near", "far"]),
        x=metres,
        y=metres,
        z=st.none() | metres,
        peak=st.none() | st.tuples(metres, metres, metres),
        revised=st.booleans(),
    )
    end = st.builds(
        RallyEnd,
        time=st.just(0),
        match=st.just(first.match),
        point=st.sampled_from("ab"),
        strikes=st.integers(0, 6),
    )

    @given(st.lists(play | end, max_size=20))
    def check(messages):
        for output in drive([forecaster], messages):
            if isinstance(output, Forecast):
                assert_sound(output)
            elif isinstance(output, Remember):
                Shot.from_entry(output.entry)

    check()
