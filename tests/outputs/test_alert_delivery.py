"""The dispatcher and its requests, against servers on loopback."""

import asyncio
import contextlib
import email.utils
import logging
import socket
import ssl
import time

import pytest
import trustme
from prometheus_client import CollectorRegistry, generate_latest

from logwatch.outputs.delivery import endpoint, outbox
from logwatch.outputs.delivery.dispatcher import Dispatcher
from logwatch.outputs.delivery.settings import AlertSettings, Receiver
from logwatch.support.errors import InputError
from tests.outputs.samples import oom, xid
from tests.support.receivers import SECRET_PATH, Reply, Slack, Webhook


@pytest.fixture(autouse=True)
def _no_settling(monkeypatch):
    monkeypatch.setattr(outbox, "QUIET", 0)


@pytest.fixture
def hook():
    with Webhook() as server:
        yield server


@pytest.fixture
def refusing_url():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{bound.getsockname()[1]}"


def receiver(server, folder, name="a", kind="webhook", **more):
    return Receiver(name=name, type=kind, url_file=server.url_file(folder), **more)


def post(to):
    async def send():
        [only] = await endpoint.open_endpoints(to)
        return await only.post({"text": "hello"})

    return asyncio.run(send())


@contextlib.asynccontextmanager
async def dispatching(*receivers, stored=None):
    dispatcher = Dispatcher(AlertSettings(receivers=receivers), "node-0")
    dispatcher.restore(stored or {})
    await dispatcher.start()
    try:
        yield dispatcher
    finally:
        await dispatcher.close()


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


def metrics(dispatcher):
    registry = CollectorRegistry()
    registry.register(dispatcher)
    return generate_latest(registry).decode()


@pytest.mark.parametrize(
    ("reply", "outcome", "detail"),
    [
        (Reply(200, "ok"), "delivered", "HTTP 200"),
        (Reply(204), "delivered", "HTTP 204"),
        (Reply(400, "invalid_payload"), "rejected", "HTTP 400 invalid_payload"),
        (Reply(403, "action_prohibited"), "rejected", "HTTP 403 action_prohibited"),
        (Reply(410, "channel_is_archived"), "rejected", "HTTP 410 channel_is_archived"),
        (Reply(404, f"Cannot POST {SECRET_PATH}"), "rejected", "HTTP 404"),
        (Reply(307, headers={"Location": "/elsewhere"}), "rejected", "HTTP 307: redirects are not followed"),
        (Reply(429), "failed", "HTTP 429"),
        (Reply(503), "failed", "HTTP 503"),
    ],
)
def test_replies(hook, tmp_path, reply, outcome, detail):
    hook.script.append(reply)
    assert post(receiver(hook, tmp_path))[:3] == (outcome, detail, None)
    assert len(hook.requests) == 1


def test_retry_after_in_seconds_as_a_date_or_as_nonsense(hook, tmp_path):
    for value in ("7", email.utils.formatdate(time.time() + 600, usegmt=True), "soon", "nan"):
        hook.script.append(Reply(429, headers={"Retry-After": value}))
    waits = [post(receiver(hook, tmp_path)).retry_after for _ in range(4)]
    assert waits == [7, pytest.approx(600, abs=60), None, None]


def test_a_receiver_that_never_answers_times_out(hook, tmp_path, monkeypatch):
    monkeypatch.setattr(endpoint, "TIMEOUT", 0.1)
    hook.answering.clear()
    assert post(receiver(hook, tmp_path))[:2] == ("failed", "no answer in 0.1 s")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_secrets_as_people_save_them(hook, tmp_path, monkeypatch, encoding):
    (tmp_path / "url").write_bytes(f'# the team\'s hook\r\n  "{hook.url}" \r\n\r\n'.encode(encoding))
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    monkeypatch.setenv("TOKEN", "t0ken\n")
    post(Receiver(name="a", type="webhook", url_file="$CREDENTIALS_DIRECTORY/url", token_env="TOKEN"))
    [request] = hook.requests
    assert (request.path, request.headers["Authorization"]) == (SECRET_PATH, "Bearer t0ken")


def test_a_password_in_the_url_is_basic_authentication(hook):
    post(Receiver(name="a", type="alertmanager", urls=(hook.origin.replace("//", "//user:pass@"),)))
    assert hook.requests[0].headers["Authorization"] == "Basic dXNlcjpwYXNz"


