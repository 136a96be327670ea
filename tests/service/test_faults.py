"""Real processes, really killed. tools/faults has the long forms."""

import math
import os
import resource
import signal
import time

import pytest

from streamer.storage.memories import MemoryStore
from streamer.storage.recording.reader import Recording
from tools.court import Court, streamer, until
from tools.faults.kills import kill_repeatedly

pytestmark = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")


def run_about(court):
    """Send a sighting of a player who never stands still."""
    now = time.time()
    player = {"side": "near", "x": -12, "y": 6 * math.sin(now)}
    court.publish("track", time=now, frame=0, players=[player])


def until_turning(court, head):
    until(lambda: run_about(court) or head.moving(), "the head to turn")


def test_no_failure_leaves_the_head_turning(tmp_path, head):
    with Court(tmp_path, head.table) as court:
        court.start().listen()
        for number in (signal.SIGKILL, signal.SIGSTOP):
            until_turning(court, head)
            os.kill(core := court.pids()["core"], number)
            until(lambda: not head.moving(), "the supervisor's stop")
            until(lambda: court.pids()["core"] != core, "a restart")
            court.health()
        assert court.logged("core hung")
        until_turning(court, head)
        until(lambda: not head.moving(), "a stop on stale input")
        for number in (signal.SIGKILL, signal.SIGTERM):
            until_turning(court, head)
            court.stop(number)
            until(lambda: not head.moving(), "steering's own stop", seconds=5)
            if number == signal.SIGKILL:
                court.start()


def test_a_replay_moves_no_real_head_and_stop_outlasts_a_restart(tmp_path, head, rallies):
    with Court(tmp_path, head.table) as court:
        court.start().listen("forecast", "head_mode")
        pose = head.pose()
        assert court.replay(rallies, "--speed", 20).wait() == 0
        court.health()
        assert court.heard["forecast"]
        assert head.pose() == pose
        court.publish("head_command", time=0, stop=True)
        until(lambda: any("true" in f.read_text() for f in tmp_path.glob("*/kept/head_mode*.json")))
        court.kill_all()
        court.start().health()
        for _ in range(50):
            run_about(court)
            time.sleep(0.02)
        assert head.pose() == pose


def test_a_dead_process_and_a_full_disk_lose_no_shots(tmp_path, rallies):
    streamer("analyze", rallies, "--memory", tmp_path / "expected.db", "--topic", "stroke")
    expected = MemoryStore(tmp_path / "expected.db").players()
    with Court(tmp_path, "[recording]\non = true") as court:
        court.start().listen().healthy()
        os.kill(desk := court.pids()["desk"], signal.SIGSTOP)
        court.problem("process desk")
        until(lambda: court.pids()["desk"] != desk)
        court.healthy()

        writers = [court.pids()[name] for name in ("desk", "recorder")]
        for pid in writers:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        assert court.replay(rallies, "--speed", "max", "--as-live").wait() == 0
        court.problem("recording has paused")
        court.problem("new shots wait")
        for pid in writers:
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        file = court.healthy()["workers"]["recorder"]["facts"]["file"]
        court.stop()
        assert MemoryStore(court.memory).players() == expected
        assert Recording(tmp_path / file).contents()[1]["health"]
        assert len(list(tmp_path.glob("recordings/*"))) >= 2


def test_kills_at_random_moments(tmp_path):
    result = kill_repeatedly(tmp_path, kills=3, seed=1)
    assert result.shots > 0
    assert (result.doubled, result.lost, result.unreadable) == (0, 0, 0)
