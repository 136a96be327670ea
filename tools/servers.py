"""Mosquitto and PostgreSQL, started for real on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from unittest import SkipTest

from streamer.bus.ports import free_port
from tools.court import until


def program(name, *folders):
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    if not found:
        raise SkipTest(f"{name} is not installed")
    return found


class Server:
    def __init__(self):
        self.port = free_port()
        self.process = None
        self.folder = Path(tempfile.mkdtemp())
        # Neither server will run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def run(self, *command):
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command, user=self.user, cwd=self.folder, **quiet)
        until(self.answers, f"{self.command[0]} to start")
        return self

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def stop(self):
        if self.process:
            self.process.send_signal(2)
            self.process.wait()


class Mosquitto(Server):
    def __init__(self, settings="allow_anonymous true"):
        mosquitto = program("mosquitto", "/usr/sbin")
        super().__init__()
        self.command = [mosquitto, "-c", "mosquitto.conf"]
        self.table = f"[mqtt]\nport = {self.port}\n"
        listener = f"listener {self.port} 127.0.0.1\nset_tcp_nodelay true\n"
        (self.folder / "mosquitto.conf").write_text(listener + settings + "\n")


class Postgres(Server):
    def __init__(self):
        initdb = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve()
        super().__init__()
        self.run(initdb, "-D", "data", "-U", "streamer", "-A", "trust", "-E", "UTF8", "--no-sync")
        address = "-k", "", "-h", "127.0.0.1", "-p", str(self.port)
        self.command = [initdb.with_name("postgres"), "-D", "data", "-F", *address]
        self.url = f"postgresql://streamer@127.0.0.1:{self.port}/postgres"

    def answers(self):
        import psycopg

        try:
            psycopg.connect(self.url).close()
        except psycopg.OperationalError:
            return False
        return True
