"""Records the service while the config or the operator says so."""

import asyncio
import contextlib
import logging
import shutil
from pathlib import Path

from streamer.bus.envelope import Envelope
from streamer.config import Config
from streamer.errors import StreamerError
from streamer.messages.system import RecordCommand, Status
from streamer.messages.table import STREAMS
from streamer.messages.video import Frame
from streamer.runtime.port import NodePort
from streamer.storage.recording.layout import new_path, recorded_topics
from streamer.storage.recording.writer import FLUSH_SECONDS, RecordingWriter

FRAMES_WAITING = 16
RETRY_SECONDS = 2.0

log = logging.getLogger(__name__)


async def record(config: Config, port: NodePort) -> None:
    on = config.recording.on
    while True:
        try:
            on = await (_record(config, port) if on else _wait(port))
        except (OSError, StreamerError) as error:
            log.error("recording has paused: %s", error)
            port.report(Status(f"recording has paused: {error}"))
            port.unsubscribe()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(RETRY_SECONDS):
                    await _command(port, on=False)
                    on = False
        port.unsubscribe()


async def _wait(port: NodePort) -> bool:
    port.report(Status())
    await _command(port, on=True)
    return True


async def _command(port: NodePort, on: bool) -> None:
    async for command in port.subscribe(RecordCommand):
        if isinstance(command, RecordCommand) and command.on == on:
            return


async def _record(config: Config, port: NodePort) -> bool:
    """Until told to stop."""
    settings = config.recording
    path = new_path(settings.path, config.court)
    _check_room(path.parent, settings.reserve_megabytes)
    messages = port.envelopes((STREAMS[topic] for topic in recorded_topics(settings.video)), _depth)
    # A service that fails to start leaves no empty file behind.
    first = await anext(messages)
    with RecordingWriter(path, settings) as writer:
        writer.write(first, port.now())
        try:
            while True:
                port.report(Status(facts={"file": str(writer.path)}))
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(FLUSH_SECONDS):
                        async for envelope in messages:
                            writer.write(envelope, port.now())
                            if (
                                isinstance(envelope.message, RecordCommand)
                                and not envelope.message.on
                            ):
                                return False
                writer.flush()
                _check_room(path.parent, settings.reserve_megabytes)
        except asyncio.CancelledError:
            while messages:
                writer.write(messages.get(), port.now())
            raise


def _depth(envelope: Envelope) -> int | None:
    return FRAMES_WAITING if isinstance(envelope.message, Frame) else None


def _check_room(folder: Path, reserve_megabytes: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free / 1e6) < reserve_megabytes:
        raise StreamerError(f"the disk of {folder} is full, with {free:.0f} MB free")
