"""`/health` and Prometheus' `/metrics`, both from the latest `health` message."""

from collections.abc import Iterator
from dataclasses import dataclass

from aiohttp import web
from msgspec.structs import asdict
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from streamer.messages.system import Health
from streamer.web.access import Level
from streamer.web.routing import Desk, Route, json_response

# Health comes once a second. Without it for this long, the service is not well.
SILENCE = 5.0

_PER_STREAM = (
    (CounterMetricFamily, "count", "messages", "Messages received."),
    (CounterMetricFamily, "dropped", "dropped", "Messages dropped under overload or lost."),
    (CounterMetricFamily, "malformed", "malformed", "Messages refused."),
    (GaugeMetricFamily, "rate", "rate_hertz", "Messages a second."),
    (GaugeMetricFamily, "age", "age_seconds", "Time since the last message."),
    (GaugeMetricFamily, "latency_p50", "latency_p50_seconds", "Median time until handled."),
    (GaugeMetricFamily, "latency_p99", "latency_p99_seconds", "99th percentile of the same."),
    (GaugeMetricFamily, "dead", "dead", "1 for a steady stream that has stopped."),
)


def _present(desk: Desk) -> Health:
    if health := desk.board.newest(Health, SILENCE):
        return health
    problem = f"the workers have sent no health report in the last {SILENCE:.0f} s"
    now, court = desk.port.now(), desk.config.court
    return Health(time=now, court=court, ready=False, problems=[problem], streams=[], workers={})


def _is_well(health: Health) -> bool:
    return health.ready and not health.problems


async def health(desk: Desk, _: web.Request) -> web.Response:
    report = _present(desk)
    well = _is_well(report)
    return json_response({"ok": well, **asdict(report)}, status=200 if well else 503)


@dataclass
class _Figures(Collector):
    health: Health
    clients: int

    def collect(self) -> Iterator[Metric]:
        health = self.health
        for name, text, value in (
            ("healthy", "1 when ready with no problem.", _is_well(health)),
            ("ready", "1 once every worker has started.", health.ready),
            ("problems", "Things that are wrong.", len(health.problems)),
            ("web_clients", "Open WebSocket clients.", self.clients),
        ):
            yield self._family(GaugeMetricFamily, name, text, (), {(): value})
        for kind, field, name, text in _PER_STREAM:
            values = {(each.topic, each.source): getattr(each, field) for each in health.streams}
            yield self._family(kind, f"stream_{name}", text, ("topic", "source"), values)
        workers = health.workers.items()
        well = {(name,): status.problem is None for name, status in workers}
        yield self._family(GaugeMetricFamily, "worker_ok", "1 with no problem.", ("worker",), well)
        facts = {
            (name, fact): value
            for name, status in workers
            for fact, value in status.facts.items()
            if not isinstance(value, str)
        }
        text = "A figure that a worker reports."
        yield self._family(GaugeMetricFamily, "worker_fact", text, ("worker", "fact"), facts)

    def _family(self, kind: type, name: str, text: str, labels: tuple, values: dict) -> Metric:
        family = kind(f"streamer_{name}", text, labels=("court", *labels))
        for key, value in values.items():
            family.add_metric((self.health.court, *key), float(value))
        return family


async def metrics(desk: Desk, _: web.Request) -> web.Response:
    body = generate_latest(_Figures(_present(desk), len(desk.board.clients)))
    return web.Response(
        body=body, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"}
    )


ROUTES = [
    Route("GET", "/health", Level.READ, health),
    Route("GET", "/metrics", Level.READ, metrics),
]
