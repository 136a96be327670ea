import asyncio
import signal
import subprocess
import sys
import threading
import time

import pytest
import typer
from msgspec.structs import replace
from typer.testing import CliRunner

from streamer.cli import calibrate
from streamer.config import load_config
from streamer.errors import StreamerError
from streamer.messages.steering import HeadMode
from streamer.simulation.head.service import SimulatedHead
from streamer.storage import state
from tests.steering.drivers.test_service import head_for
from tests.steering.test_aiming import MOUNT, marks_from

PROFILES = """
[true]
like = "srg-300h"
pan_speeds = [6, 30]
tilt_speeds = [12]
zoom_speeds = [20]

[guessed]
like = "true"
pan_speeds = [4, 20]
"""


def configure(folder, extra):
    (folder / "profiles.toml").write_text(PROFILES)
    (path := folder / "court.toml").write_text(
        f'state = "state"\n[[heads]]\nname = "a"\nprotocol = "visca"\nprofiles = "profiles.toml"\n'
        f"port = {head_for('visca').port}\n{extra}"
    )
    return path


def run(*arguments, answers=None):
    app = typer.Typer()
    app.command()(calibrate.command)
    return (
        CliRunner().invoke(app, list(map(str, arguments)), answers, catch_exceptions=False).output
    )


@pytest.fixture
def camera(tmp_path):
    """A config, and behind it a head that is quicker and slower to answer than the config says."""
    path = configure(tmp_path, 'profile = "guessed"')
    [head] = load_config(path).heads
    simulated = SimulatedHead(replace(head, profile="true", delay=0.3))
    ready, done = threading.Event(), threading.Event()

    async def serve():
        async with simulated.serving():
            ready.set()
            await asyncio.to_thread(done.wait)

    thread = threading.Thread(target=asyncio.run, args=[serve()])
    thread.start()
    assert ready.wait(60)
    yield path, simulated
    done.set()
    thread.join()


def test_a_user_aims_at_landmarks_and_the_head_is_timed(camera, monkeypatch):
    path, simulated = camera

    def aim(prompt, **_):
        name = prompt.split()[2].rstrip(",")
        return "ok" if name != "near-t" and simulated.aim(*marks_from(MOUNT, [name])[name]) else "s"

    monkeypatch.setattr(typer, "prompt", aim)
    assert "Residual: 0.0" in run(path, "--no-timing")
    assert "Delay" in run(path, "--no-aim", answers="y\n")
    [saved] = state.load(path.parent / "state")
    assert saved.mount.position == pytest.approx(MOUNT.position, abs=0.1)
    assert saved.dynamics.pan_speeds == pytest.approx((6, 30), rel=0.25)
    assert saved.dynamics.delay == pytest.approx(0.33, abs=0.12)


def test_a_simulated_head_aims_itself(tmp_path):
    path = configure(
        tmp_path, "simulated = true\nposition = [25, -3, 4]\nfacing = 170\npan_limits = [-90, 40]"
    )
    report = run(path, "--no-timing")
    assert "facing 170.0" in report and "limits keep it from far-left-corner" in report


def test_an_unknown_or_stopped_head_is_refused(tmp_path):
    path = configure(tmp_path, "simulated = true")
    with pytest.raises(StreamerError, match="choose a"):
        run(path, "--head", "b")
    flags = {"stop": True, "hold": False, "tally": False}
    mode = HeadMode(time=0, head="a", role="wide", subject=None, tightness=0.5, **flags)
    state.save(tmp_path / "state", mode)
    with pytest.raises(StreamerError, match="STOP"):
        run(path)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_in_mid_swing_stops_the_head(camera, name):
    path, simulated = camera
    command = [sys.executable, "-m", "streamer", "calibrate", str(path), "--no-aim"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(b"y\n")
        process.stdin.flush()
        while not simulated.mechanics.pan.wanted:
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(signal.Signals[name])
    time.sleep(2 * simulated.head.delay)
    simulated.pose()
    assert process.returncode and not simulated.mechanics.pan.wanted
