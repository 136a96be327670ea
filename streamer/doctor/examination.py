"""Runs every check that a config calls for."""

import asyncio
from asyncio import to_thread
from collections.abc import Awaitable, Iterator

from streamer.config import Config
from streamer.doctor import host, network
from streamer.doctor.finding import Finding, check
from streamer.messages.system import Health

Check = Awaitable[Finding]


async def examine(config: Config) -> list[Finding]:
    # Loading the workers holds the interpreter for long enough to time out a head's reply.
    mend = "Correct that setting, or leave it out to use what is shipped."
    findings = [await check("workers", to_thread(host.workers, config), mend)]
    health = await to_thread(network.running_service, config)
    checks = [*_storage(config), *_peers(config), *(() if health else _unshared(config))]
    findings += await asyncio.gather(*checks)
    findings += host.calibrations(config)
    if health:
        findings += _from_health(health)
    return [*findings, Finding("note", "this set-up", _what_it_gets(config, health))]


def _storage(config: Config) -> Iterator[Check]:
    room = "Free some space, or choose a folder that you may write to."
    yield check("disk", to_thread(host.disk, config.state, 0.2), room)
    if config.recording.on:
        need = host.MATCH_GIGABYTES if config.cameras else 1
        yield check("recordings", to_thread(host.disk, config.recording.path, need), room)
    aside = "Move the file aside, or restore it from a backup."
    yield check("memories", to_thread(host.memories, config), aside)
    yield check("state", to_thread(host.kept, config), aside)


def _peers(config: Config) -> Iterator[Check]:
    if config.mqtt:
        mend = "Start the broker, and check host, port, TLS and password under [mqtt]."
        yield check("broker", network.broker(config.mqtt), mend)
    if config.memory.venue:
        mend = "Check `venue` and `venue_password` under [memory]. The court works without it."
        yield check("venue", to_thread(network.venue, config), mend)
    for address in (*config.zeromq.connect, *(feed.zmq for feed in config.feeds if feed.zmq)):
        mend = "Start the publisher, and check its address."
        yield check(f"publisher {address}", to_thread(network.publisher, address), mend)


def _unshared(config: Config) -> Iterator[Check]:
    """What a running service holds, and reports on itself."""
    mend = "Stop what is using the port, or choose another under [{}]."
    yield check("sockets", to_thread(host.sockets, config), mend.format("zeromq"))
    if config.web.enabled:
        yield check("console", to_thread(host.console, config), mend.format("web"))
    for camera in config.cameras:
        from streamer.sources.video import live

        mend = "Check its power, cable, address and password."
        yield check(f"camera {camera.name}", to_thread(live.probe, camera), mend)
    for head in config.heads:
        from streamer.steering.drivers import service

        if head.is_real:
            mend = "Check its power, host, port and protocol, and that remote control is on."
            yield check(f"head {head.name}", service.probe(head), mend)
    if config.mocap.qualisys:
        from streamer.sources.mocap import qualisys

        mend = "Start QTM with real-time output, and check [mocap.qualisys]."
        yield check("qualisys", qualisys.probe(config.mocap), mend)


def _from_health(health: Health) -> Iterator[Finding]:
    inputs = [row for row in health.streams if row.topic in ("frame", "ball", "markers")]
    rates = ", ".join(f"{row.topic} {row.source} at {row.rate:.0f}/s" for row in inputs)
    yield Finding("ok", "service", f"is running, with {rates or 'no input yet'}")
    for problem in health.problems:
        subject, _, text = problem.partition(": ")
        yield Finding("fail", subject, text, "docs/deploy.md says what to do about each problem.")


def _what_it_gets(config: Config, health: Health | None) -> str:
    arriving = {row.topic for row in health.streams if row.count} if health else set()
    feed = config.feeds or "ball" in arriving or "ball" in config.streams
    camera = config.cameras or "frame" in arriving
    mocap = config.mocap.qualisys or "markers" in arriving or "markers" in config.streams
    gets = []
    if camera:
        gets.append("a camera gives tracks and the near player's strokes")
    if feed:
        gets.append("ball tracking gives forecasts and memories")
    if mocap:
        gets.append("mocap gives strokes, serve measures and skill ratings")
    if config.heads and feed:
        gets.append("heads move ahead of the player")
    elif config.heads and camera:
        gets.append("heads follow the player, and cannot anticipate without ball tracking")
    gets.append(f"publishers may send {'more' if gets else 'inputs'} to {config.zeromq.inputs}")
    return "; ".join(gets)
