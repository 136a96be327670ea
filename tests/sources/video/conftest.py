"""A real RTSP and SRT server on loopback, with a camera that publishes to it."""

import contextlib
import json
import shutil
import socket
import subprocess
import threading
import time

import av
import pytest

from streamer.bus.ports import free_port
from tests.sources.video.clips import PASSWORD, scene


class Server:
    def __init__(self, folder):
        self.rtsp, self.srt = free_port(), free_port(socket.SOCK_DGRAM)
        self._config = folder / "mediamtx.yml"
        reader = {"user": "viewer", "pass": PASSWORD, "permissions": [{"action": "read"}]}
        config = {
            **dict.fromkeys(("rtmp", "hls", "webrtc"), False),
            "logLevel": "error",
            "rtspAddress": f"127.0.0.1:{self.rtsp}",
            "rtspTransports": ["tcp"],
            "srtAddress": f"127.0.0.1:{self.srt}",
            "authInternalUsers": [
                reader,
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": "any", "permissions": [{"action": "read", "path": "open"}]},
            ],
            "paths": {"open": {"srtReadPassphrase": PASSWORD}, "locked": {}},
        }
        self._config.write_text(json.dumps(config))
        self._closed = threading.Event()
        self.start()
        for path in config["paths"]:
            threading.Thread(target=self._publish, args=(path,), daemon=True).start()

    def start(self):
        self.process = subprocess.Popen(["mediamtx", self._config], cwd=self._config.parent)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        self._closed.set()
        self.kill()

    def _publish(self, path):
        url, options = f"rtsp://127.0.0.1:{self.rtsp}/{path}", {"rtsp_transport": "tcp"}
        encoding = {"preset": "ultrafast", "tune": "zerolatency", "g": "10"}
        while not self._closed.wait(0.1):
            with contextlib.suppress(av.FFmpegError), av.open(url, "w", "rtsp", options) as output:
                stream = output.add_stream("libx264", 25, encoding, width=160, height=96)
                start, number = time.monotonic(), 0
                while not self._closed.wait(start + number / 25 - time.monotonic()):
                    picture = av.VideoFrame.from_ndarray(scene(number), "rgb24")
                    picture.pts, number = number, number + 1
                    output.mux(stream.encode(picture))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("mediamtx"):
        pytest.skip("install mediamtx (conda-forge has it) to test against an RTSP server")
    with contextlib.closing(Server(tmp_path_factory.mktemp("mediamtx"))) as running:
        yield running
