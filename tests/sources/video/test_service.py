import os
import signal

from tests.sources.video.clips import scene, write_video
from tools.court import Court, until


def test_a_crashed_decoder_takes_nothing_else_down(tmp_path):
    write_video(tmp_path / "a.mp4", [scene(n, 640, 360) for n in range(25)])
    with Court(tmp_path, '[[cameras]]\nname = "main"\nfile = "a.mp4"') as court:
        tracks = court.start().listen("track").heard["track"]
        until(lambda: tracks, "a track")
        before = court.pids()
        (camera,) = (name for name in before if "main" in name)
        os.kill(before.pop(camera), signal.SIGSEGV)
        until(lambda: len(court.logged(f"started {camera}")) == 2, "the camera's restart")
        heard = len(tracks)
        until(lambda: len(tracks) > heard + 25, "more tracks")
        assert before.items() < court.pids().items()
        assert tracks[-1]["source"] == "main"
