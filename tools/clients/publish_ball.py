"""Publish a short made-up rally: publish_ball.py [ADDRESS] [COURT]"""

import sys
import time

import msgpack
import zmq

address, court = sys.argv[1:] + ["tcp://127.0.0.1:5555", "court"][len(sys.argv) - 1 :]
socket = zmq.Context().socket(zmq.XPUB)
socket.connect(address)
socket.recv()  # The service's subscription. Anything sent before it would be lost.

# Seconds since the last event, strike, mark, x, y, z.
RALLY = [
    (0.0, 1, "hit", -11.6, -0.8, 2.8),
    (0.3, 1, "net", 0.0, 1.1, 1.2),
    (0.2, 1, "bounce", 5.5, 2.0, 0.0),
    (0.4, 2, "hit", 12.6, 3.2, 1.2),
    (0.5, 2, "net", 0.0, 0.2, 1.6),
    (0.4, 2, "bounce", -8.5, -1.8, 0.0),
]
for seq, (wait, strike, mark, x, y, z) in enumerate(RALLY):
    time.sleep(wait)
    fields = {"v": 1, "seq": seq, "time": time.time(), "source": "tracking", "match": "example"}
    fields |= {"point": "1", "strike": strike, "mark": mark, "x": x, "y": y, "z": z}
    socket.send_multipart([f"streamer/{court}/ball".encode(), msgpack.packb(fields)])
socket.context.destroy(linger=5000)
