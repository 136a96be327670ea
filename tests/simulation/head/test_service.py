import asyncio
import socket
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from visca_over_ip import Camera

from streamer.simulation.head.mechanics import Mechanics, Motor
from streamer.simulation.head.onvif import OnvifCamera
from streamer.simulation.head.service import SimulatedHead
from streamer.simulation.head.visca import ViscaCamera
from streamer.steering.profiles import profile_of
from streamer.steering.settings import HeadSettings

PROFILE = profile_of(HeadSettings(name="a"))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
async def test_an_independent_client_drives_it():
    with socket.socket(type=socket.SOCK_DGRAM) as spare:
        spare.bind(("127.0.0.2", 0))
        host, port = spare.getsockname()
    head = HeadSettings(name="a", protocol="visca", simulated=True, host=host, port=port)

    def operate():
        camera = Camera(host, port)
        camera.num_retries = 100
        try:
            camera.pantilt(24, 23, pan_position=2304, tilt_position=-512)
            camera.zoom_to(0.5)
            found = camera.get_pantilt_position(), camera.get_zoom_position()
            camera.pantilt(7, 0)
            while camera.get_pantilt_position()[0] < 2400:
                camera.pantilt(7, 0)
            camera.pantilt(0, 0)
            return found
        finally:
            camera.close_connection()

    async with SimulatedHead(head).serving() as simulated, asyncio.timeout(60):
        assert await asyncio.to_thread(operate) == ((2304, -512), 0x2000)
        while simulated.moving():
            await asyncio.sleep(0.05)
        assert simulated.pose()[0] > 46 and simulated.pose()[1] == -10


def test_a_motor_has_delay_inertia_and_end_stops():
    motor = Motor((-20, 90), delay=0.2, acceleration=200)
    motor.run(50, 0.0)
    assert motor.at(0.2) == 0
    assert motor.at(0.3) == pytest.approx(200 * 0.1**2 / 2)
    motor.at(1.0)
    assert motor.speed == pytest.approx(50)
    assert motor.at(10.0) == 90


def test_an_onvif_move_times_out():
    mechanics = Mechanics(PROFILE, 0.0, 200)
    move = '<ContinuousMove><PanTilt x="0.1" y="0"/><Timeout>PT1S</Timeout></ContinuousMove>'
    status, _ = OnvifCamera(mechanics, "").respond(f"<E><Body>{move}</Body></E>".encode(), 0.0)
    assert status == 200
    assert mechanics.pose(30.0)[0] == pytest.approx(10.1, abs=0.01)


@given(
    st.sampled_from(["", "81010601", "81010407", "81010602", "81010447"]), st.binary(max_size=12)
)
def test_any_packet_gets_an_answer(start, rest):
    mechanics, packet = Mechanics(PROFILE, 0.0, 200), bytes.fromhex(start) + rest
    assert ViscaCamera(mechanics, header=False).receive(packet, 0.0)
    assert OnvifCamera(mechanics, "").respond(packet, 0.0)[0] == 400
