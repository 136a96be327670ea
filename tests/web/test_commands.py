import asyncio

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamer.bus import wire
from streamer.bus.envelope import Envelope
from streamer.messages.tracking import Lineup, Player
from streamer.web.commands import CORNERS
from tests.web import samples

SQUARE = dict(zip(CORNERS, [[400, 200], [800, 200], [1000, 600], [200, 600]], strict=True))


@pytest.mark.parametrize(
    ("path", "topic", "fields"),
    [
        ("stop", "head_command", {"head": None, "stop": True}),
        ("resume", "head_command", {"head": None, "stop": False}),
        ("heads/left?role=end&subject=far", "head_command", {"role": "end", "subject": "far"}),
        ("heads/left?hold=1&tightness=0.3", "head_command", {"hold": True, "tightness": 0.3}),
        ("heads/far%20end%2F2?pan=-1.5", "head_command", {"head": "far end/2", "nudge": (-1.5, 0)}),
        ("heads/left/aim?step=begin", "aim", {"head": "left", "step": "begin"}),
        ("graphics/out", "graphics", {"hidden": ["all"]}),
        ("record/start", "record_command", {"on": True}),
        ("record/stop", "record_command", {"on": False}),
        ("serve?outcome=in&x=5.5&y=-1", "serve_label", {"outcome": "in", "x": 5.5, "y": -1}),
        ("replay?paused=true&seek=90", "replay_command", {"paused": True, "seek": 90}),
    ],
)
async def test_a_call_publishes_its_message(service, path, topic, fields):
    assert await service.post(f"/api/{path}") == (200, {"ok": True})
    [message] = service.published
    assert message.stream.topic == topic
    assert {name: getattr(message, name) for name in fields} == fields
    assert message.time == pytest.approx(service.now(), abs=30)


@pytest.mark.parametrize(
    "body", [{"json": {"hold": True}}, {"data": {"hold": "true"}}, {"data": b'{"hold": true}'}]
)
async def test_parameters_may_come_as_json_or_a_form(service, body):
    await service.post("/api/heads/left", **body)
    assert service.published[0].hold is True


async def test_stop_works_whatever_comes_with_it(service):
    assert (await service.post("/api/stop?x=1", data=b"{\xff" * 50_000))[0] == 200
    assert service.published[0].stop is True


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("heads/nobody?hold=1", None, 404, "Known: left, far end/2"),
        ("heads/left", None, 400, "give one of role"),
        ("heads/left?role=dance", None, 400, "role"),
        ("heads/left?role=end&subject=middle", None, 400, "near or far"),
        ("heads/left?pan=nan", None, 400, "pan"),
        ("heads/left?tightnes=1", None, 400, "tightnes"),
        ("heads/left", [1], 400, "object"),
        ("graphics/out/logo", None, 404, "Known: court"),
        ("serve?outcome=in&x=3", None, 400, "both x and y"),
        ("replay?speed=0", None, 400, "speed"),
        ("replay?time=5", None, 400, "paused, seek, speed"),
        ("lineup?near_hand=left", None, 400, "name the player"),
        ("lineup?near=X&far=X", None, 400, "both ends"),
        ("lineup", {"near": "x" * 100_000}, 413, "size"),
        ("calibration/main", {"landmarks": {"far-t": [1, 2]}}, 400, "four or more"),
        ("calibration/main", {"landmarks": SQUARE | {CORNERS[0]: [900, 200]}}, 400, "clockwise"),
    ],
)
async def test_a_bad_call_is_refused_with_its_cause(service, path, body, status, cause):
    answer, refusal = await service.post(f"/api/{path}", json=body)
    assert (answer, service.published) == (status, [])
    assert cause in refusal["error"]


async def test_tally_goes_to_one_head_first_then_leaves_the_others(service):
    await service.post("/api/tally/far%20end%2F2")
    await service.post("/api/tally")
    assert [(command.head, command.tally) for command in service.published] == [
        ("far end/2", True),
        ("left", False),
        ("left", False),
        ("far end/2", False),
    ]


async def test_graphics_come_back_as_they_were(service):
    for path in ("out/odds", "out", "in"):
        await service.post(f"/api/graphics/{path}")
    assert service.published[-1].hidden == ["odds"]


async def test_the_lineup_is_changed_in_part_and_swapped(service):
    await service.hear(samples.lineup())
    await service.post("/api/lineup", json={"far": " Player C ", "far_hand": "right"})
    await service.post("/api/lineup/swap")
    lineup = service.published[-1]
    assert lineup.near == Player(name="Player C", hand="right")
    assert (lineup.far, lineup.match) == (Player(name="Player A", hand="left"), "")


async def test_an_edit_builds_on_the_live_lineup_and_not_on_a_rehearsals(service):
    await service.hear(samples.lineup())
    await service.hear(Lineup(time=0, match="old", near=Player(name="Player D")), replay=True)
    await service.post("/api/lineup/swap")
    assert (service.published[-1].far.name, service.published[-1].match) == ("Player A", "m")


async def test_a_new_player_does_not_inherit_a_hand(service):
    await service.hear(samples.lineup())
    await service.post("/api/lineup?near=Player C")
    assert service.published[-1].near == Player(name="Player C")


async def test_corners_are_published_for_their_camera(service):
    await service.post("/api/calibration/main", json={"landmarks": SQUARE})
    [calibration] = service.published
    assert (calibration.camera, calibration.landmarks[CORNERS[2]]) == ("main", (1000, 600))


async def test_any_body_is_refused_or_makes_a_valid_message(service):
    loop = asyncio.get_running_loop()
    names = st.sampled_from(["near", "role", "pan", "subject", "outcome", "x", "seek", "landmarks"])
    values = st.recursive(st.none() | st.floats() | st.integers() | st.text(), st.lists)
    paths = st.sampled_from(["heads/left", "lineup", "serve", "replay", "calibration/main"])

    @settings(max_examples=100, suppress_health_check=list(HealthCheck))
    @given(
        paths,
        st.fixed_dictionaries({"json": st.dictionaries(names, values, max_size=2)})
        | st.fixed_dictionaries({"data": st.binary()}),
    )
    def fuzz(path, body):
        call = asyncio.run_coroutine_threadsafe(service.post(f"/api/{path}", **body), loop)
        assert call.result()[0] in (200, 400)

    await asyncio.to_thread(fuzz)
    assert service.published
    for message in service.published:
        wire.decode(message.stream.topic, wire.encode(Envelope(message)))
