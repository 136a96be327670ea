from hypothesis import given
from hypothesis import strategies as st

from streamer.bus.envelope import Envelope, Via
from streamer.bus.inbox import Inbox
from streamer.messages.tracking import Ball
from streamer.messages.vision import Track


def track(time, source, lossless=False):
    return Envelope(Track(time=time, source=source, frame=0, players=[]), Via(lossless=lossless))


def drained(inbox):
    return [inbox.get().message for _ in range(len(inbox))]


@given(st.lists(st.sampled_from(["ball", "left", "right"])))
def test_every_event_and_each_sources_newest_come_out_and_the_rest_is_counted(kinds):
    dropped = []
    inbox = Inbox(dropped.append)
    for time, kind in enumerate(kinds):
        inbox.put(Envelope(Ball(time=time)) if kind == "ball" else track(time, kind))
    out = drained(inbox)
    events = [time for time, kind in enumerate(kinds) if kind == "ball"]
    newest = {kind: time for time, kind in enumerate(kinds) if kind != "ball"}
    assert [m.time for m in out if isinstance(m, Ball)] == events
    assert {m.source: m.time for m in out if isinstance(m, Track)} == newest
    assert len(out) + len(dropped) == len(kinds)


def test_overloaded_cameras_take_turns():
    inbox = Inbox(lambda _: None)
    served = []
    for time in range(6):
        inbox.put(track(time, "left"))
        inbox.put(track(time, "right"))
        served.append(inbox.get().message.source)
    assert served == ["left", "right"] * 3


def test_nothing_is_dropped_from_a_sender_that_waits():
    inbox = Inbox(None)
    for time in range(5):
        inbox.put(track(time, "left", lossless=True))
    assert [message.time for message in drained(inbox)] == list(range(5))
