"""One real service, met as senders and subscribers meet it."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from streamer.storage.memories import MemoryStore
from streamer.storage.recording.reader import Recording
from tools.court import STREAMER, Court, streamer, until

CLIENTS = Path(__file__).parents[2] / "tools" / "clients"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Court(
        tmp_path_factory.mktemp("court"), '[[heads]]\nname = "one"\nsubject = "near"'
    ) as court:
        yield court.start().listen("forecast", "track", "stroke", "ball", "replay_state")


@pytest.fixture
def court(service):
    service.health()
    for topic in service.heard.keys() - {"health"}:
        service.heard[topic].clear()
    return service


def row(health, topic, source=""):
    rows = [r for r in health["streams"] if (r["topic"], r["source"]) == (topic, source)]
    return rows[0] if rows else {"count": 0, "dropped": 0, "malformed": 0}


def client(name, *arguments):
    return [sys.executable, CLIENTS / name, *arguments]


def shots(court):
    with MemoryStore(court.memory) as store:
        return store.players()


def test_the_example_publisher_and_subscriber(court):
    with subprocess.Popen(client("subscribe.py", court.outputs), stdout=subprocess.PIPE) as reader:
        try:
            lines = map(json.loads, reader.stdout)
            next(lines)
            subprocess.run(client("publish_ball.py", court.inputs), check=True)
            forecast = next(line for line in lines if line["topic"] == "forecast")
        finally:
            reader.kill()
    assert (forecast["strike"], forecast["stage"], forecast["player"]) == (1, "hit", "far")
    assert np.sum(forecast["heatmap"]) == pytest.approx(1, abs=0.01)


def test_the_example_publishers_of_frames_and_markers(court, data):
    take = data / "marker-files/kineticstoolkit/kinematics_tennis_serve.c3d"
    clip = data / "rallies/video_input6.mp4"
    commands = (
        client("publish_markers.py", take, court.inputs),
        client("publish_frames.py", clip, court.inputs),
    )
    publishers = [subprocess.Popen(command) for command in commands]
    try:
        until(lambda: any(len(track["players"]) == 2 for track in court.heard["track"]))
        until(
            lambda: any(
                (s["kind"], s["sensor"]) == ("serve", "mocap") for s in court.heard["stroke"]
            )
        )
    finally:
        for publisher in publishers:
            publisher.kill()
            publisher.wait()


def test_a_clock_hours_off_and_then_reset_is_mapped_and_both_stamps_are_kept(court):
    stamps = [(500, time.time() + 5 * 3600), (0, 0.25)]
    for seq, stamp in stamps:
        court.publish("ball", time=stamp, seq=seq, source="odd clock")
    until(lambda: len(court.heard["ball"]) == 2)
    for ball, (_, stamp) in zip(court.heard["ball"], stamps, strict=True):
        assert ball["via"]["sent"] == stamp
        assert ball["time"] == pytest.approx(ball["via"]["received"], abs=0.01)


def test_malformed_messages_are_counted_logged_and_skipped(court):
    before = row(court.health(), "ball")["malformed"]
    court.send(b"streamer/court/ball", b"\xc1")
    court.send(b"streamer/court/ball")
    court.publish("ball", time=0, x=float("nan"))
    court.publish("ball", bytes(70 << 20), time=0)
    court.send(b"streamer/elsewhere/ball", b"\x80")
    court.publish("ball", time=0, source="good")
    court.health(lambda health: row(health, "ball")["malformed"] == before + 4)
    assert [ball["source"] for ball in until(lambda: court.heard["ball"])] == ["good"]
    assert all(map(court.logged, ("$.x", "64 MiB", "streamer/elsewhere/ball")))


def test_a_gap_in_a_sequence_is_reported(court):
    for seq in (0, 1, 5, 3):
        court.publish("ball", time=seq / 100, seq=seq, source="lossy")
    court.publish("ball", time=1, seq=2**64 - 1, source="lossy")
    assert row(court.problem("lossy: events were lost"), "ball", "lossy")["dropped"] == 3


def test_under_overload_the_newest_frame_wins_and_every_event_arrives(court):
    picture = bytes(np.random.default_rng(0).integers(0, 255, 640 * 360, np.uint8))
    for n in range(500):
        size = {"width": 640, "height": 360, "format": "gray"}
        court.publish("frame", picture, time=n / 500, seq=n, index=n, source="fast", **size)
        if n % 2:
            court.publish("ball", time=n / 500, source="fast")
    until(lambda: any(t["frame"] == 499 and t["source"] == "fast" for t in court.heard["track"]))
    until(lambda: len(court.heard["ball"]) == 250)
    frames = row(court.problem("frame from fast: silent"), "frame", "fast")
    assert frames["dropped"] > 0
    assert frames["dropped"] + frames["count"] == 500


def test_a_jpeg_is_tracked_after_one_that_claims_a_huge_picture(court):
    jpeg = cv2.imencode(".jpg", np.zeros((240, 320, 3), np.uint8))[1].tobytes()
    size = jpeg.index(b"\xff\xc0") + 5
    court.publish(
        "jpeg", jpeg[:size] + b"\xff\x00\xff\x00" + jpeg[size + 4 :], time=0, source="small"
    )
    court.problem("refused jpeg")
    court.publish("jpeg", jpeg, time=1, source="small", index=1)
    until(lambda: any((t["source"], t["frame"]) == ("small", 1) for t in court.heard["track"]))


def test_a_fast_replay_loses_nothing_and_is_remembered_only_when_told(court, rallies):
    lines = streamer("analyze", rallies, "--topic", "forecast").stdout.splitlines()
    expected = [(f["point"], f["strike"], f["stage"]) for f in map(json.loads, lines)]
    assert court.replay(rallies, "--speed", "max").wait() == 0
    until(lambda: len(court.heard["ball"]) == Recording(rallies).contents()[1]["ball"])
    court.health()
    assert [(f["point"], f["strike"], f["stage"]) for f in court.heard["forecast"]] == expected
    assert shots(court) == {}
    assert court.replay(rallies, "--speed", "max", "--as-live").wait() == 0
    until(lambda: shots(court).keys() == {"Player A", "Player B"})


def test_the_console_pauses_and_seeks_a_replay(court, rallies):
    replay = court.replay(rallies, "--start", 3, "--speed", 0.05)
    states = court.heard["replay_state"]

    def obeyed(condition, **command):
        court.publish("replay_command", time=0, **command)
        time.sleep(0.2)
        return states and condition(states[-1])

    until(lambda: obeyed(lambda s: s["paused"] and s["position"] == 38, paused=True, seek=38))
    assert until(lambda: court.heard["ball"])[0]["via"]["sent"] == pytest.approx(3, abs=0.03)
    court.publish("replay_command", time=0, paused=False, speed=4)
    assert replay.wait() == 0
    until(lambda: court.heard["ball"][-1]["via"]["sent"] > 39.9)
    assert not [ball for ball in court.heard["ball"] if 10 < ball["via"]["sent"] < 37.9]


def test_record_writes_the_services_streams_until_it_is_signalled(court, tmp_path):
    file = tmp_path / "heard.mcap"
    recorder = subprocess.Popen([*STREAMER, "record", file, "--config", court.config])
    until(lambda: file.exists() and file.stat().st_size > 1000)
    subprocess.run(client("publish_ball.py", court.inputs), check=True)
    court.health()
    recorder.send_signal(signal.SIGTERM)
    assert recorder.wait() == 0
    assert Recording(file).contents()[1]["ball"] == 6
    assert "began after the service" in streamer("analyze", file, "--compare", check=False).stderr


def test_record_and_replay_meet_with_no_service(tmp_path, rallies):
    with Court(tmp_path) as unserved:
        replay = unserved.replay(rallies, "--speed", "max")
        command = ["record", tmp_path / "copy.mcap", "--listen", unserved.inputs]
        recorder = subprocess.Popen([*STREAMER, *command])
        assert replay.wait() == 0
        expected = Recording(rallies).contents()[1]
        until(lambda: Recording(tmp_path / "copy.mcap").contents()[1].items() >= expected.items())
        recorder.terminate()
        assert recorder.wait() == 0


def test_a_second_service_on_the_same_ports_says_why_it_cannot_start(court):
    result = streamer("run", court.config, check=False)
    assert result.returncode == 1
    assert f"cannot listen on {court.inputs}" in result.stderr


def test_doctor_reads_a_running_services_health(court):
    findings = json.loads(streamer("doctor", court.config, "--json", check=False).stdout)
    assert {"subject": "service", "verdict": "ok"}.items() <= next(
        finding for finding in findings if finding["subject"] == "service"
    ).items()
