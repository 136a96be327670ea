"""Sets up the demo's court, and plays the match into it."""

import asyncio
import contextlib
import logging
import socket
from pathlib import Path

from streamer.bus.envelope import Via
from streamer.bus.ports import can_listen, free_address, free_port
from streamer.bus.publisher import Publisher
from streamer.bus.settings import ZeroMqSettings
from streamer.bus.subscriber import Subscriber
from streamer.config import Config
from streamer.demo.terminal import TOPICS, Terminal
from streamer.errors import StreamerError
from streamer.motion.settings import LabSettings, MotionSettings
from streamer.runtime.logs import log_for_service
from streamer.runtime.replay import Replay
from streamer.runtime.supervisor import Supervisor
from streamer.steering.settings import HeadSettings
from streamer.storage.recording.layout import SUFFIX
from streamer.storage.settings import MemorySettings, RecordingSettings
from streamer.web.settings import WebSettings


def demo_config(state: Path, port: int | None, memory: Path | None, record: Path | None) -> Config:
    web = WebSettings(port=port or WebSettings().port)
    if not can_listen(web.host, web.port):
        if port:
            raise StreamerError(f"port {port} is in use: choose another")
        web = WebSettings(port=free_port())
    if record and (record.exists() or record.suffix.lower() != SUFFIX):
        raise StreamerError(f"--record needs the name of a new {SUFFIX} file, not {record}")
    if memory:
        from streamer.storage.memories import MemoryStore

        with MemoryStore(memory):
            pass
    return Config(
        court="demo",
        state=state,
        zeromq=ZeroMqSettings(inputs=free_address(), outputs=free_address()),
        heads=tuple(
            HeadSettings(
                name=name,
                protocol="visca",
                port=free_port(socket.SOCK_DGRAM),
                simulated=True,
                subject=end,
            )
            for name, end in (("left", "near"), ("right", "far"))
        ),
        motion=MotionSettings(lab=LabSettings()),
        memory=MemorySettings(path=memory),
        recording=RecordingSettings(on=True, path=record) if record else RecordingSettings(),
        web=web,
    )


async def run_demo(config: Config, seed: int, seconds: float | None) -> None:
    log_for_service("demo", as_json=False, level=logging.WARNING)
    print("Starting. The first run compiles the kernels, which takes about a minute.", flush=True)
    demo = asyncio.current_task()
    assert demo

    async def play() -> None:
        from streamer.simulation import match

        with Subscriber(config, TOPICS) as subscriber, Terminal(config) as terminal:
            watching = asyncio.create_task(terminal.follow(subscriber))
            with contextlib.ExitStack() as stack:
                stack.callback(watching.cancel)
                async with Publisher(config, Via()) as publisher:
                    await Replay(
                        lambda _: match.messages(seed, seconds, truth=True), publisher
                    ).play()
        demo.cancel()

    await Supervisor(config, log_level=logging.WARNING).run(play)
