import aiohttp
import pytest

from streamer.config import Config
from streamer.errors import StreamerError
from streamer.secrets import Secret
from streamer.web.access import Guard
from streamer.web.server import serve
from streamer.web.settings import WebSettings

READING = ["/overlay", "/api/state", "/api/table.json", "/api/schemas", "/metrics"]


async def opens(service, path, **options):
    try:
        async with service.http.ws_connect(path, **options):
            return True
    except aiohttp.WSServerHandshakeError:
        return False


def test_any_address_but_loopback_needs_a_token():
    assert WebSettings().url() == "http://127.0.0.1:8080/"
    with pytest.raises(ValueError, match="needs token"):
        WebSettings(host="0.0.0.0")
    assert WebSettings(host="::", token=Secret(env="T")).url() == "http://[::1]:8080/"


def test_a_short_token_is_refused(monkeypatch):
    monkeypatch.setenv("T", "abc")
    with pytest.raises(StreamerError, match="at least 8"):
        Guard(WebSettings(token=Secret(env="T")))


async def test_a_taken_port_is_named(service):
    taken = int(service.url.rsplit(":", 1)[1].strip("/"))
    with pytest.raises(StreamerError, match=f"port {taken}"):
        await serve(Config(web=WebSettings(port=taken)), service)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "127.0.0.1.other.example"},
    ],
)
async def test_another_site_cannot_act(service, headers):
    assert (await service.post("/api/resume", headers=headers))[0] == 403
    assert not service.published


async def test_nothing_is_changed_by_a_link_or_an_image(service):
    assert (await service.get("/api/resume"))[0] == 405
    assert not service.published


async def test_another_site_cannot_read_or_frame_the_console(service):
    assert not await opens(service, "/ws?topics=forecast", origin="https://other.example")
    assert (await service.get("/api/state", headers={"Host": "other.example"}))[0] == 403
    async with service.http.get("/") as response:
        assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]
        assert "Access-Control-Allow-Origin" not in response.headers


@pytest.mark.parametrize("origin", ["null", "file://", "http://absolute"])
async def test_a_local_template_reads_only_what_goes_on_air(service, origin):
    assert await opens(service, "/ws?topics=forecast,stroke", origin=origin)
    assert not await opens(service, "/ws?topics=health", origin=origin)


async def test_with_a_token_set_nothing_is_served_without_it(guarded):
    for path in ["/", "/health", "/pictures/camera/main", *READING]:
        assert (await guarded.get(path, params={"token": "wröng"}))[0] == 401
    assert (await guarded.post("/api/stop"))[0] == 401
    assert not await opens(guarded, "/ws")


async def test_the_read_token_reads_and_changes_nothing(guarded):
    token = {"token": "reading-token"}
    for path in READING:
        assert (await guarded.get(path, params=token))[0] == 200
    assert await opens(guarded, "/ws", params=token, origin="https://graphics.example")
    foreign = {"Origin": "https://graphics.example"}
    async with guarded.http.get("/api/table.json", params=token, headers=foreign) as response:
        assert (response.status, response.headers["Access-Control-Allow-Origin"]) == (200, "*")
    status, refusal = await guarded.post("/api/stop", params=token)
    assert (status, refusal["error"]) == (403, "this token is read-only")
    assert (await guarded.get("/", params=token))[0] == 403


async def test_the_operator_acts_under_any_host_name_but_not_from_another_site(guarded):
    headers = {"Authorization": "Bearer operator-token", "Host": "court-1.example"}
    assert (await guarded.post("/api/stop", headers=headers))[0] == 200
    assert (await guarded.post("/api/heads/left?hold=1&token=operator-token"))[0] == 200
    foreign = headers | {"Origin": "https://other.example"}
    assert (await guarded.post("/api/resume", headers=foreign))[0] == 403


async def test_a_template_holds_only_the_read_token(guarded):
    _, page = await guarded.get("/overlay/template.html?token=operator-token")
    assert b"reading-token" in page and b"operator-token" not in page
