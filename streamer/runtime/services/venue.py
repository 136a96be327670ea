"""Exchanges memories with the venue's database whenever it can be reached."""

import asyncio

from streamer.config import Config
from streamer.contracts import Port
from streamer.errors import StreamerError
from streamer.messages.system import Status
from streamer.storage.memories import MemoryStore
from streamer.storage.venue import exchange_with_venue, open_venue

PERIOD = 2.0


async def exchange(config: Config, port: Port) -> None:
    with MemoryStore(config.memory_path) as court:
        while True:
            try:
                with await asyncio.to_thread(open_venue, config.memory) as venue:
                    while True:
                        await asyncio.to_thread(exchange_with_venue, court, venue)
                        port.report(Status(facts={"venue": str(venue)}))
                        await asyncio.sleep(PERIOD)
            except StreamerError as error:
                port.report(Status(f"{error}; the court works on and will catch up"))
                await asyncio.sleep(PERIOD)
