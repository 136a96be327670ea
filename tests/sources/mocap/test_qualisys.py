"""Against a local server that speaks QTM's real-time protocol."""

import asyncio
import contextlib
import struct

import numpy as np
import pytest

from streamer.errors import StreamerError
from streamer.sources.mocap import qualisys
from streamer.sources.mocap.settings import MocapSettings, QualisysSettings

ERROR, COMMAND, XML, DATA, EVENT = 0, 1, 2, 3, 6


def packet(kind, body):
    return struct.pack("<II", 8 + len(body), kind) + body


class Qtm:
    def __init__(self):
        self.names, self.up = ["Head", "Toe"], "+Y"
        self.clients = []
        self.open = 0

    async def serve(self, reader, writer):
        self.open += 1
        writer.write(packet(COMMAND, b"QTM RT Interface connected\0"))
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
            while True:
                size, _ = struct.unpack("<II", await reader.readexactly(8))
                writer.write(self.answer((await reader.readexactly(size - 8)).lower(), writer))
        writer.close()
        self.open -= 1

    def answer(self, command, writer):
        if command.startswith(b"version"):
            return packet(COMMAND, b"Version set to " + command[8:])
        if command.startswith(b"getparameters"):
            labels = "".join(f"<Label><Name>{name}</Name></Label>" for name in self.names)
            text = f"<QTM><The_3D><AxisUpwards>{self.up}</AxisUpwards>{labels}</The_3D></QTM>\0"
            return packet(XML, text.encode())
        if command.startswith(b"streamframes"):
            self.clients.append(writer)
            return self.frame()
        return packet(ERROR, b"Parse error\0")

    def frame(self):
        points = np.full((len(self.names), 3), [100, 1700, 300], "<f4")
        points[-1] = np.nan
        body = struct.pack("<Ihh", len(points), 0, 0) + points.tobytes()
        return packet(DATA, struct.pack("<qIIII", 2_500_000, 7, 1, 8 + len(body), 1) + body)


class Port:
    def __init__(self):
        self.messages, self.statuses = [], []
        self.ingest, self.report = self.messages.append, self.statuses.append


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.01)


@pytest.fixture
async def qtm():
    qtm = Qtm()
    async with await asyncio.start_server(qtm.serve, "127.0.0.1", 0) as qtm.server:
        address = QualisysSettings(port=qtm.server.sockets[0].getsockname()[1], timeout=30)
        qtm.settings = MocapSettings(qualisys=address)
        yield qtm


@pytest.fixture
async def port(qtm, monkeypatch):
    monkeypatch.setattr(qualisys, "RETRY_SECONDS", 0.01)
    port = Port()
    task = asyncio.create_task(qualisys.stream(qtm.settings, port))
    await until(lambda: port.messages)
    yield port
    task.cancel()
    await until(lambda: not qtm.open)


async def test_frames_arrive_in_metres_with_z_up(qtm, port):
    for byte in qtm.frame():
        qtm.clients[0].write(bytes([byte]))
        await asyncio.sleep(0)
    await until(lambda: len(port.messages) == 2)
    message = port.messages[1]
    assert (message.time, message.source, message.names) == (2.5, "qualisys", ("Head", "Toe"))
    points = np.frombuffer(message.parts[0], np.float32)
    np.testing.assert_allclose(points, [0.1, -0.3, 1.7, *[np.nan] * 3], rtol=1e-6)


@pytest.mark.parametrize(
    "trouble",
    [
        lambda qtm: qtm.clients[0].close(),
        lambda qtm: qtm.clients[0].write(bytes(16)),
        lambda qtm: qtm.clients[0].write(packet(DATA, b"short")),
        lambda qtm: qtm.clients[0].write(packet(EVENT, b"\3")),
        lambda qtm: qtm.clients[0].write(qtm.frame()),
    ],
    ids=["hangs up", "sends zeros", "sends a short frame", "starts a capture", "adds markers"],
)
async def test_it_starts_afresh_with_the_new_labels(qtm, port, trouble):
    qtm.names = [f"{who}_P{n}" for who in ("PlayerA", "PlayerB") for n in range(12)]
    trouble(qtm)
    await until(lambda: port.messages[-1].subject == "PlayerB")
    assert [message.subject for message in port.messages] == ["", "PlayerA", "PlayerB"]
    await until(lambda: port.statuses[-1].problem is None)


async def test_probe_says_what_is_there_or_what_to_do(qtm):
    assert "2 labelled markers, y up" in await qualisys.probe(qtm.settings)
    qtm.names = []
    with pytest.raises(StreamerError, match="AIM model"):
        await qualisys.probe(qtm.settings)
    qtm.server.close()
    with pytest.raises(StreamerError, match="is QTM running"):
        await qualisys.probe(qtm.settings)
