import asyncio
import time

import jsonschema
from msgspec.structs import replace

from streamer.messages.steering import Camera
from streamer.messages.table import topics
from streamer.messages.tracking import RallyEnd
from streamer.simulation import match
from streamer.web.board import MAX_KEYS, MAX_WAITING, WATCHED, Board
from tests.web import samples


def aim(pan):
    return Camera(time=time.time(), head="left", pan=pan, tilt=0, zoom=1)


async def test_a_client_gets_the_state_with_its_age_and_then_every_event(service):
    await service.hear(samples.forecast(age=50))
    async with service.http.ws_connect("/ws") as socket:
        assert (await socket.receive_json())["topic"] == "hello"
        held = await socket.receive_json()
        assert (held["topic"], held["outcome"]["return"]) == ("forecast", 0.68)
        assert held["age"] >= 50
        await service.hear(*(samples.stroke(f"Player {n}") for n in range(50)))
        players = [(await socket.receive_json())["player"] for _ in range(50)]
    assert players == [f"Player {n}" for n in range(50)]


async def test_a_batch_holds_only_the_topics_asked_for(service):
    await service.hear(samples.forecast(), aim(3))
    async with service.http.ws_connect("/ws?batch=1&topics=camera") as socket:
        batches = [await socket.receive_json() for _ in range(2)]
    assert [[message["topic"] for message in batch] for batch in batches] == [["hello"], ["camera"]]
    status, refusal = await service.get("/api/state?topics=frame")
    assert status == 404 and "forecast" in refusal["error"]


async def test_the_newest_pose_wins_and_keys_are_bounded():
    board = Board(time.time)
    with board.client(frozenset(["camera"])) as client:
        for pan in range(300):
            board.add(aim(pan))
        [text] = await client.take()
    assert b'"pan":299' in text
    for number in range(3 * MAX_KEYS):
        board.add(replace(aim(0), head=str(number)))
    assert len(board.all(Camera)) == MAX_KEYS


async def test_a_client_that_stops_reading_is_dropped_and_holds_up_nobody(service):
    stalled = await service.http.ws_connect("/ws")
    forecast = samples.forecast()
    async with service.http.ws_connect("/ws") as reader:
        await reader.receive_json()
        for _ in range(200):
            await service.hear(*[forecast] * (MAX_WAITING // 4))
            for _ in range(MAX_WAITING // 4):
                assert '"forecast"' in await reader.receive_str()
            if b'streamer_web_clients{court="centre"} 1.0' in (await service.get("/metrics"))[1]:
                break
        else:
            raise AssertionError("the stalled client was kept")
    await asyncio.wait_for(stalled.close(), 30)


async def test_messages_match_their_schemas(service):
    inputs = [
        m for m in match.messages(seconds=1, size=None, truth=True) if m.stream.topic in WATCHED
    ]
    outputs = samples.forecast(), samples.stroke(), samples.serve(), samples.health(), aim(1)
    await service.hear(*inputs, *outputs, samples.tendencies())
    _, schemas = await service.get("/api/schemas")
    assert set(topics("output")) <= set(schemas)
    _, state = await service.get("/api/state", params={"topics": ",".join(WATCHED)})
    assert len(state) == 10
    for message in state:
        jsonschema.validate(message, schemas[message["topic"]])
    _, schema = await service.get("/api/schemas/stroke.json")
    stroke = next(message for message in state if message["topic"] == "stroke")
    assert not jsonschema.Draft202012Validator(schema).is_valid(stroke | {"kind": "lob"})


async def test_the_table_is_flat_keeps_its_columns_and_drops_stale_values(service):
    _, [empty] = await service.get("/api/table.json")
    await service.hear(
        samples.lineup(), samples.tendencies(), samples.serve(), samples.forecast(-60)
    )
    _, [row] = await service.get("/api/table.json")
    assert list(row) == list(empty) and all(isinstance(value, str) for value in row.values())
    assert (row["near_name"], row["near_cross_court"]) == ("Player A", "61")
    assert (row["odds_winner"], row["serve_kmh"]) == ("12", "108")
    end = RallyEnd(time=time.time() + 90, match="m", point="1", strikes=2, ending="winner")
    for reason in (samples.forecast(age=10),), (samples.forecast(), end):
        await service.hear(*reason)
        assert (await service.get("/api/table.json"))[1][0]["odds_winner"] == ""
