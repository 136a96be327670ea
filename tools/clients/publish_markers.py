"""Publish a z-up C3D file's markers: publish_markers.py C3D [ADDRESS] [COURT]"""

import sys
import time

import ezc3d
import msgpack
import zmq

path, address, court = sys.argv[1:] + ["", "tcp://127.0.0.1:5555", "court"][len(sys.argv) - 1 :]
take = ezc3d.c3d(path)
facts = {name: take["parameters"]["POINT"][name]["value"] for name in ("LABELS", "RATE", "UNITS")}
metres = take["data"]["points"][:3].T * (0.001 if facts["UNITS"] == ["mm"] else 1)
socket = zmq.Context().socket(zmq.XPUB)
socket.connect(address)
socket.recv()  # The service's subscription. Anything sent before it would be lost.

start = time.time()
for seq, markers in enumerate(metres.astype("<f4")):
    stamp = seq / float(facts["RATE"][0])
    time.sleep(max(0, start + stamp - time.time()))
    fields = {"v": 1, "seq": seq, "time": stamp, "source": "rig", "names": facts["LABELS"]}
    topic = f"streamer/{court}/markers".encode()
    socket.send_multipart([topic, msgpack.packb(fields), markers.tobytes()])
socket.context.destroy(linger=5000)