def test_a_private_ca(tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Webhook(tls) as server:
        distrusted = post(receiver(server, tmp_path))
        assert (distrusted.outcome, "set ca_file" in distrusted.detail) == ("failed", True)
        assert post(receiver(server, tmp_path, ca_file=str(tmp_path / "ca.pem"))).outcome == "delivered"
        with pytest.raises(InputError, match="holds no PEM certificate"):
            post(receiver(server, tmp_path, ca_file=server.url_file(tmp_path)))


def test_a_proxy_from_the_config_or_the_environment(hook, tmp_path, monkeypatch):
    with Webhook() as proxy:
        post(receiver(hook, tmp_path, proxy=proxy.origin.replace("//", "//user:pass@")))
        monkeypatch.setenv("http_proxy", proxy.origin)
        monkeypatch.setenv("no_proxy", "")
        post(receiver(hook, tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        post(receiver(hook, tmp_path))
    assert [request.path for request in proxy.requests] == [hook.url, hook.url]
    assert proxy.requests[0].headers["Proxy-Authorization"] == "Basic dXNlcjpwYXNz"
    assert len(hook.requests) == 1


def test_https_is_tunnelled_through_a_proxy(tmp_path):
    authority, tls, tunnels = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), []
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    async def pipe(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65536):
                writer.write(data)

    async def tunnel(reader, writer):
        tunnels.append(await reader.readuntil(b"\r\n\r\n"))
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(server.origin.rpartition(":")[2]))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    async def scenario():
        async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as proxy:
            address = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            to = receiver(server, tmp_path, ca_file=str(tmp_path / "ca.pem"), proxy=address)
            [only] = await endpoint.open_endpoints(to)
            return await only.post({})

    with Webhook(tls) as server:
        assert asyncio.run(scenario()).outcome == "delivered"
    [request] = tunnels
    assert request.startswith(b"CONNECT 127.0.0.1:")
    assert SECRET_PATH.encode() not in request


def test_a_hung_or_dead_receiver_delays_no_other_and_its_url_shows_nowhere(hook, tmp_path, refusing_url, caplog):
    caplog.set_level(logging.DEBUG)
    (tmp_path / "dead").write_text(refusing_url + SECRET_PATH)

    async def scenario(hung):
        dead = Receiver(name="dead", type="slack", url_file=str(tmp_path / "dead"))
        pair = Receiver(name="pair", type="alertmanager", urls=(hung.origin, hook.origin))
        async with dispatching(dead, pair, receiver(hung, tmp_path, "hung"), receiver(hook, tmp_path)) as dispatcher:
            dispatcher.offer(oom())
            dispatcher.release()
            await until(lambda: len(hook.received) == 2 and "connection refused" in caplog.text)
            await dispatcher.flush(0.05)
            return metrics(dispatcher), dispatcher.unsaved()

    with Webhook() as hung:
        hung.answering.clear()
        exposition, stored = asyncio.run(scenario(hung))
    assert 'logwatch_alert_receiver_up{endpoint="1",receiver="dead"} 0.0' in exposition
    assert 'logwatch_alerts_queued{endpoint="1",receiver="pair"} 1.0' in exposition
    assert 'logwatch_alerts_queued{endpoint="2",receiver="pair"} 0.0' in exposition
    assert "receiver hung still lacks 1 alerts" in caplog.text
    assert "s3cr3t" not in caplog.text + exposition + str(stored)


def test_a_message_gets_through_rate_limits_and_errors_once(tmp_path):
    async def scenario(slack):
        async with dispatching(receiver(slack, tmp_path, kind="slack")) as dispatcher:
            dispatcher.offer(oom())
            dispatcher.release()
            await until(lambda: slack.received)
            await dispatcher.flush(30)
            return metrics(dispatcher)

    with Slack() as slack:
        slack.script.extend([Reply(429, headers={"Retry-After": "0"}), Reply(500)])
        exposition = asyncio.run(scenario(slack))
    assert [request.status for request in slack.requests] == [429, 500, 200]
    assert 'logwatch_alert_requests_total{endpoint="1",outcome="failed",receiver="a"} 2.0' in exposition
    assert 'logwatch_alert_requests_total{endpoint="1",outcome="delivered",receiver="a"} 1.0' in exposition


def test_a_rotated_secret_is_picked_up_without_a_reload(hook, tmp_path):
    async def scenario():
        async with dispatching(to := receiver(hook, tmp_path)) as dispatcher:
            (tmp_path / to.url_file).write_text(hook.origin + "/rotated")
            dispatcher.offer(oom())
            await dispatcher.flush(30)
            (tmp_path / to.url_file).unlink()
            dispatcher.offer(xid())
            await dispatcher.flush(30)

    asyncio.run(scenario())
    assert [request.path for request in hook.requests] == ["/rotated", "/rotated"]


def test_a_reload_keeps_the_outbox_and_a_bad_one_changes_nothing(hook, tmp_path):
    async def scenario(broken):
        async with dispatching(receiver(broken, tmp_path), receiver(broken, tmp_path, "gone")) as dispatcher:
            dispatcher.offer(oom())
            stored = dispatcher.unsaved()
            dispatcher.release()
            await until(lambda: broken.requests)
            with pytest.raises(InputError):
                await dispatcher.reconfigure(AlertSettings(receivers=(Receiver(name="b", type="slack", url_env="NO"),)))
            await dispatcher.reconfigure(AlertSettings(receivers=(receiver(hook, tmp_path),)))
            await dispatcher.flush(30)
            return stored | dispatcher.unsaved()

    with Webhook() as broken:
        broken.outage = Reply(503)
        stored = asyncio.run(scenario(broken))
    assert [body["id"] for body in hook.received] == ["a1"]
    assert [key for key, record in stored.items() if record] == ["webhook:a:0/told/a1"]


def test_records_of_the_first_release_are_still_delivered(hook, tmp_path):
    incident = (
        b'{"id":"q","revision":1,"status":"failed","category":"storage","rule":"r","role":"cause","title":"t",'
        b'"advice":"a","severity":"critical","blame":"unknown","action":"retry","workload":"w","line":"l","source":"s"}'
    )
    stored = {
        "webhook:a:0/queued/q": b'{"incident":' + incident + b',"since":1.0,"due":2.0}',
        "webhook:a:0/told/a1": b'{"status":"failed","category":"gpu_oom","blame":"capacity"}',
        "alertmanager:b:0/alert/q": b'{"labels":{"incident_id":"q","severity":"critical"},"annotations":{},'
        b'"hold":1800.0,"since":1.0,"due":2.0}',
        "slack:removed:0/loops/x": b'{"messages":1,"last":1.0}',
    }

    async def scenario():
        fleet = Receiver(name="b", type="alertmanager", urls=(hook.origin,))
        async with dispatching(receiver(hook, tmp_path), fleet, stored=stored) as dispatcher:
            dispatcher.offer(oom(severity="info"))
            await dispatcher.flush(30)
            return dispatcher.unsaved()

    assert asyncio.run(scenario())["slack:removed:0/loops/x"] is None
    assert sorted(request.path for request in hook.requests) == ["/api/v2/alerts", SECRET_PATH]
