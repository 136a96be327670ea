import asyncio
import contextlib
import shutil
import signal
import socket
import subprocess
import threading
import time
from itertools import pairwise
from types import SimpleNamespace

import pytest

from streamer.bus.ports import free_port
from streamer.errors import StreamerError
from streamer.secrets import Secret
from streamer.sources.video import backlog
from streamer.sources.video.live import capture, probe
from streamer.sources.video.settings import CameraSettings
from tests.sources.video.clips import PASSWORD, Collector, scene, until, write_video

needs_srt = pytest.mark.skipif(not shutil.which("srt-live-transmit"), reason="install srt-tools")


@pytest.fixture
def password(monkeypatch):
    monkeypatch.setenv("CAMERA_PASSWORD", PASSWORD)
    return Secret(env="CAMERA_PASSWORD")


@contextlib.asynccontextmanager
async def watching(**settings):
    port = Collector()
    task = asyncio.create_task(capture(CameraSettings(name="baseline", **settings), port))
    try:
        yield port
        assert not task.done()
    finally:
        task.cancel()
        await asyncio.wait([task])


async def more_frames(port, count=5):
    goal = len(port.frames) + count
    await until(lambda: len(port.frames) >= goal and port.status.problem is None)


async def test_rtsp_comes_back_after_a_drop_and_after_a_stall(server, password, caplog):
    url = f"rtsp://127.0.0.1:{server.rtsp}/locked"
    async with watching(url=url, user="viewer", password=password, timeout=1) as port:
        await more_frames(port)
        server.kill()
        await until(lambda: port.status.problem)
        server.start()
        await more_frames(port)
        reconnects = port.status.facts["reconnects"]
        server.process.send_signal(signal.SIGSTOP)
        await until(lambda: port.status.facts["reconnects"] > reconnects)
        assert port.status.problem
        server.process.send_signal(signal.SIGCONT)
        await more_frames(port)
    assert all(a.time < b.time and a.index < b.index for a, b in pairwise(port.frames))
    assert {(frame.source, frame.width) for frame in port.frames} == {("baseline", 160)}
    assert "reconnecting" in caplog.text
    assert "secret" not in caplog.text


async def test_a_wrong_password_is_named_and_never_shown(server, password, caplog):
    url = f"rtsp://127.0.0.1:{server.rtsp}/locked"
    async with watching(url=url, user="stranger", password=password) as port:
        await until(lambda: "Unauthorized" in port.status.problem)
    assert "secret" not in caplog.text + port.status.problem


@needs_srt
async def test_srt_is_called_with_its_passphrase(server, password):
    url = f"srt://127.0.0.1:{server.srt}?streamid=read:open&latency=40"
    async with watching(url=url, password=password) as port:
        await more_frames(port)
    with pytest.raises(StreamerError):
        probe(CameraSettings(name="a", url=url))


@needs_srt
async def test_srt_waits_for_a_sender_to_call(tmp_path):
    content = write_video(tmp_path / "a.ts", [scene(n) for n in range(50)], g="5").read_bytes()
    url = f"srt://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
    command = ["srt-live-transmit", "-q", "-chunk:1316", "file://con", url]
    async with watching(url=f"{url}?mode=listener") as port:
        with subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0) as sender:
            for _ in range(300):
                if len(port.frames) < 5:
                    sender.stdin.write(content)
                    await asyncio.sleep(0.2)
            sender.kill()
    assert len(port.frames) >= 5


async def test_a_file_plays_in_real_time_and_loops(tmp_path):
    path = write_video(tmp_path / "a.mp4", [scene(n) for n in range(10)])
    start = time.monotonic()
    async with watching(file=path, rotate=90) as port:
        await until(lambda: port.frames and port.frames[-1].index >= 25)
    assert time.monotonic() - start >= 24 / 25
    assert all(a.time < b.time for a, b in pairwise(port.frames))
    assert port.frames[0].planes()[0][4, -5] > 200


async def test_a_busy_loop_gets_only_the_newest_frame(tmp_path):
    path = write_video(tmp_path / "a.mp4", [scene(n) for n in range(20)])
    async with watching(file=path, loop=False) as port:
        await until(lambda: port.frames)
        time.sleep(0.5)
        await until(lambda: port.status.problem == "the file has ended")
    assert port.status.facts["dropped"] == 20 - len(port.frames) > 0


async def test_a_corrupt_file_is_reported_until_it_is_mended(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_bytes(b"not a video" * 99)
    async with watching(file=path) as port:
        await until(lambda: "Invalid data" in port.status.problem)
        write_video(tmp_path / "b.mp4", [scene(0)] * 10).replace(path)
        await more_frames(port)


def test_a_capture_cards_packed_interlaced_pictures_are_converted():
    card = "testsrc=size=1920x1080:rate=25,format=uyvy422"
    camera = CameraSettings(name="a", device=card, driver="lavfi", interlaced=True)
    assert probe(camera) == "1920x1080 wrapped_avframe at 25 frames a second"


def test_a_missing_device_is_a_clear_error(tmp_path):
    with pytest.raises(StreamerError, match="No such file"):
        probe(CameraSettings(name="a", device=str(tmp_path / "video0")))


def test_a_late_decoder_jumps_to_the_newest_key_frame(monkeypatch):
    monkeypatch.setattr(backlog, "LONGEST_WAIT", -1)
    arrived = threading.Event()

    def packets():
        yield from (SimpleNamespace(pts=n, size=1, is_keyframe=n % 10 == 0) for n in range(33))
        arrived.set()

    with backlog.Backlog(packets()) as waiting:
        arrived.wait()
        assert [packet.pts for packet in waiting] == [30, 31, 32]
    assert waiting.skipped == 30


@pytest.mark.parametrize(
    "url",
    [
        "rtsp://admin:hunter2@127.0.0.1/live",
        "rtsp://admin:hun?ter2@127.0.0.1/live",
        "srt://127.0.0.1:9000?passphrase=hunter2",
        "http://127.0.0.1/video?user=a&pwd=hunter2",
    ],
)
def test_a_password_in_the_url_is_refused_without_being_repeated(url):
    with pytest.raises(ValueError, match="credentials") as refusal:
        CameraSettings(name="a", url=url)
    assert "ter2" not in str(refusal.value)


@pytest.mark.parametrize("place", [{}, {"url": "127.0.0.1"}, {"url": "srt://127.0.0.1"}])
def test_a_camera_needs_one_whole_address(place):
    with pytest.raises(ValueError, match="camera"):
        CameraSettings(name="a", **place)
