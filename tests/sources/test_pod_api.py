"""The pod watch against a scripted server, for what a real one cannot be made to do on cue."""

import asyncio
import json
import ssl

import trustme
from aiohttp import web

from logwatch.config.settings import Config, Source
from logwatch.daemon.jobs import pods
from logwatch.model.observation import JobEnded, WriterSeen
from logwatch.sources.jobs.kubernetes.settings import KubernetesSettings
from tests.support.pods import container, exited, pod, running, status


def shown(version, *state):
    manifest = pod("a") | {"status": status(*state)}
    manifest["metadata"] |= {"namespace": "ml", "uid": "u", "resourceVersion": version}
    return manifest


def listing(version, *items):
    return json.dumps({"metadata": {"resourceVersion": version}, "items": items})


def event(kind, body):
    return json.dumps({"type": kind, "object": body}) + "\n"


class Recorder:
    def __init__(self):
        self.news = []

    async def report(self, news, notes=None):
        self.news += news


async def play(folder, script):
    """Answer each request with the script's next step. Return the requests, the news and the writers at each step."""
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    (folder / "token").write_text("secret\n")
    requests, recorder, done = [], Recorder(), asyncio.Event()

    async def answer(request):
        writer = next(iter(watch.writers().values()), None)
        requests.append(("watch" if "watch" in request.query else "list", request.query["resourceVersion"], writer))
        if len(requests) >= len(script):
            done.set()
        code, text = script[min(len(requests), len(script)) - 1]
        return web.Response(status=code, text=text, headers={"Location": "/elsewhere"})

    runner = web.ServerRunner(web.Server(answer))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
    files = {"token_file": str(folder / "token"), "ca_file": str(folder / "ca.pem")}
    settings = KubernetesSettings(watch_pods=True, server=f"https://127.0.0.1:{runner.addresses[0][1]}", **files)
    config = Config(sources=(Source(paths=("/var/log/pods/",)),), kubernetes=settings)
    watch = pods.PodJobs(recorder, asyncio.create_task, {}, config)
    task = asyncio.create_task(watch.run())
    await asyncio.wait([task, asyncio.create_task(done.wait())], timeout=30, return_when=asyncio.FIRST_COMPLETED)
    assert task.cancel(), task.exception()
    await runner.cleanup()
    return requests[: len(script)], recorder.news


def test_the_watch_resumes_where_it_can_and_lists_where_it_must(tmp_path, monkeypatch):
    monkeypatch.setattr(pods, "RETRY_SECONDS", (0.001, 0.001))
    alive, failed = ("Running", container(running())), ("Failed", container(exited(3)))
    steps = [
        (("list", "0", None), (200, listing("5", shown("4", *alive)))),
        (("watch", "5", "alive"), (200, event("BOOKMARK", {"metadata": {"resourceVersion": "9"}}) + '{"type": "MOD')),
        (("watch", "9", "alive"), (500, "etcd is away")),
        (("watch", "9", "unknown"), (302, "")),
        (("watch", "9", "unknown"), (410, "{}")),
        (("list", "9", "unknown"), (504, "{}")),
        (("list", "0", "unknown"), (200, listing("7", shown("6", *alive)))),
        (("watch", "7", "alive"), (200, "nonsense\n")),
        (("watch", "7", "alive"), (200, event("ERROR", {"code": 410}))),
        (("list", "7", "alive"), (200, listing("20", shown("19", *failed)))),
        (("watch", "20", None), (200, "")),
    ]
    requests, news = asyncio.run(play(tmp_path, [answer for _, answer in steps]))
    assert requests == [request for request, _ in steps]
    assert [each.end.exit_code for each in news if isinstance(each, JobEnded)] == [3]
    assert [each.state for each in news if isinstance(each, WriterSeen)] == ["alive"]
