import msgspec
import numpy as np
import pytest

from streamer.errors import StreamerError
from streamer.messages.tracking import Lineup, Player
from streamer.messages.vision import Person, Silhouette, View
from streamer.runtime.offline import drive
from streamer.vision.strokes.processor import PostureSpotter
from streamer.vision.strokes.settings import PostureSettings
from streamer.vision.strokes.shapes import normalise
from tests.vision.strokes.rally import CONTACTS, PLAYED, masks_at
from tools.evaluate.postures import score_rallies


def silhouettes(rate=25, side="near", mirrored=False, source="a", start=0.0, x=11.5):
    person = Person(side=side, x=-x if side == "near" else x, y=0)
    return [
        Silhouette(
            time=start + number / rate,
            source=source,
            frame=number,
            person=person,
            hu=(),
            width=mask.shape[1],
            height=mask.shape[0],
            parts=(memoryview((mask[:, ::-1] if mirrored else mask).tobytes()),),
        )
        for number, mask in enumerate(masks_at(rate))
    ]


def spot(messages, **settings):
    return list(drive([PostureSpotter(PostureSettings(**settings))], messages))


def kinds(strokes):
    return [stroke.kind for stroke in strokes]


@pytest.mark.parametrize("rate", [12, 25, 60])
def test_strokes_are_named_and_timed_at_any_frame_rate(rate):
    strokes = spot(silhouettes(rate))
    assert kinds(strokes) == PLAYED
    assert [stroke.contact_time for stroke in strokes] == pytest.approx(CONTACTS, abs=0.3)
    assert {(s.player, s.side, s.sensor, s.source) for s in strokes} == {
        ("near", "near", "video", "a")
    }
    assert all(0 < stroke.time - stroke.contact_time < 1.5 for stroke in strokes)


def test_a_left_hander_named_by_the_lineup_is_read_in_a_mirror():
    lineup = Lineup(time=0, near=Player(name="Player B", hand="left"))
    strokes = spot([lineup, *silhouettes(mirrored=True)], player="Player A")
    assert kinds(strokes) == PLAYED
    assert {stroke.player for stroke in strokes} == {"Player B"}


def test_an_unannounced_left_hander_is_recognised_from_their_strokes():
    points = [s for start in (0, 20, 40) for s in silhouettes(mirrored=True, start=start)]
    assert kinds(spot(points))[-len(PLAYED) :] == PLAYED


def test_the_player_who_faces_the_camera_is_read_in_a_mirror():
    assert kinds(spot(silhouettes(side="far", mirrored=True))) == PLAYED
    marks = {"near-left-service": (600.0, 100.0), "near-right-service": (300.0, 100.0)}
    from_far_end = View(time=0, source="a", width=900, height=500, homography=(), landmarks=marks)
    assert kinds(spot([from_far_end, *silhouettes(side="far")])) == PLAYED


def test_an_overhead_near_the_net_is_a_smash():
    (first, *_) = spot(silhouettes(x=4), player="Player A")
    assert (first.kind, first.player) == ("smash", "Player A")


def test_two_cameras_report_a_stroke_once():
    both = sorted(silhouettes() + silhouettes(30, source="b"), key=lambda seen: seen.time)
    assert kinds(spot(both)) == PLAYED


def test_time_may_go_back_or_leap():
    points = [*silhouettes(start=50), *silhouettes(), *silhouettes(start=1e9)]
    assert kinds(spot(points)) == PLAYED * 3


def test_what_was_said_does_not_depend_on_the_future():
    seen = silhouettes()
    first = spot(seen)[0]
    frozen = [
        s if s.time <= first.time else msgspec.structs.replace(s, parts=seen[0].parts) for s in seen
    ]
    assert spot(frozen) == [first]


@pytest.mark.parametrize("method", ["network", "key_postures"])
def test_a_still_or_empty_silhouette_is_no_stroke(method):
    seen = silhouettes()
    for parts in (seen[-1].parts, (memoryview(bytes(seen[0].parts[0].nbytes)),)):
        assert not spot([msgspec.structs.replace(s, parts=parts) for s in seen], method=method)


def test_nothing_compiles_after_warming_up():
    PostureSpotter(PostureSettings()).warm_up()
    compiled = len(normalise.signatures)
    seen = silhouettes()[0]
    spot([seen, msgspec.structs.replace(seen, time=0.1, parts=(np.array(seen.parts[0]).data,))])
    assert len(normalise.signatures) == compiled


def test_a_mask_of_the_wrong_size_is_refused():
    short = msgspec.structs.replace(silhouettes()[0], parts=(memoryview(b"abc"),))
    with pytest.raises(StreamerError, match="one part"):
        list(PostureSpotter(PostureSettings()).handle(short))


def test_broadcast_rallies(data):
    scores = score_rallies(data / "rallies")
    assert scores["network"]["found"] == scores["network"]["strokes"] == 9
    assert scores["network"]["false"] <= 1
    assert scores["key_postures"]["found"] >= 2
