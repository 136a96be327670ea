"""MQTT beside ZeroMQ, through a real service and a real Mosquitto."""

import contextlib
import queue
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import msgpack
import paho.mqtt.client as paho
import zmq

from streamer.simulation import match
from tools.bench.row import Row
from tools.court import STREAMER, Court, until
from tools.recordings import record
from tools.servers import Mosquitto

SERVES, SECONDS = 200, 600
SERVE = {"mark": "hit", "strike": 1, "x": -11.6, "y": -0.8, "z": 2.8, "match": "m"}
BALL, FORECAST = "streamer/court/ball", "streamer/court/forecast"


def run(_file: Path | None) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch, Mosquitto() as broker:
        folder = Path(scratch)
        samples = record(folder / "samples.mcap", match.messages(1, SECONDS, None, marker_rate=0))
        table = broker.start().table + '[streams]\nball = "mqtt"\n'
        with Court(folder / "zeromq") as court:
            with _by_zeromq(court.start()) as ask:
                direct = _round_trip(ask)
            replay = _replay(court, samples)
            command = [*STREAMER, "record", folder / "copy.mcap", "--config", court.config]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recorder:
                until((folder / "copy.mcap").exists)
                recorded = _replay(court, samples)
                recorder.terminate()
        with Court(folder / "mqtt", table) as court:
            court.start().listen().healthy()
            with _by_mqtt(broker) as ask:
                brokered = _round_trip(ask)
            replay_by_mqtt = _replay(court, samples)
    name = "replay ten minutes of ball samples"
    return [
        Row("a hit to its forecast by ZeroMQ, p50", "mqtt", direct, brokered),
        Row(f"{name} by ZeroMQ", "mqtt", replay, replay_by_mqtt, "s"),
        Row(f"{name} while recording", "real-time", recorded, SECONDS, "s"),
    ]


def _round_trip(ask):
    times = []
    for point in range(SERVES):
        time.sleep(0.02)
        began = time.perf_counter()
        ask(msgpack.packb({"time": time.time(), "point": str(point), **SERVE}))
        times.append(time.perf_counter() - began)
    return 1e3 * statistics.median(times)


def _replay(court, samples):
    """Seconds until the service has handled the last sample."""
    with zmq.Context() as context, context.socket(zmq.SUB) as answers:
        answers.connect(court.outputs)
        answers.subscribe(BALL)
        answers.rcvtimeo = 60_000
        began = time.perf_counter()
        with court.replay(samples, "--speed", "max"):
            while msgpack.unpackb(answers.recv_multipart()[1])["via"]["sent"] < SECONDS - 0.1:
                pass
            return time.perf_counter() - began


@contextlib.contextmanager
def _by_zeromq(court):
    with zmq.Context() as context, context.socket(zmq.SUB) as answers:
        answers.connect(court.outputs)
        answers.subscribe(FORECAST)
        answers.rcvtimeo = 10_000
        time.sleep(0.5)

        def ask(body):
            court.send(BALL.encode(), body)
            answers.recv_multipart()

        yield ask


@contextlib.contextmanager
def _by_mqtt(broker):
    client, answers = paho.Client(paho.CallbackAPIVersion.VERSION2), queue.SimpleQueue()
    client.on_message = client.on_subscribe = lambda *_: answers.put(None)
    client.connect("127.0.0.1", broker.port)
    client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.subscribe(FORECAST, 1)
    client.loop_start()
    answers.get(timeout=10)

    def ask(body):
        client.publish(BALL, body, 1)
        answers.get(timeout=10)

    try:
        yield ask
    finally:
        client.disconnect()
        client.loop_stop()
