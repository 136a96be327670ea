import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamer.errors import StreamerError
from streamer.messages.memory import Entry, Recall, Remember
from streamer.storage.librarian import Librarian
from streamer.storage.memories import MemoryStore
from streamer.storage.settings import MemorySettings
from streamer.storage.venue import exchange_with_venue, open_venue
from tools.servers import Postgres


def shot(player="A", match="m", point="1", strike=1, **data):
    return Entry(player=player, match=match, point=point, strike=strike, data=data)


def log(store, player="A"):
    return [(entry.match, entry.point, entry.data) for entry in store.recall(player)]


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server.start()


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    if request.param == "sqlite":
        store = MemoryStore(tmp_path / "memory.db")
    else:
        store = open_venue(MemorySettings(venue=request.getfixturevalue("postgres").url))
    with store:
        yield store
        for player in store.players():
            store.forget(player)


def test_a_repeat_counts_once_and_a_correction_keeps_its_place(store):
    store.remember([shot(point="9", x=1), shot(point="10", x=2), shot(match="later", point="9")])
    store.remember([shot(point="10", x=2), shot(point="9", x=3)])
    assert log(store) == [("m", "9", {"x": 3}), ("m", "10", {"x": 2}), ("later", "9", {})]
    assert [entry.point for entry in store.recall("A", limit=2)] == ["10", "9"]


def test_names_stay_text_and_spellings_share_a_log(store):
    odd = "O'Neil\"; DROP TABLE streamer_entries; -- %s 李"
    store.remember([shot(odd), shot("N.DJOKOVIC"), shot("Djoković, N.", strike=3)])
    assert sorted(store.players().values()) == [1, 2]
    assert store.players()[odd] == 1


def test_two_players_can_swap_a_match(store):
    store.remember([shot("A", x=1), shot("B", strike=2, x=2), shot("A", match="other", x=3)])
    store.reassign("m", {"A": "B", "B": "A"})
    assert log(store, "A") == [("m", "1", {"x": 2}), ("other", "1", {"x": 3})]
    assert log(store, "B") == [("m", "1", {"x": 1})]


def test_forgetting_reaches_a_court_that_was_offline(store):
    first, offline = MemoryStore(None), MemoryStore(None)
    first.remember([shot("A"), shot("B")])
    offline.remember([shot("A", match="unsent")])
    exchange_with_venue(first, store)
    first.forget("A")
    for court in (first, offline, first):
        exchange_with_venue(court, store)
    assert first.players() == offline.players() == store.players() == {"B": 1}
    offline.remember([shot("A", match="after")])
    exchange_with_venue(offline, store)
    assert store.players() == {"A": 1, "B": 1}


def test_a_forgotten_name_is_gone_from_the_files(tmp_path):
    with MemoryStore(tmp_path / "memory.db") as store:
        store.remember([shot("Forgettable", strike=n) for n in range(200)])
        store.forget("Forgettable")
        assert not [path for path in tmp_path.iterdir() if b"orgettable" in path.read_bytes()]


@given(
    st.lists(
        st.tuples(
            st.integers(0, 2), st.sampled_from("rrsf"), st.sampled_from("AB"), st.integers(0, 3)
        )
    )
)
def test_courts_agree_after_any_history(steps):
    venue, courts = MemoryStore(None), [MemoryStore(None) for _ in range(3)]
    expected = {}
    for number, (court, action, player, strike) in enumerate(steps):
        if action == "r":
            courts[court].remember([shot(player, strike=strike, n=number)])
            expected[player, strike] = number
        elif action == "f":
            courts[court].forget(player)
            expected = {key: value for key, value in expected.items() if key[0] != player}
        else:
            exchange_with_venue(courts[court], venue)
    for court in courts * 2:
        exchange_with_venue(court, venue)
    logs = [store.recall("A") + store.recall("B") for store in (venue, *courts)]
    assert all(entries == logs[0] for entries in logs)
    assert {(entry.player, entry.strike): entry.data["n"] for entry in logs[0]} == expected


def test_a_long_absence_is_copied_in_batches(monkeypatch):
    monkeypatch.setattr("streamer.storage.memories.COPY_ROWS", 7)
    court, venue = MemoryStore(None), MemoryStore(None)
    for point in range(10):
        court.remember([shot(point=str(point), strike=n) for n in range(point)])
    venue.copy_from(court)
    assert venue.recall("A") == court.recall("A")


def test_other_files_and_later_versions_are_refused(tmp_path):
    (tmp_path / "notes.db").write_text("not a database, " * 20)
    with pytest.raises(StreamerError, match=r"notes\.db.*not a database"):
        MemoryStore(tmp_path / "notes.db")
    MemoryStore(tmp_path / "new.db")
    with sqlite3.connect(tmp_path / "new.db") as db:
        db.execute("UPDATE streamer_counters SET value = 99 WHERE name = 'version'")
    with pytest.raises(StreamerError, match="version 99"):
        MemoryStore(tmp_path / "new.db")


def test_the_librarian_tells_of_other_writers_changes_only(tmp_path):
    librarian = Librarian(MemoryStore(tmp_path / "memory.db"))
    other = MemoryStore(tmp_path / "memory.db")
    librarian.handle(Recall(time=0, player="A", kind="shot", limit=10))
    librarian.handle(Remember(time=0, entry=shot()))
    librarian.write()
    other.remember([shot("B")])
    assert not list(librarian.news())
    other.forget("A")
    (news,) = librarian.news()
    assert (news.entries, news.withdrawn) == ([], ["m"])
