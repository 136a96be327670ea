import asyncio
import socket
import threading

import pytest

from streamer.bus.ports import free_port
from streamer.simulation.head.service import SimulatedHead
from streamer.steering.settings import HeadSettings
from tools.court import until
from tools.recordings import ball_only, record


@pytest.fixture(scope="session")
def rallies(tmp_path_factory):
    """Forty seconds of the simulated match's ball tracking."""
    return record(tmp_path_factory.mktemp("rallies") / "rallies.mcap", ball_only(40))


@pytest.fixture
def head():
    """A simulated head that outlives the service, which takes it for a real one."""
    port = free_port(socket.SOCK_DGRAM)
    simulated = SimulatedHead(HeadSettings(name="one", protocol="visca", port=port, simulated=True))
    simulated.table = (
        f'[[heads]]\nname = "one"\nprotocol = "visca"\nport = {port}\n'
        'position = [-26, 0, 6]\nsubject = "near"\n'
    )
    listening, done = threading.Event(), threading.Event()

    async def serve():
        async with simulated.serving():
            listening.set()
            await asyncio.to_thread(done.wait)

    thread = threading.Thread(target=asyncio.run, args=(serve(),))
    thread.start()
    until(listening.is_set)
    yield simulated
    done.set()
    thread.join()
