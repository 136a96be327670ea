import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import msgspec
import numpy as np
import pytest

from streamer.errors import StreamerError
from streamer.messages.base import Message
from streamer.messages.motion import Markers, Serve, Skeleton, Stroke, Swing
from streamer.motion import graph
from streamer.motion.processor import MAX_SUBJECTS, Motion
from streamer.motion.settings import LabSettings, MotionSettings
from streamer.motion.strokes import Spotter
from streamer.motion.takes import assemble, swing
from streamer.sources.mocap import files
from trainers.strokes.idle import idle_motion
from trainers.strokes.scoring import frames, outputs_of, spot
from trainers.strokes.trials import mirrored, occluded, resampled

ALTERATIONS = {
    "clean": lambda take: take,
    "left-handed": mirrored,
    "occluded": occluded,
    "30 Hz": lambda take: resampled(take, 30),
    "360 Hz": lambda take: resampled(take, 360),
    "hours off": lambda take: replace(take, times=take.times + 1.7e9),
}


def worker(**settings):
    return Motion(MotionSettings(**settings))


def messages(take, **fields):
    return [
        msgspec.structs.replace(m, **fields) for m in frames(take.names, take.times, take.points)
    ]


@pytest.mark.parametrize("alter", ALTERATIONS.values(), ids=ALTERATIONS)
def test_a_simulated_rally_is_named_in_time(rally, shots, alter):
    take = alter(rally)
    strokes = spot(worker(), take)
    assert [stroke.kind for stroke in strokes] == [kind for _, kind in shots]
    for stroke, (time, _) in zip(strokes, shots, strict=True):
        assert stroke.contact_time - take.times[0] == pytest.approx(time, abs=0.25)
        assert stroke.time - stroke.contact_time < 0.4


@pytest.mark.parametrize("alter", ALTERATIONS.values(), ids=ALTERATIONS)
def test_real_serves_on_a_rig_never_trained_on(real_serves, alter):
    take = alter(real_serves)
    strokes = spot(worker(), take)
    assert [stroke.kind for stroke in strokes] == ["serve"] * 5
    times = [stroke.contact_time - take.times[0] for stroke in strokes]
    assert np.allclose(times, [4.0, 7.64, 11.16, 14.9, 18.58], atol=0.15)


def test_real_serves_are_measured_and_not_predicted(real_serves):
    for serve in outputs_of(Serve, worker(), messages(real_serves)):
        assert 1.8 < serve.contact_height < 2.3
        assert (serve.speed_of, serve.hand, serve.outcome) == ("hand", "right", None)
        assert 10 < serve.speed < 16
        assert 0.2 < serve.drive_lead < serve.toss_lead < 1


def test_two_real_subjects_and_a_real_walk(data):
    folder = data / "marker-files"
    both = files.read(folder / "kineticstoolkit/kinematics_tennis_serve_2players.c3d")
    strokes = outputs_of(Stroke, worker(), both)
    assert [(s.player, s.kind) for s in strokes] == [("Viktor", "serve"), ("Derrick", "serve")] * 3
    assert not outputs_of(Stroke, worker(), files.read(folder / "ezc3d-testFiles/Qualisys.c3d"))


@pytest.mark.parametrize(("player", "other"), [("Ann", "B"), ("b", "b")])
def test_two_people_in_view_never_share_a_name(rally, player, other):
    def names(company):
        pairs = zip(messages(rally, subject="A"), messages(company, subject="B"), strict=True)
        played = [message for pair in pairs for message in pair]
        return {stroke.player for stroke in outputs_of(Stroke, worker(player=player), played)}

    assert names(rally) == {"A", other}
    assert names(replace(rally, points=rally.points * np.nan)) == {player}


def test_walking_waiting_and_bouncing_give_no_stroke():
    motion, random = worker(), np.random.default_rng(99)
    for _ in range(30):
        nodes = idle_motion(random)
        assert not outputs_of(
            Stroke, motion, frames(graph.NODES, np.arange(len(nodes)) / 100, nodes)
        )


def test_a_doubtful_swing_counts_only_in_a_rally():
    ring = np.zeros((400, len(graph.NODES), 4), np.float32)

    def found(*swings):
        model = Mock(**{"chances.side_effect": [[chance] + [0] * 5 for _, chance in swings]})
        spotter = Spotter(model, MotionSettings())
        return [bool(spotter.judge(ring, at, at + 31, "right", "right")) for at, _ in swings]

    assert found((100, 0.5), (300, 0.7), (500, 0.5), (1200, 0.5)) == [False, True, True, False]
    ring[:80] = np.nan
    assert found((90, 0.7), (100, 0.9)) == [False, True]


@pytest.mark.parametrize(("serve", "smash", "early"), [(0.44, 0.52, True), (0.44, 0, False)])
def test_a_serve_that_begins_like_a_smash_is_still_answered_early(serve, smash, early):
    model = Mock(**{"chances.return_value": [0, 0, serve, smash, 0, 0]})
    ring = np.zeros((400, len(graph.NODES), 4), np.float32)
    assert Spotter(model, MotionSettings()).is_serve(ring, 200, 219, "right", None) == early


def test_no_output_depends_on_a_later_frame(rally, shots):
    cut = round(100 * shots[1][0]) + 40
    gappy = occluded(rally)
    changed = replace(
        gappy, points=np.concatenate([gappy.points[:cut], gappy.points[: cut - 1 : -1]])
    )

    def early(take):
        outputs = outputs_of(Message, worker(), messages(take))
        return [output for output in outputs if output.time < rally.times[cut]]

    assert sum(isinstance(output, Stroke) for output in early(gappy)) == 2
    assert early(changed) == early(gappy)


