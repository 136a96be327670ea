import json
import os
import signal
import time
from collections import defaultdict

import msgpack
import paho.mqtt.client as paho
import pytest
import zmq

from streamer.bus.ports import free_address
from streamer.storage.recording.reader import Recording
from tools.court import Court, streamer, until
from tools.servers import Mosquitto, program

SERVE = {"mark": "hit", "strike": 1, "x": -11.6, "y": -0.8, "z": 2.8, "match": "m"}


@pytest.fixture
def connect():
    clients = []

    def connected(broker, ca=None, login=None):
        client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.heard = defaultdict(list)
        client.on_connect = lambda *_: client.subscribe("streamer/court/#", 1)
        client.on_message = lambda _, __, message: client.heard[
            message.topic.removeprefix("streamer/court/")
        ].append(message.payload)
        if ca:
            client.tls_set(str(ca))
            client.username_pw_set(*login)
        client.connect("127.0.0.1", broker.port)
        client.loop_start()
        clients.append(client)
        return client

    yield connected
    for client in clients:
        client.disconnect()
        client.loop_stop()


def test_inputs_outputs_a_broker_restart_and_the_last_will(tmp_path, connect):
    with Mosquitto() as broker, Court(tmp_path, broker.table) as court:
        court.start().listen("forecast").problem("no connection to the broker")
        client = connect(broker.start())
        until(lambda: b"online" in client.heard["status"])
        client.publish("streamer/court/ball", b"junk", 1)
        client.publish("streamer/court/ball", msgpack.packb({"time": 0, "point": "1", **SERVE}), 1)
        assert msgpack.unpackb(until(lambda: client.heard["forecast"])[0])["point"] == "1"
        assert court.logged("malformed ball")

        broker.stop()
        court.problem("no connection to the broker")
        court.publish("ball", time=30, point="2", **SERVE)
        until(lambda: len(court.heard["forecast"]) == 2, "ZeroMQ to carry on")
        broker.start()
        court.health(lambda health: not health["workers"]["mqtt"]["problem"])
        late = connect(broker)
        until(lambda: any(json.loads(line)["point"] == "2" for line in late.heard["json/forecast"]))

        court.kill_all()
        until(lambda: b"offline" in late.heard["status"], "the will")


def test_a_fast_replay_waits_for_a_service_that_stalls(tmp_path, rallies):
    with Mosquitto() as broker:
        tables = broker.table + '[streams]\nball = "mqtt"\n'
        with Court(tmp_path, tables) as court:
            broker.start()
            heard = court.start().listen("ball").heard["ball"]
            replay = court.replay(rallies, "--speed", "max")
            until(lambda: heard)
            os.kill(intake := court.pids()["intake"], signal.SIGSTOP)
            time.sleep(2)
            os.kill(intake, signal.SIGCONT)
            assert replay.wait() == 0
            until(lambda: len(heard) == Recording(rallies).contents()[1]["ball"])


def test_foreign_feeds_and_a_publisher_that_listens(tmp_path, connect):
    feed_address, native_address = free_address(), free_address()
    feeds = (
        '[[feeds]]\nname = "by-mqtt"\nmqtt = "vendor/+/events"\nunits = "cm"\n'
        f'[[feeds]]\nname = "by-zmq"\nzmq = "{feed_address}"\n'
    )
    with (
        Mosquitto().start() as broker,
        Court(tmp_path, feeds + broker.table, zeromq=f'connect = ["{native_address}"]') as court,
        zmq.Context() as context,
        context.socket(zmq.XPUB) as feed,
        context.socket(zmq.XPUB) as native,
    ):
        court.start().listen("ball")
        client = connect(broker)
        until(lambda: b"online" in client.heard["status"])
        client.publish("vendor/1/events", json.dumps({"time": 1, "x": 500, "y": 0, "z": 90}), 1)
        for socket, address in ((feed, feed_address), (native, native_address)):
            socket.bind(address)
            until(lambda: socket.poll(20))  # noqa: B023
        feed.send(b"{")
        feed.send_json({"time": 1, "x": 6, "y": 0, "z": 1})
        native.send_multipart(
            [b"streamer/court/ball", msgpack.packb({"time": time.time(), "x": 7})]
        )
        until(lambda: {ball["x"] for ball in court.heard["ball"]} == {5, 6, 7})
        court.problem("malformed message from the feed by-zmq")


def test_tls_and_a_password_that_is_never_written_down(tmp_path, monkeypatch, connect):
    settings = "password_file passwords\ncertfile cert.pem\nkeyfile key.pem"
    monkeypatch.setenv("BROKER_WORD", "correct-horse")
    with Mosquitto(settings) as broker:
        broker.run(program("mosquitto_passwd"), "-c", "-b", "passwords", "court", "correct-horse")
        broker.run(
            *(
                program("openssl"),
                "req",
                "-x509",
                "-newkey",
                "rsa:2048",
                "-nodes",
                "-subj",
                "/CN=test",
            ),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"),
        )
        broker.start()
        tables = (
            f'{broker.table}ca = "{broker.folder}/cert.pem"\nusername = "court"\n'
            'password = { env = "BROKER_WORD" }\n[recording]\non = true\n'
        )
        with Court(tmp_path, tables) as court:
            court.start().listen()
            client = connect(
                broker, ca=broker.folder / "cert.pem", login=("court", "correct-horse")
            )
            until(lambda: b"online" in client.heard["status"])
            assert court.stop(signal.SIGINT) == [0]
            (recording,) = tmp_path.glob("recordings/*.mcap")
            session = streamer("analyze", recording, "--compare").stdout
            assert "the same" in session
            assert (
                "correct-horse" not in f"{list(Recording(recording).envelopes())}{court.logged()}"
            )
            monkeypatch.setenv("BROKER_WORD", "wrong")
            result = streamer("doctor", court.config, check=False)
            assert result.returncode == 1
            assert "fail  broker" in result.stdout
