import json
import socket

from streamer.bus.ports import free_address, free_port
from tools.court import Court, simulated_head, streamer


def test_a_sound_config_passes_and_leaves_nothing_behind(tmp_path):
    with Court(tmp_path, simulated_head()) as court:
        assert "fail" not in streamer("doctor", court.config).stdout
    assert not (tmp_path / "streamer-state").exists()


def test_every_failure_says_how_to_mend_it(tmp_path):
    tables = f"""
        [mqtt]
        port = {free_port()}
        [memory]
        venue = "postgresql://nobody@127.0.0.1:{free_port()}/none"
        [forecast]
        model = "missing.onnx"
        [[cameras]]
        name = "c"
        url = "rtsp://127.0.0.1:{free_port()}/none"
        [[feeds]]
        name = "f"
        zmq = "{(feed := free_address())}"
        [[heads]]
        name = "h"
        protocol = "visca"
        port = {free_port(socket.SOCK_DGRAM)}
    """
    with Court(tmp_path, tables) as court:
        result = streamer("doctor", court.config, "--json", check=False)
    failures = {
        f["subject"]: f["mend"] for f in json.loads(result.stdout) if f["verdict"] == "fail"
    }
    expected = {"workers", "broker", "venue", "camera c", f"publisher {feed}", "head h"}
    assert failures.keys() == expected | {"calibration of h"}
    assert all(failures.values())
    assert result.returncode == 1
