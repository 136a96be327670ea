"""One run of the full court through a service or a peer, timed by a subscriber."""

import multiprocessing
import time
from collections import defaultdict

import msgpack
import numpy as np
import zmq

from tools.bench.latency.load import publish

# Left out for all alike: the search for the court, and MOG2's first frames.
SETTLING = 2.0
SPAWN = multiprocessing.get_context("spawn")


def trial(court, clip, seconds, answers, meanwhile=lambda: None):
    """Milliseconds from each input's sending to its first answer's arrival, by kind of input.

    `answers` are the topics to hear. "slot" is the wait from a `camera` to the next `drive`.
    """
    results = SPAWN.Queue()
    publisher = SPAWN.Process(target=publish, args=(court.inputs, clip, seconds, results))
    heard = []
    with zmq.Context() as context, context.socket(zmq.SUB) as socket:
        socket.connect(court.outputs)
        for topic in answers:
            socket.subscribe(f"streamer/court/{topic}")
        publisher.start()
        socket.rcvtimeo, checked = 200, time.monotonic()
        while True:
            try:
                name, body, *_ = socket.recv_multipart(copy=False)
                heard.append((time.monotonic(), name.bytes, body.bytes))
            except zmq.Again:
                pass
            if time.monotonic() - checked > 0.5:
                checked = time.monotonic()
                if not results.empty() or not publisher.is_alive():
                    break
                meanwhile()
    sent, events = results.get(timeout=10)
    publisher.join()
    return _latencies(heard, sent, events)


def _latencies(heard, sent, events):
    settled = min(sent.values()) + SETTLING
    found, undriven = defaultdict(list), {}
    for moment, name, body in heard:
        topic, fields = name.decode().rpartition("/")[2], msgpack.unpackb(body)
        if topic == "drive" and (since := undriven.pop(fields["head"], None)):
            found["slot"] += [moment - aimed for aimed in since if moment - aimed < 0.2]
        cause = fields["via"].get("cause", topic)
        stamp = fields["via"].get("sent", fields["time"])
        if topic == "camera" and cause == "frame":
            undriven.setdefault(fields["head"], []).append(moment)
        wanted = "stroke" if cause == "markers" else "camera"
        if topic not in (cause, wanted) or (cause == "ball" and stamp not in events):
            continue
        if (began := sent.pop((cause, stamp), 0)) > settled:
            found[cause].append(moment - began)
    unanswered = sum(topic == "frame" and began > settled for (topic, _), began in sent.items())
    return {kind: 1e3 * np.array(values) for kind, values in found.items()}, unanswered
