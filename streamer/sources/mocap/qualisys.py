"""Live markers from Qualisys Track Manager, through `qtm-rt`."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from typing import Any
from xml.etree import ElementTree

import numpy as np

from streamer.contracts import Port
from streamer.errors import StreamerError, import_extra
from streamer.messages.motion import Markers
from streamer.messages.system import Status
from streamer.sources.mocap.settings import MocapSettings, QualisysSettings
from streamer.sources.mocap.subjects import find_subjects
from streamer.sources.mocap.take import (
    METRES,
    REACH,
    TURNS,
    blank_missing,
    check_size,
    clean_name,
    upright,
)

log = logging.getLogger(__name__)

RETRY_SECONDS = 1.0
# The oldest protocol with all that we use, so that older releases of QTM answer too.
PROTOCOL = "1.19"
PACKET_SIZES = range(8, 2**22)
# A 3D component starts with its marker count and two quality figures.
COMPONENT_HEADER = 8
# After these events the labels may differ.
NEW_LABELS = {"EventConnected", "EventCaptureStarted", "EventRTfromFileStarted"}


class Rig:
    """Turns QTM's frames into messages, given its 3D parameters."""

    def __init__(self, parameters: bytes, settings: MocapSettings, source: str) -> None:
        try:
            root = ElementTree.fromstring(parameters)
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            raise StreamerError(f"its parameters are not XML: {error}") from error
        self.names = [clean_name(name.text or "") for name in root.iterfind(".//Label/Name")]
        if not self.names:
            raise StreamerError("it has no labelled markers: start a preview with an AIM model")
        check_size(1, len(self.names))
        stated = root.findtext(".//AxisUpwards", "").strip().lstrip("+").lower()
        self.up = settings.up or next((axis for axis in TURNS if axis == stated), "z")
        self.subjects = find_subjects(self.names, settings.subjects)
        self.source = source

    def messages(self, packet: Any) -> list[Markers]:
        start = next((at for kind, at in packet.components.items() if kind.value == 1), None)
        if start is None:
            return []
        count = int.from_bytes(packet.data[start : start + 4], "little")
        body = packet.data[start + COMPONENT_HEADER :]
        if count != len(self.names) or len(body) < 12 * count:
            raise StreamerError(f"a frame does not hold its {len(self.names)} labelled markers")
        # qtm-rt's own accessor builds an object for each marker.
        raw = np.frombuffer(body, "<f4", 3 * count).reshape(count, 3)
        with np.errstate(all="ignore"):
            points = upright(raw, METRES["mm"], self.up)
            blank_missing(points, REACH)
        return [
            Markers(
                time=packet.timestamp / 1e6,
                source=self.source,
                names=subject.labels,
                subject=subject.name,
                parts=(subject.pick(points).reshape(-1).data.cast("B"),),
            )
            for subject in self.subjects
        ]


class _Framed(asyncio.Protocol):
    """Hangs up on a packet of impossible size, on which qtm-rt would spin or hoard memory."""

    def __init__(self, protocol: Any) -> None:
        self.protocol = protocol
        self.pending = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = transport
        self.protocol.connection_made(transport)

    def connection_lost(self, error: Exception | None) -> None:
        self.protocol.connection_lost(error)

    def data_received(self, data: bytes) -> None:
        self.pending += data
        while len(self.pending) >= 4:
            size = int.from_bytes(self.pending[:4], "little")
            if size not in PACKET_SIZES:
                self.transport.close()
            if size not in PACKET_SIZES or size > len(self.pending):
                return
            packet, self.pending = self.pending[:size], self.pending[size:]
            self.protocol.data_received(packet)


async def stream(settings: MocapSettings, port: Port) -> None:
    """Publishes QTM's labelled markers, and reconnects for as long as it takes."""
    qtm = settings.qualisys or QualisysSettings()
    import_extra("qtm_rt", "qualisys")
    reported = None
    while True:
        try:
            await _follow(settings, qtm, port)
            reported = None
        except StreamerError as error:
            port.report(Status(problem=str(error)))
            if str(error) != reported:
                log.warning("%s", reported := str(error))
            await asyncio.sleep(RETRY_SECONDS)


async def probe(settings: MocapSettings) -> str:
    """What QTM offers, for `doctor`."""
    qtm = settings.qualisys or QualisysSettings()
    async with _connected(qtm) as connection:
        rig = Rig(await connection.get_parameters(["3d"]), settings, qtm.name)
    people = ", ".join(subject.name or "unnamed" for subject in rig.subjects)
    return f"{len(rig.names)} labelled markers, {rig.up} up; subjects: {people}"


async def _follow(settings: MocapSettings, qtm: QualisysSettings, port: Port) -> None:
    """Streams until QTM may have new labels."""
    # None asks for a fresh start; a text is what went wrong.
    news: asyncio.Queue[str | None] = asyncio.Queue()
    frames = 0

    def on_event(event: Any) -> None:
        if frames and event.name in NEW_LABELS:
            news.put_nowait(None)

    def on_packet(packet: Any) -> None:
        nonlocal frames
        frames += 1
        if not news.empty():
            return
        try:
            for message in rig.messages(packet):
                port.ingest(message)
        except StreamerError as error:
            news.put_nowait(str(error))

    async with _connected(qtm, on_event, lambda _: news.put_nowait("it hung up")) as connection:
        rig = Rig(await connection.get_parameters(["3d"]), settings, qtm.name)
        await connection.stream_frames(components=["3d"], on_packet=on_packet)
        port.report(Status(facts={"markers": len(rig.names), "subjects": len(rig.subjects)}))
        while True:
            before = frames
            try:
                async with asyncio.timeout(qtm.timeout):
                    problem = await news.get()
            except TimeoutError:
                if frames > before:
                    continue
                problem = "it sends no frames: start a preview or a capture"
            if problem:
                raise StreamerError(problem)
            return


@contextlib.asynccontextmanager
async def _connected(
    qtm: QualisysSettings,
    on_event: Callable[[Any], None] | None = None,
    on_disconnect: Callable[[Any], None] | None = None,
) -> AsyncIterator[Any]:
    qtm_rt = import_extra("qtm_rt", "qualisys")
    # It logs every failed attempt; we report the cause once.
    logging.getLogger("qtm_rt").setLevel(logging.CRITICAL)
    where, transport = f"QTM at {qtm.host}:{qtm.port}", None
    protocol = qtm_rt.protocol.QTMProtocol(on_event=on_event, on_disconnect=on_disconnect)
    try:
        # Not `qtm_rt.connect`, which leaves the socket open when the greeting fails.
        async with asyncio.timeout(qtm.timeout):
            transport, _ = await asyncio.get_running_loop().create_connection(
                lambda: _Framed(protocol), qtm.host, qtm.port
            )
            await protocol.set_version(PROTOCOL)
        yield qtm_rt.QRTConnection(protocol, qtm.timeout)
    except TimeoutError as error:
        raise StreamerError(f"{where} does not answer, or sends no frames") from error
    except (OSError, UnicodeError) as error:
        raise StreamerError(f"{where} cannot be reached: is QTM running? ({error})") from error
    except (StreamerError, qtm_rt.QRTCommandException) as error:
        raise StreamerError(f"{where}: {error}") from error
    finally:
        if transport:
            transport.close()
