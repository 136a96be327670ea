"""ZeroMQ sockets, set up and used the same way everywhere."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

import zmq

from streamer.bus.keys import admit_allowed, use_keys
from streamer.bus.wire import MAX_BYTES, Part
from streamer.errors import StreamerError

# Few, since each may be a frame. Small messages wait in the kernel's buffers instead.
RECEIVE_QUEUE = 16
SEND_QUEUE = 20_000
# Arrays larger than this go uncopied, and only a few may wait for a slow reader.
LARGE = 32_768
LARGE_IN_FLIGHT = 8
# Plain integers: pyzmq's flag arithmetic costs more than a send.
NOW, MORE = int(zmq.DONTWAIT), int(zmq.SNDMORE)

_admit_once = functools.cache(admit_allowed)


def open_socket(
    kind: int,
    address: str,
    *,
    listen: bool,
    keys: Path | None = None,
    context: zmq.Context | None = None,
    **options: int | bytes,
) -> zmq.Socket:
    socket = (context or zmq.Context.instance()).socket(kind)
    usual = {
        "linger": 0,
        "rcvhwm": RECEIVE_QUEUE,
        "sndhwm": SEND_QUEUE,
        # Past this the peer is cut off unread. Below it, `wire` refuses with a reason.
        "maxmsgsize": 2 * MAX_BYTES,
        "tcp_keepalive": 1,
        "tcp_keepalive_idle": 5,
        "tcp_keepalive_intvl": 2,
    }
    for name, value in (usual | options).items():
        setattr(socket, name, value)
    if keys:
        use_keys(socket, keys, listen)
        if listen:
            _admit_once(socket.context, keys)
    try:
        if listen:
            socket.bind(address.replace("//localhost:", "//127.0.0.1:"))
        else:
            socket.connect(re.sub(r"//(\*|0\.0\.0\.0):", "//127.0.0.1:", address))
    except zmq.ZMQError as error:
        socket.close()
        verb = "listen on" if listen else "connect to"
        raise StreamerError(f"cannot {verb} {address}: {zmq.strerror(error.errno or 0)}") from error
    return socket


def receive(socket: zmq.Socket) -> list[memoryview] | None:
    """The next message's parts, uncopied, if one is waiting.

    The socket's descriptor signals only a change, so call this until None, and after any send.
    """
    try:
        frame = socket.recv(NOW, copy=False)
    except zmq.Again:
        return None
    parts = [frame.buffer]
    while frame.more:
        frame = socket.recv(NOW, copy=False)
        parts.append(frame.buffer)
    return parts


class Sender:
    """Sends without blocking, and without letting frames pile up behind a slow reader."""

    def __init__(self, socket: zmq.Socket) -> None:
        self._socket = socket
        self._in_flight: list[zmq.MessageTracker] = []

    def send(self, parts: Sequence[Part]) -> bool:
        """False if there was no room, or no reader by that name."""
        *first, last = parts
        large = isinstance(last, memoryview) and sum(map(len, parts)) > LARGE
        if large:
            self._in_flight = [tracker for tracker in self._in_flight if not tracker.done]
            if len(self._in_flight) >= LARGE_IN_FLIGHT:
                return False
        try:
            for part in first:
                self._socket.send(part, NOW | MORE, copy=not large)
            if large:
                # pyzmq would copy a small last plane, and call it sent.
                frame = zmq.Frame(last, copy=False, track=True)
                self._in_flight.append(self._socket.send(frame, NOW, copy=False, track=True))
            else:
                self._socket.send(last, NOW)
        except zmq.ZMQError as error:
            if error.errno not in (zmq.EAGAIN, zmq.EHOSTUNREACH):
                raise
            return False
        return True
