"""Four courts as separate services, with one Mosquitto and one PostgreSQL."""

import contextlib
import json

from streamer.bus.ports import free_address
from streamer.storage.memories import MemoryStore
from tools.court import Court, streamer, until
from tools.recordings import record, whole_points
from tools.servers import Mosquitto, Postgres

BY_MQTT = "[streams]\n" + "".join(
    f'{t} = "mqtt"\n' for t in ("ball", "lineup", "score", "point_end")
)


def players(court):
    with MemoryStore(court.memory) as store:
        return store.players()


def test_memories_follow_players_between_courts_and_through_an_outage(tmp_path):
    matches = [record(tmp_path / f"{seed}.mcap", whole_points(2, seed)) for seed in range(3)]
    with contextlib.ExitStack() as stack:
        broker, venue = (stack.enter_context(kind()).start() for kind in (Mosquitto, Postgres))
        tables = f'{broker.table}{BY_MQTT}[memory]\nvenue = "{venue.url}"\n'
        tables += '[processes]\njpeg = "desk"\nrecorder = "desk"\n'
        courts = [stack.enter_context(Court(tmp_path / n, tables, name=n)) for n in "abc"]
        split = Court(
            tmp_path / "d",
            f'{tables}rally = "second"\nforecast = "second"',
            "d",
            f'link = "{free_address()}"',
        )
        for court in courts:
            court.start(wait=False)
        stack.enter_context(split).start("--process", "second")
        split.start(*(f"--process={name}" for name in ("core", "desk", "intake")))
        courts.append(split)
        for court in courts:
            court.listen("forecast", "memories").healthy()

        def play(court, match):
            assert court.replay(match, "--speed", "max", "--as-live").wait() == 0
            until(lambda: court.heard["forecast"])

        play(courts[0], matches[0])
        first = until(lambda: len(found := players(split)) == 2 and found)
        assert not split.heard["forecast"]

        venue.stop()
        courts[1].problem("will catch up")
        play(courts[1], matches[1])
        play(split, matches[2])
        assert any(told["entries"] for told in split.heard["memories"])
        until(lambda: players(courts[1]) != first)
        venue.start()

        streamer("analyze", *matches, "--memory", tmp_path / "expected.db", "--topic", "stroke")
        expected = MemoryStore(tmp_path / "expected.db").players()
        until(lambda: all(players(court) == expected for court in courts), "every court to agree")

        streamer("memory", "forget", "Player A", "--config", courts[2].config)
        until(lambda: all(players(court).keys() == {"Player B"} for court in courts))
        listed = json.loads(streamer("memory", "list", "--json", "--config", split.config).stdout)
        assert listed == [{"player": "Player B", "shots": expected["Player B"]}]
