"""Print forecasts, strokes and camera aims as JSON: subscribe.py [ADDRESS] [COURT]"""

import json
import sys

import msgpack
import zmq

address, court = sys.argv[1:] + ["tcp://127.0.0.1:5556", "court"][len(sys.argv) - 1 :]
socket = zmq.Context().socket(zmq.SUB)
socket.connect(address)
for name in ("forecast", "stroke", "track", "camera", "health"):
    socket.subscribe(f"streamer/{court}/{name}")

while True:
    topic, body = socket.recv_multipart()
    fields = {"topic": topic.decode().rpartition("/")[2], **msgpack.unpackb(body)}
    print(json.dumps(fields), flush=True)
