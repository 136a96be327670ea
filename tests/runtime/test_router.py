from streamer.bus.envelope import Envelope
from streamer.contracts import Processor
from streamer.messages.memory import Memories, Recall
from streamer.messages.system import Tick
from streamer.messages.tracking import Ball, Lineup, PointEnd
from streamer.runtime.offline import drive, route
from streamer.runtime.router import Worker
from streamer.storage.librarian import Librarian


class Log(Processor):
    def __init__(self, *inputs):
        self.inputs, self.seen = inputs, []

    def handle(self, message):
        self.seen.append((message.stream.topic, message.time))
        return ()


class Asker(Log):
    def handle(self, message):
        super().handle(message)
        if isinstance(message, Ball):
            yield Recall(time=message.time, player="A", kind="shot", limit=1)
            yield PointEnd(time=message.time, ending="let")
            self.seen.append("done")


def test_an_answer_waits_until_the_asker_has_finished():
    asker = Asker(Ball, Memories)
    list(drive([asker, Librarian(None)], [Ball(time=1)]))
    assert asker.seen == [("ball", 1), "done", ("memories", 1)]


def test_a_processor_hears_a_cause_before_its_effect():
    last = Log(Ball, PointEnd)
    list(drive([Asker(Ball), last], [Ball(time=1)]))
    assert last.seen == [("ball", 1), ("point_end", 1)]


def test_ticks_fill_gaps_but_not_all_of_a_long_silence():
    clocked = Log(Ball, Tick)
    list(drive([clocked], [Ball(time=0), Ball(time=2.5), Ball(time=1e9)]))
    assert clocked.seen[:5] == [("ball", 0), ("tick", 0), ("tick", 1), ("tick", 2), ("ball", 2.5)]
    assert len(clocked.seen) < 70


def test_a_processor_built_late_is_told_what_was_kept():
    late = Log(Ball, Lineup)
    messages = [Lineup(time=0), Lineup(time=1), Ball(time=2)]
    list(route([Worker("late", lambda: late, (Ball,))], map(Envelope, messages)))
    assert late.seen == [("lineup", 1), ("ball", 2)]