def test_a_stroke_at_the_very_end_is_flushed(rally, shots):
    time, kind = shots[1]
    outputs = outputs_of(Stroke | Swing, worker(), messages(rally)[: round(100 * time) + 15])
    assert [(type(output), output.kind) for output in outputs[-2:]] == [
        (Stroke, kind),
        (Swing, kind),
    ]


def test_time_may_go_back_and_frames_may_repeat(rally, shots):
    once = messages(rally)
    stuttering = [message for pair in zip(once, [once[0], *once], strict=False) for message in pair]
    strokes = outputs_of(Stroke, worker(), once + stuttering)
    assert strokes[: len(shots)] == strokes[len(shots) :] != []


def test_a_set_hand_is_believed(rally, shots):
    assert len(spot(worker(hand="right"), rally)) == len(shots)
    assert "serve" not in [stroke.kind for stroke in spot(worker(hand="left"), rally)]


def test_a_slow_rehearsal_after_real_swings_is_no_stroke(rally, shots):
    time, _ = shots[1]
    points = rally.points[round(100 * time) - 130 : round(100 * time) + 70]
    times = np.arange(len(points)) / 100

    def count(rehearsal):
        takes = [(times, points), (times + 2.5, points), (times * 1.4 + 5, points)]
        played = [m for own, frame in takes for m in frames(rally.names, own, frame)]
        strokes = outputs_of(Stroke, worker(rehearsal=rehearsal), played)
        return sum(6.5 < stroke.contact_time < 7.1 for stroke in strokes)

    assert (count(0), count(0.85)) == (1, 0)


def test_a_swing_is_the_same_for_either_hand_and_as_from_the_whole_take(rally):
    right, left = (outputs_of(Swing, worker(), messages(t))[1] for t in (rally, mirrored(rally)))
    expected = swing(assemble(rally.times, rally.points, rally.names), right.contact_time, "right")
    assert (right.hand, left.hand, right.named, right.rig) == (
        "right",
        "left",
        False,
        "plug-in-gait",
    )
    for message in (right, left):
        nodes = np.frombuffer(message.parts[0], np.float32).reshape(expected.shape)
        assert np.allclose(nodes, expected, atol=1e-4)


def test_the_lab_gives_the_end_and_places_the_skeleton(rally):
    plain, turned = (
        outputs_of(Stroke | Skeleton, worker(lab=LabSettings(heading=h)), messages(rally))
        for h in (0, 180)
    )
    assert {plain[-1].player, turned[-1].player} == {"near", "far"}
    assert plain[0].nodes[0][0] == pytest.approx(-turned[0].nodes[0][0])


def test_markers_that_fit_no_set_are_refused_once_and_stay_in_the_status(rally):
    motion = worker()
    frame = Markers(time=0, names=("A",), subject="arm", parts=(memoryview(bytes(12)),))
    with pytest.raises(StreamerError, match=r"arm: .*lacking joints: head"):
        list(motion.handle(frame))
    assert not list(motion.handle(frame))
    assert "fit no marker set" in motion.status().problem
    list(motion.handle(messages(rally)[500]))
    assert motion.status().problem is None


@pytest.mark.parametrize("parts", [(), (memoryview(bytes(8)),)])
def test_a_frame_of_the_wrong_size_is_refused_and_the_stream_goes_on(rally, shots, parts):
    motion = worker()
    with pytest.raises(StreamerError, match="need one part"):
        list(motion.handle(Markers(time=0, names=rally.names, parts=parts)))
    assert len(spot(motion, rally)) == len(shots)


def test_millimetres_are_reported(rally):
    motion = worker()
    list(motion.handle(messages(replace(rally, points=rally.points * 1000))[0]))
    assert "metres" in motion.status().problem


def test_y_up_is_reported_but_a_fall_is_not(rally):
    standing, lying = messages(rally), messages(replace(rally, points=rally.points[..., [0, 2, 1]]))
    for played, complains in ((lying[:20], True), (standing[:10] + lying[10:20], False)):
        motion = worker()
        for message in played:
            list(motion.handle(message))
            problem = motion.status().problem
        assert ("z up" in (problem or "")) == complains


def test_subjects_are_limited_and_those_who_left_make_room(rally):
    motion, first = worker(), messages(rally)[0]
    for number in range(MAX_SUBJECTS):
        list(motion.handle(msgspec.structs.replace(first, subject=str(number))))
    with pytest.raises(StreamerError, match="more than 16"):
        list(motion.handle(first))
    list(motion.handle(first.shifted(5)))
    assert len(motion.subjects) == 1


def test_nothing_compiles_after_warm_up():
    script = """
from streamer.motion import assembly, features
from streamer.motion.processor import Markers, Motion, MotionSettings
from streamer.simulation import match

def loaded():
    kernels = (*vars(assembly).values(), *vars(features).values())
    return [len(kernel.signatures) for kernel in kernels if hasattr(kernel, "signatures")]

motion = Motion(MotionSettings())
motion.warm_up()
ready = loaded()
frames = [m for m in match.messages(seconds=5, size=None) if isinstance(m, Markers)]
topics = {out.stream.topic for frame in frames for out in motion.handle(frame)}
assert topics == {"stroke", "serve", "swing", "skeleton"} and loaded() == ready
"""
    subprocess.run([sys.executable, "-c", script], check=True)
