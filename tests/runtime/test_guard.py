from streamer.bus.envelope import Envelope, Via
from streamer.config import Config
from streamer.contracts import Processor
from streamer.errors import StreamerError
from streamer.messages.tracking import Ball, Lineup
from streamer.messages.vision import Calibration
from streamer.runtime.guard import GuardedWorker
from streamer.steering.settings import HeadSettings


class Tally(Processor):
    """Answers each ball with the times of all that it has been given."""

    inputs = (Ball, Lineup)

    def __init__(self):
        self.seen = []

    def handle(self, message):
        if message.source == "bad":
            raise StreamerError("that will not do")
        self.seen.append(message.time)
        if message.source == "bug":
            raise KeyError("oops")
        yield Ball(time=0, point=" ".join(map(str, self.seen)))


def started(name="rally", **config):
    worker = GuardedWorker(name, Config(**config))
    worker.build = Tally
    worker.start()
    return worker


def answer(worker, message, **via):
    outputs = list(worker.handle(Envelope(message, Via(**via))))
    return outputs[-1].point if outputs else None


def test_bad_input_is_named_in_health_for_a_while_and_costs_no_state():
    worker = started()
    answer(worker, Ball(time=1))
    assert answer(worker, Ball(time=2, source="bad")) is None
    assert answer(worker, Ball(time=3)) == "1 3"
    assert "that will not do" in worker.status(100).problem
    assert (worker.status(200).problem, worker.status(200).facts) == (None, {"refused": 1})


def test_a_processor_that_throws_is_built_again_with_what_was_kept():
    worker = started()
    for message in (Lineup(time=1), Ball(time=2), Ball(time=3, source="bug")):
        answer(worker, message)
    assert answer(worker, Ball(time=4)) == "1 4"
    assert "KeyError" in worker.status(0).problem


def test_a_replay_leaves_no_trace_in_the_live_processor():
    worker = started()
    answer(worker, Ball(time=1))
    answer(worker, Lineup(time=2), replay=True)
    assert answer(worker, Ball(time=3), replay=True) == "2 3"
    assert answer(worker, Ball(time=4)) == "1 4"


def test_a_replay_reaches_steering_only_if_no_head_is_real():
    for simulated, expected in ((True, "1"), (False, None)):
        head = HeadSettings(name="one", protocol="visca", simulated=simulated)
        assert answer(started("steering", heads=(head,)), Ball(time=1), replay=True) == expected


def test_a_replay_that_seeks_begins_afresh_and_hears_the_operator():
    worker = started()
    assert answer(worker, Ball(time=1), replay=True, sender="first") == "1"
    answer(worker, Calibration(time=2, camera="main", landmarks={}))
    assert answer(worker, Ball(time=3), replay=True, sender="first") == "1 2 3"
    assert answer(worker, Ball(time=4), replay=True, sender="second") == "2 4"
    assert answer(worker, Ball(time=5), replay=True, sender="first") == "2 4 5"
