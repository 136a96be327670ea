"""Saves each kept message, so that it comes back after a restart."""

import asyncio
import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from streamer.bus.envelope import Envelope
from streamer.messages.base import Message
from streamer.messages.system import Status
from streamer.messages.table import STREAMS
from streamer.runtime.port import NodePort
from streamer.storage import state


async def keep(folder: Path, port: NodePort) -> None:
    updates = port.envelopes(kind for kind in STREAMS.values() if kind.stream.kept)
    unsaved: dict[tuple[str, str], Message] = {}
    writer = ThreadPoolExecutor(1)

    def note(envelope: Envelope) -> None:
        if not (envelope.restored or envelope.via.replay):
            unsaved[envelope.message.stream.topic, envelope.message.key] = envelope.message

    try:
        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(1 if unsaved else None):
                    note(await anext(updates))
            try:
                for key, message in list(unsaved.items()):
                    await asyncio.wrap_future(writer.submit(state.save, folder, message))
                    del unsaved[key]
                port.report(Status())
            except OSError as error:
                port.report(Status(f"cannot save to {folder}: {error.strerror}"))
    finally:
        # A save that is under way writes the same draft file.
        writer.shutdown()
        while updates:
            note(updates.get())
        for message in unsaved.values():
            state.save(folder, message)
