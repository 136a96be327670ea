import asyncio
import logging
import socket
import sys
import time
from contextlib import asynccontextmanager

import pytest
from msgspec.structs import replace

from streamer.bus.ports import free_port
from streamer.errors import StreamerError
from streamer.messages.steering import Drive, HeadCommand
from streamer.secrets import Secret
from streamer.simulation.head.service import SimulatedHead
from streamer.steering.drivers import service
from streamer.steering.settings import HeadSettings

every_protocol = pytest.mark.parametrize("protocol", ["visca", "visca-udp", "visca-tcp", "onvif"])


class Port:
    now = staticmethod(time.time)

    def __init__(self):
        self.inbox, self.published, self.statuses = asyncio.Queue(), [], []
        self.publish, self.report = self.published.append, self.statuses.append

    async def subscribe(self, *types):
        while True:
            yield await self.inbox.get()

    def drive(self, age=0.0, head="a"):
        self.inbox.put_nowait(Drive(time=self.now() - age, head=head, pan=3, tilt=2, zoom=1))


def head_for(protocol, **fields):
    port = free_port(
        socket.SOCK_STREAM if protocol in ("visca-tcp", "onvif") else socket.SOCK_DGRAM
    )
    return HeadSettings(name="a", protocol=protocol, port=port, simulated=True, delay=0, **fields)


async def until(condition, meanwhile=lambda: None):
    async with asyncio.timeout(60):
        while not condition():
            meanwhile()
            await asyncio.sleep(0.02)


@asynccontextmanager
async def driver(head):
    port = Port()
    task = asyncio.create_task(service.drive(head, port))
    try:
        yield port
    finally:
        task.cancel()
        await asyncio.wait([task])


@every_protocol
async def test_a_head_is_stopped_at_start_on_silence_and_on_exit(protocol):
    head = head_for(protocol)
    async with SimulatedHead(head).serving() as simulated:
        simulated.mechanics.pan.run(0.1, time.monotonic())
        async with driver(head) as port:
            await until(lambda: not simulated.moving())
            await until(lambda: port.published and port.published[-1].zoom > 1.01, port.drive)
            assert port.published[-1].pan > 0 and port.published[-1].tilt > 0
            await until(lambda: not simulated.moving())
            await until(simulated.moving, port.drive)
        simulated.pose()
        assert not any(motor.wanted for motor in simulated.mechanics.motors)


@every_protocol
async def test_a_head_that_comes_late_or_restarts_is_picked_up(protocol):
    head = head_for(protocol)
    async with driver(head) as port:
        await until(lambda: port.statuses and port.statuses[-1].problem)
        assert f"127.0.0.1:{head.port}" in port.statuses[-1].problem
        for _ in range(2):
            async with SimulatedHead(head).serving() as simulated:
                await until(simulated.moving, port.drive)
        async with SimulatedHead(head).serving():
            await until(lambda: port.statuses[-1].problem is None)
            await asyncio.sleep(service.WATCHDOG + 0.2)


@every_protocol
async def test_stop_halts_a_move_that_is_not_ours(protocol):
    head = head_for(protocol)
    async with SimulatedHead(head).serving() as simulated, driver(head) as port:
        await until(lambda: len(port.published) > 2)
        simulated.mechanics.pan.run(0.1, time.monotonic())
        port.inbox.put_nowait(HeadCommand(time=port.now(), head="b", stop=True))
        await until(lambda: port.published[-1].pan > 0)
        assert simulated.moving()
        port.inbox.put_nowait(HeadCommand(time=port.now(), stop=True))
        await until(lambda: not simulated.moving())


@pytest.mark.skipif(sys.platform != "linux", reason="relies on how Linux reports a reset")
async def test_a_closed_tcp_link_discards_what_it_has_not_delivered():
    head = head_for("visca-tcp")
    with socket.create_server(head.address) as camera:
        async with service.connected(head):
            connection, _ = await asyncio.to_thread(camera.accept)
            await asyncio.to_thread(connection.recv, 99)
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.01)
        with connection, pytest.raises(ConnectionResetError):
            while connection.recv(99):
                pass


async def test_old_drives_and_other_heads_drives_move_nothing():
    head = head_for("visca")
    async with SimulatedHead(head).serving() as simulated, driver(head) as port:
        port.drive(age=5)
        port.drive(head="b")
        await until(lambda: len(port.published) > 2)
        assert simulated.pose() == (0, 0, 1)


@every_protocol
async def test_probe_leaves_a_head_alone_and_stop_stops_it(protocol):
    head = head_for(protocol)
    async with SimulatedHead(head).serving() as simulated:
        simulated.mechanics.tilt.run(0.1, time.monotonic())
        assert "answers at pan 0.0" in await service.probe(head)
        assert simulated.moving()
        await service.stop(head)
        await until(lambda: not simulated.moving())


async def test_probe_names_a_wrong_profile_or_a_silent_head():
    head = head_for("visca")
    async with SimulatedHead(head).serving() as simulated:
        assert "0513" in await service.probe(replace(head, profile="brc-x400"))
        simulated.visca.loss = 1.0
        with pytest.raises(StreamerError, match="no reply; check"):
            await service.probe(head)


async def test_onvif_passwords_are_checked_and_never_logged(monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("RIGHT", "hunter-two")
    monkeypatch.setenv("WRONG", "hunter-three")
    head = head_for("onvif", user="admin", password=Secret(env="RIGHT"))
    async with SimulatedHead(head).serving():
        assert "answers" in await service.probe(head)
        monkeypatch.setitem(service.PATIENCE, "onvif", 0.1)
        async with driver(replace(head, password=Secret(env="WRONG"))) as port:
            await until(lambda: any("not authorized" in (it.problem or "") for it in port.statuses))
    assert "hunter" not in caplog.text + repr(port.statuses)
    assert "PasswordDigest" not in caplog.text


@pytest.mark.skipif(sys.platform != "linux", reason="relies on Linux's sorting of datagrams")
async def test_two_heads_share_a_local_port():
    local_port = free_port(socket.SOCK_DGRAM)
    first, second = (head_for("visca", local_port=local_port) for _ in range(2))
    async with SimulatedHead(first).serving() as turned, SimulatedHead(second).serving():
        turned.aim(30.0, 0.0)
        answers = await asyncio.gather(service.probe(first), service.probe(second))
    assert "pan 30.0" in answers[0] and "pan 0.0" in answers[1]
