"""Reads packets as they arrive, so that a slow decoder falls behind here and not in the network."""

import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Self

import av

# Seconds that a packet may wait before decoding jumps ahead to a key frame.
LONGEST_WAIT = 0.25
# Bounds memory where a stream has no key frames or the decoder hangs.
MOST_BYTES = 256 * 2**20


class Backlog:
    def __init__(self, packets: Iterable[av.Packet]) -> None:
        self.skipped = 0
        # Seconds that the last packet waited.
        self.lag = 0.0
        self._waiting: deque[tuple[float, av.Packet]] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._ended = False
        self._error: Exception | None = None
        self._reader = threading.Thread(target=self._read, args=(packets,), daemon=True)

    def __enter__(self) -> Self:
        self._reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended = True
        self._reader.join()

    def __iter__(self) -> Iterator[av.Packet]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._ended)
                if not self._waiting:
                    break
                if time.monotonic() - self._waiting[0][0] > LONGEST_WAIT:
                    keys = (n for n, (_, packet) in enumerate(self._waiting) if packet.is_keyframe)
                    for _ in range(max(keys, default=0)):
                        self._take()
                        self.skipped += 1
                packet = self._take()
            yield packet
        if self._error:
            raise self._error

    def _take(self) -> av.Packet:
        arrival, packet = self._waiting.popleft()
        self._bytes -= packet.size
        self.lag = time.monotonic() - arrival
        return packet

    def _read(self, packets: Iterable[av.Packet]) -> None:
        try:
            for packet in packets:
                if self._ended:
                    break
                with self._changed:
                    self._waiting.append((time.monotonic(), packet))
                    self._bytes += packet.size
                    while self._bytes > MOST_BYTES:
                        self._take()
                        self.skipped += 1
                    self._changed.notify()
        except Exception as error:  # Raised again on the decoder's thread.
            self._error = error
        with self._changed:
            self._ended = True
            self._changed.notify()
