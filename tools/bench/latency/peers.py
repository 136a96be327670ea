"""What the service is measured against. Each runs as a process between the same two addresses."""

import asyncio

import cv2
import zmq
import zmq.asyncio

from streamer.bus import wire
from streamer.bus.envelope import Envelope, Via
from streamer.config import load_config
from streamer.court import side_of
from streamer.messages.video import Frame
from streamer.messages.vision import Person, Track
from streamer.runtime.offline import offline_workers
from streamer.runtime.router import Router
from tools.opencv_pipelines import Subtractor, to_bgr


def relay(inputs, outputs, _config):
    """Bare pyzmq, passing every message on uncopied."""
    context = zmq.Context()
    source, sink = context.socket(zmq.SUB), context.socket(zmq.XPUB)
    source.bind(inputs)
    sink.bind(outputs)
    sink.recv()
    source.subscribe(b"")
    while True:
        sink.send_multipart(source.recv_multipart(copy=False), copy=False)


def plain(inputs, outputs, config):
    """asyncio and MOG2 on the newest frame. All after the tracks is our own code and models."""
    cv2.setNumThreads(1)
    asyncio.run(_plain(inputs, outputs, load_config(config)))


async def _plain(inputs, outputs, config):
    source, sink = zmq.asyncio.Context().socket(zmq.SUB), zmq.Context().socket(zmq.XPUB)
    source.bind(inputs)
    sink.bind(outputs)
    newest, arrived = {}, asyncio.Event()

    def publish(envelope):
        if (topic := envelope.message.stream.topic) in ("camera", "stroke"):
            sink.send_multipart([(wire.prefix("court") + topic).encode(), *wire.encode(envelope)])

    workers = offline_workers(config, without=("jpeg", "vision", "postures"))
    for worker in workers:
        worker.start().warm_up()
    router = Router(workers, publish)

    async def receive():
        while True:
            name, *pieces = await source.recv_multipart(copy=False)
            topic = name.bytes.decode().rpartition("/")[2]
            message = wire.decode(topic, [piece.buffer for piece in pieces]).message
            if isinstance(message, Frame):
                newest[message.source] = message
                arrived.set()
            else:
                router.dispatch(Envelope(message, Via(cause=topic, sent=message.time)))

    async def watch():
        subtractors = {}
        while await arrived.wait():
            arrived.clear()
            for camera in list(newest):
                frame = newest.pop(camera)
                subtractor = subtractors.get(camera) or subtractors.setdefault(
                    camera, Subtractor("mog2")
                )
                track = await asyncio.to_thread(_track, subtractor, frame)
                router.dispatch(Envelope(track, Via(cause="frame", sent=frame.time)))

    sink.recv()
    source.subscribe(b"")
    await asyncio.gather(receive(), watch())


def _track(subtractor, frame):
    """The two largest shapes, placed on the court by a fixed scale: only time counts here."""
    mask = subtractor.mask(to_bgr(frame))
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    players = {}
    for contour in sorted(contours, key=cv2.contourArea)[-2:]:
        cv2.HuMoments(cv2.moments(contour))
        left, top, width, height = cv2.boundingRect(contour)
        x, y = 12 - 24 * (top + height) / frame.height, 6 - 12 * (left + width / 2) / frame.width
        players[side_of(x)] = Person(side=side_of(x), x=x, y=y)
    return Track(
        time=frame.time, source=frame.source, frame=frame.index, players=[*players.values()]
    )
