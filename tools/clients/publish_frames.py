"""Publish a video file as raw frames: publish_frames.py VIDEO [ADDRESS] [COURT]"""

import sys
import time

import av
import msgpack
import zmq

path, address, court = sys.argv[1:] + ["", "tcp://127.0.0.1:5555", "court"][len(sys.argv) - 1 :]
socket = zmq.Context().socket(zmq.XPUB)
socket.connect(address)
socket.recv()  # The service's subscription. Anything sent before it would be lost.

start = time.time()
for seq, picture in enumerate(av.open(path).decode(video=0)):
    time.sleep(max(0, start + picture.time - time.time()))
    fields = {"v": 1, "seq": seq, "time": picture.time, "source": "main", "format": "i420"}
    fields |= {"width": picture.width, "height": picture.height}
    planes = picture.to_ndarray(format="yuv420p")
    socket.send_multipart([f"streamer/{court}/frame".encode(), msgpack.packb(fields), planes])
socket.context.destroy(linger=5000)
