"""A real `streamer run` on free loopback ports, for tests, benchmarks and fault runs.

It talks to the service as an outsider would, with pyzmq and msgpack alone.
"""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path

import msgpack
import zmq

from streamer.bus.ports import free_address, free_port

STREAMER = [sys.executable, "-m", "streamer"]
PATIENCE = 120


def until(condition, what="the condition", seconds=PATIENCE):
    """Wait for a true value, and return it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)
    return value


def streamer(*arguments, check=True):
    command = [*STREAMER, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=900)
    if check and result.returncode:
        raise RuntimeError(
            f"{command} ended with {result.returncode}:\n{result.stdout[-500:]}{result.stderr}"
        )
    return result


def simulated_head(name="one", subject="near"):
    """The TOML for a head that the service simulates itself."""
    return (
        f'[[heads]]\nname = "{name}"\nsubject = "{subject}"\nprotocol = "visca"\n'
        f"simulated = true\nport = {free_port(socket.SOCK_DGRAM)}\n"
    )


class Court:
    """`tables` is TOML to add to the config, and `zeromq` more keys for that table."""

    def __init__(self, folder, tables="", name="court", zeromq="", web="enabled = false"):
        self.folder, self.name = Path(folder), name
        self.folder.mkdir(parents=True, exist_ok=True)
        self.inputs, self.outputs = free_address(), free_address()
        self.config = self.folder / "court.toml"
        self.config.write_text(
            f'court = "{name}"\n{tables}\n[web]\n{web}\n'
            f'[zeromq]\ninputs = "{self.inputs}"\noutputs = "{self.outputs}"\n{zeromq}\n'
        )
        self.memory = self.folder / "streamer-state" / "memory.db"
        self.heard = defaultdict(list)
        self.supervisors = []
        self._log = self.folder / "log.jsonl"
        self._log.touch()
        self._context = zmq.Context()
        self._publisher = None
        self._listeners = []
        self._closed = threading.Event()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        self._closed.set()
        for listener in self._listeners:
            listener.join()
        self._context.destroy(linger=0)

    def start(self, *arguments, wait=True):
        before = len(self.logged("ready"))
        with self._log.open("ab") as log:
            command = [*STREAMER, "run", self.config, "--json-logs", *arguments]
            supervisor = subprocess.Popen(command, stderr=log, stdin=subprocess.DEVNULL)
        self.supervisors.append(supervisor)
        if wait:
            until(lambda: len(self.logged("ready")) > before or supervisor.poll(), "ready", 400)
            if supervisor.returncode:
                raise RuntimeError(self._log.read_text())
        return self

    def stop(self, number=signal.SIGTERM):
        """Signal the supervisor, and wait until all its processes have gone."""
        pids = self.pids().values() if self.supervisors else ()
        for supervisor in self.supervisors:
            supervisor.send_signal(number)
        codes = [supervisor.wait(PATIENCE) for supervisor in self.supervisors]
        self.supervisors = []
        until(lambda: not any(map(is_running, pids)), "the workers to end")
        return codes

    def kill_all(self):
        for pid in (*(supervisor.pid for supervisor in self.supervisors), *self.pids().values()):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.stop()

    def logged(self, text=""):
        lines = self._log.read_text().splitlines(keepends=True)
        entries = (json.loads(line) for line in lines if line[0] == "{" and line[-1] == "\n")
        return [entry["message"] for entry in entries if text in entry["message"]]

    def pids(self):
        """Each process's latest pid."""
        starts = (
            line.removeprefix("started ").partition(", pid ") for line in self.logged(", pid ")
        )
        return {name: int(rest.partition(":")[0]) for name, _, rest in starts}

    def listen(self, *topics, **options):
        """Gather these topics in `heard`, and health, whose coming shows that we are joined."""
        subscriber = self._context.socket(zmq.SUB)
        for name, value in options.items():
            setattr(subscriber, name, value)
        subscriber.connect(self.outputs)
        for topic in (*topics, "health"):
            subscriber.subscribe(f"streamer/{self.name}/{topic}")
        self._listeners.append(threading.Thread(target=self._gather, args=(subscriber,)))
        self._listeners[-1].start()
        self.health()
        return self

    def health(self, condition=lambda _: True):
        """The next `health` that meets the condition."""
        reports = self.heard["health"]
        first = len(reports)
        try:
            return until(lambda: next(filter(condition, reports[first:]), None), "health")
        except TimeoutError as error:
            raise TimeoutError(f"{error}; last: {reports[-1:]}; log: {self.logged()}") from None

    def problem(self, text):
        return self.health(lambda health: any(text in line for line in health["problems"]))

    def healthy(self):
        return self.health(lambda health: not health["problems"])

    def publish(self, topic, *parts, **fields):
        self.send(f"streamer/{self.name}/{topic}".encode(), msgpack.packb(fields), *parts)

    def send(self, *parts):
        if not self._publisher:
            self._publisher = self._context.socket(zmq.XPUB)
            self._publisher.connect(self.inputs)
            until(lambda: self._publisher.poll(20), "the service's subscription")
        self._publisher.send_multipart(parts)

    def replay(self, *arguments):
        """Start `streamer replay` against this service."""
        command = [*STREAMER, "replay", "--config", self.config, *map(str, arguments)]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL)

    def _gather(self, subscriber):
        with subscriber:
            while not self._closed.is_set():
                if subscriber.poll(50):
                    topic, body, *_ = subscriber.recv_multipart()
                    fields = msgpack.unpackb(body) | {"heard": time.monotonic()}
                    self.heard[topic.decode().rpartition("/")[2]].append(fields)


def process_facts(pid):
    """The fields of Linux's /proc/PID/stat, from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def is_running(pid):
    try:
        return process_facts(pid)[0] != "Z"
    except OSError:
        return False


def cpu_seconds(pids):
    ticks = sum(int(facts[11]) + int(facts[12]) for facts in map(process_facts, pids))
    return ticks / os.sysconf("SC_CLK_TCK")


def resident_megabytes(pids):
    return sum(int(process_facts(pid)[21]) for pid in pids) * os.sysconf("SC_PAGESIZE") / 1e6
