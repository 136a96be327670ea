import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.web import samples


@pytest.mark.parametrize(
    ("state", "status", "problem"),
    [({}, 200, None), ({"dead": True}, 503, "silent"), ({"age": 60}, 503, "no health report")],
)
async def test_health_fails_on_a_problem_and_on_silence(service, state, status, problem):
    await service.hear(samples.health(**state))
    answer, report = await service.get("/health")
    assert (answer, report["ok"]) == (status, problem is None)
    assert problem is None or problem in report["problems"][0]


async def test_metrics_follow_the_health_message(service):
    await service.hear(samples.health())
    _, text = await service.get("/metrics")
    families = text_string_to_metric_families(text.decode())
    found = {sample.name: sample for family in families for sample in family.samples}
    dropped = found["streamer_stream_dropped_total"]
    assert dropped.labels == {"court": "centre", "topic": "frame", "source": 'cam "1"'}
    assert (dropped.value, found["streamer_healthy"].value) == (3, 1)
    assert found["streamer_stream_latency_p99_seconds"].value == 0.004
    assert found["streamer_worker_fact"].labels["fact"] == "bytes"
