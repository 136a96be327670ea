import json
from dataclasses import replace
from functools import partial
from random import Random

import av
import numpy as np

from tools.evaluate import steering
from tools.evaluate.rig import runners
from tools.evaluate.rig.reactive import Reactive
from tools.evaluate.rig.runners import Hit
from tools.evaluate.rig.simulated import render, simulated_clips
from tools.evaluate.rig.stage import SLOT, Setup, film


def test_a_runner_reaches_the_ball_within_human_limits():
    hits = [Hit(1.5, "near", (-11.5, 1, 2.7)), Hit(2.3, "far", (13, -3, 1))]
    hits += [Hit(3.6, "near", (-12.5, -4, 1)), Hit(4.9, "far", (12, 4, 1))]
    for hit in hits[1:]:
        path = runners.run(hits, hit.side, 5.5, Random(0))
        assert 0.3 < np.hypot(*(path[round(hit.time / runners.STEP)] - hit.ball[:2])) < 1.8
        pushes = np.hypot(*np.diff(path, 2, axis=0).T) / runners.STEP**2
        assert pushes.max() < runners.ACCELERATION + 1e-6


def test_no_head_sees_its_future():
    [clip] = simulated_clips(1)
    cut = clip.hits[2].time
    past = replace(
        clip,
        tracks=[track for track in clip.tracks if track.time < cut],
        feed=[message for message in clip.feed if message.time < cut],
    )
    whole, short = (film(it, Setup(), steering.ours)["far"] for it in (clip, past))
    slots = int((cut + Setup().delay) / SLOT)
    assert np.array_equal(whole[:slots], short[:slots])
    assert not np.array_equal(whole, short)


def test_both_cameras_are_filmed_side_by_side(tmp_path, monkeypatch):
    monkeypatch.setattr("tools.evaluate.rig.simulated.CONTACTS", 1)
    follower = partial(Reactive, gains=np.array([[0.5, 0.1, 0.2, 2, 0, 0, 0.5, 0]] * 2))
    render(tmp_path / "film.mp4", {"ours": steering.ours, "theirs": follower})
    with av.open(tmp_path / "film.mp4") as container:
        pictures = list(container.decode(video=0))
    assert len(pictures) > 20 and pictures[0].width > 3 * pictures[0].height


def test_we_beat_the_reactive_follower_on_real_contacts(data, capsys, monkeypatch):
    monkeypatch.setattr(steering, "MATCHES", 3)
    steering.command(data, as_json=True, rallies=8)
    scores = json.loads(capsys.readouterr().out)
    ours, reactive = scores["ours"], scores["reactive"]
    assert ours["centring_error"] < 0.7 * reactive["centring_error"]
    assert ours["missed_share"] <= 0.02
