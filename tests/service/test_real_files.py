"""A real match, clip and take, replayed at once, drive the service and move a head."""

import contextlib

import pytest

from tools.court import Court, simulated_head, until
from tools.servers import Mosquitto

FILES = (
    "courtvision/ball_trajectory/wta_roland_garros_2020SD084_ball_trajectory.csv",
    "rallies/tennis_match.mp4",
    "tennis-mocap/data/jarua_Derecha_18seg.bvh",
)
CORNERS = "520,316 1394,317 1643,841 286,838"
BY_MQTT = "".join(
    f'{topic} = "mqtt"\n' for topic in ("ball", "lineup", "score", "point_end", "markers")
)


@pytest.mark.parametrize("transport", ["zeromq", "mqtt"])
def test_three_inputs_reach_the_head(tmp_path, data, transport):
    tables = simulated_head()
    with contextlib.ExitStack() as stack:
        if transport == "mqtt":
            broker = stack.enter_context(Mosquitto())
            tables += f"{broker.table}[streams]\n{BY_MQTT}"
        court = stack.enter_context(Court(tmp_path, tables))
        # The publisher comes first, and the broker last.
        replay = court.replay(*(data / file for file in FILES), "--corners", CORNERS)
        stack.callback(replay.wait)
        stack.callback(replay.terminate)
        court.start().listen("forecast", "track", "stroke", "head_state")
        if transport == "mqtt":
            broker.start()
        heard = court.heard
        until(lambda: any(len(track["players"]) == 2 for track in heard["track"]), "tracks")
        until(
            lambda: any(s["kind"] == "forehand" and s["sensor"] == "mocap" for s in heard["stroke"])
        )
        assert "." in until(lambda: heard["forecast"], "a forecast")[0]["player"]
        until(lambda: len({round(state["tilt"]) for state in heard["head_state"]}) > 3, "motion")
