"""An SRT stream as a readable file, through the system's libsrt: PyAV's wheels leave SRT out."""

import ctypes
import ctypes.util
import functools
import socket
import struct
import sys
import time
from enum import IntEnum
from urllib.parse import parse_qsl, urlsplit

from streamer.errors import StreamerError

LARGEST_PAYLOAD = 1456


class Option(IntEnum):
    """From SRT_SOCKOPT in srt.h."""

    BLOCKING = 2
    READ_TIMEOUT = 14
    LATENCY = 23
    PASSPHRASE = 26
    CONNECT_TIMEOUT = 36
    STREAM_ID = 46


@functools.cache
def library() -> ctypes.CDLL:
    name = next(filter(None, map(ctypes.util.find_library, ("srt", "srt-gnutls"))), None)
    if name is None:
        raise StreamerError("SRT needs libsrt: apt install srt-tools, or brew install srt")
    srt = ctypes.CDLL(name)
    srt.srt_getlasterror_str.restype = srt.srt_rejectreason_str.restype = ctypes.c_char_p
    srt.srt_startup()
    srt.srt_setloglevel(0)  # Its failures come back to us as errors.
    return srt


class SrtReader:
    """Takes srt://HOST:PORT with mode=caller or listener, streamid, and latency in milliseconds."""

    def __init__(self, url: str, passphrase: str | None, timeout: float) -> None:
        self._srt = library()
        self._buffer = ctypes.create_string_buffer(LARGEST_PAYLOAD)
        self._socket = self._srt.srt_create_socket()
        try:
            self._open(url, passphrase, timeout)
        except BaseException:
            self.close()
            raise

    def read(self, size: int) -> bytes:
        """One packet. FFmpeg always asks for more than that."""
        length = self._srt.srt_recvmsg(self._socket, self._buffer, min(size, LARGEST_PAYLOAD))
        return self._buffer.raw[: max(length, 0)]

    def close(self) -> None:
        self._srt.srt_close(self._socket)

    def _open(self, url: str, passphrase: str | None, timeout: float) -> None:
        address = urlsplit(url, allow_fragments=False)
        query = dict(parse_qsl(address.query))
        mode, latency = query.pop("mode", "caller"), query.pop("latency", "120")
        self._set(Option.STREAM_ID, query.pop("streamid", "").encode())
        if query or mode not in ("caller", "listener") or not latency.isdecimal():
            raise StreamerError("an SRT url takes mode=caller or listener, streamid and latency")
        if passphrase is not None and not 10 <= len(passphrase.encode()) <= 79:
            raise StreamerError("an SRT passphrase has 10 to 79 characters")
        self._set(Option.PASSPHRASE, (passphrase or "").encode())
        self._set(Option.LATENCY, int(latency))
        self._set(Option.CONNECT_TIMEOUT, round(timeout * 1000))
        self._set(Option.READ_TIMEOUT, round(timeout * 1000))
        peer = _sockaddr(address.hostname or "", address.port or 0)
        if mode == "listener":
            self._listen(peer, timeout)
        elif self._srt.srt_connect(self._socket, peer, len(peer)) < 0:
            reason = self._srt.srt_rejectreason_str(self._srt.srt_getrejectreason(self._socket))
            raise StreamerError(reason.decode())

    def _listen(self, address: bytes, timeout: float) -> None:
        self._check(self._srt.srt_bind(self._socket, address, len(address)))
        self._check(self._srt.srt_listen(self._socket, 1))
        self._set(Option.BLOCKING, 0)  # A blocking accept has no time-out.
        deadline = time.monotonic() + timeout
        while (caller := self._srt.srt_accept(self._socket, None, None)) < 0:
            if time.monotonic() > deadline:
                raise StreamerError("no sender has called")
            time.sleep(0.05)
        self.close()
        self._socket = caller
        self._set(Option.BLOCKING, 1)

    def _set(self, option: Option, value: int | bytes) -> None:
        packed = struct.pack("i", value) if isinstance(value, int) else value
        self._check(self._srt.srt_setsockflag(self._socket, int(option), packed, len(packed)))

    def _check(self, result: int) -> None:
        if result < 0:
            raise StreamerError(self._srt.srt_getlasterror_str().decode())


def _sockaddr(host: str, port: int) -> bytes:
    """A C sockaddr_in, which macOS starts with its length."""
    family = (
        bytes([16, socket.AF_INET])
        if sys.platform == "darwin"
        else struct.pack("H", socket.AF_INET)
    )
    return family + struct.pack("!H4s8x", port, socket.inet_aton(socket.gethostbyname(host)))
