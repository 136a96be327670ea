"""The service that publishes one camera's frames."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import av

from streamer.contracts import Port
from streamer.errors import StreamerError
from streamer.messages.system import Status
from streamer.messages.video import Frame
from streamer.sources.video.backlog import Backlog
from streamer.sources.video.connect import connect
from streamer.sources.video.convert import Straightener, from_av
from streamer.sources.video.decode import LONGEST_GAP, frame_rate
from streamer.sources.video.settings import CameraSettings

log = logging.getLogger(__name__)

RETRY_DELAY = 0.5
REPORT_PERIOD = 0.5
# Seconds for which skipping frames counts as a problem.
SLOW_FOR = 5.0
PROBED_FRAMES = 10


async def capture(camera: CameraSettings, port: Port) -> None:
    loop = asyncio.get_running_loop()
    newest: deque[Frame] = deque(maxlen=1)

    def send() -> None:
        if newest:
            port.ingest(newest.pop())

    def hand_over(frame: Frame) -> None:
        receiver.dropped += len(newest)
        newest.append(frame)
        loop.call_soon_threadsafe(send)

    receiver = Receiver(camera, hand_over)
    thread = threading.Thread(target=receiver.run, name=f"camera {camera.name}", daemon=True)
    thread.start()
    try:
        while thread.is_alive():
            port.report(receiver.status())
            await asyncio.sleep(REPORT_PERIOD)
        raise StreamerError(f"camera {camera.name}: its decoder has failed")
    finally:
        receiver.stopped.set()
        newest.clear()


def probe(camera: CameraSettings) -> str:
    """Describe the camera's first pictures, or raise a `StreamerError` that says why none came."""
    with connect(camera) as decoder:
        # Streams often misstate their rate, so it is measured.
        *earlier, (seconds, picture) = islice(decoder.decode(decoder.packets), PROBED_FRAMES)
        frame = from_av(Straightener(camera.rotate, camera.interlaced)(picture), 0, camera.name)
        pace = f" at {len(earlier) / seconds:.0f} frames a second" if seconds else ""
        return f"{frame.width}x{frame.height} {decoder.stream.codec_context.name}{pace}"


class Receiver:
    """Connects, decodes and reconnects until `stopped` is set."""

    def __init__(self, camera: CameraSettings, deliver: Callable[[Frame], None]) -> None:
        self.stopped = threading.Event()
        self.dropped = 0
        self._camera, self._deliver = camera, deliver
        self._problem: str | None = "connecting"
        self._frames = self._reconnects = 0
        self._lag = 0.0
        self._time = self._last_frame = self._last_skip = float("-inf")

    def run(self) -> None:
        while not self.stopped.is_set():
            try:
                self._receive()
                if self._camera.file is None:
                    raise StreamerError("the stream has ended")
                if not self._camera.loop:
                    self._problem = "the file has ended"
                    self.stopped.wait()
            except StreamerError as error:
                if str(error) != self._problem and not self.stopped.is_set():
                    log.warning("camera %s: %s; reconnecting", self._camera.name, error)
                self._problem = str(error)
                self._reconnects += 1
                self.stopped.wait(RETRY_DELAY)

    def status(self) -> Status:
        now, problem = time.monotonic(), self._problem
        if not problem and now - self._last_frame > self._camera.timeout:
            problem = "its pictures have stopped"
        if not problem and now - self._last_skip < SLOW_FOR:
            problem = "decoding is too slow: lower its size or rate, or raise decode_threads"
        facts: dict[str, float | str] = {
            "frames": self._frames,
            "dropped": self.dropped,
            "reconnects": self._reconnects,
            "lag": round(self._lag, 3),
        }
        return Status(problem, facts)

    def _receive(self) -> None:
        camera, start, skipped = self._camera, None, 0
        straighten = Straightener(camera.rotate, camera.interlaced)
        with connect(camera) as decoder:
            period = 1 / frame_rate(decoder.stream)
            packets = self._paced(decoder.packets, period) if camera.file else decoder.packets
            with Backlog(packets) as backlog:
                for seconds, picture in decoder.decode(backlog):
                    self._last_frame, self._problem = time.monotonic(), None
                    if start is None:  # One rising clock through every reconnection.
                        start = max(self._last_frame, self._time + period)
                    self._time, self._lag = start + seconds, backlog.lag
                    frame = from_av(straighten(picture), self._time, camera.name, self._frames)
                    if self.stopped.is_set():
                        return
                    self._deliver(frame)
                    self._frames += 1
                    if backlog.skipped > skipped:
                        self.dropped += backlog.skipped - skipped
                        skipped, self._last_skip = backlog.skipped, self._last_frame

    def _paced(self, packets: Iterable[av.Packet], period: float) -> Iterator[av.Packet]:
        due = time.monotonic()
        for packet in packets:
            if self.stopped.wait(due - time.monotonic()):
                return
            yield packet
            length = float((packet.duration or 0) * (packet.time_base or 0))
            due += length if 0 < length < LONGEST_GAP else period
