"""What `observe()` adds to a request in each Python framework, which is called here with no server."""

import asyncio
import io
import statistics
import time

from appduct.app import App, ObserveRequests
from tests.bench.stage import Stage

SERVERS = "servers"
_REQUESTS, _ROUNDS = 300, 15


def _over_wsgi(site):
    def serve(count):
        for _ in range(count):
            environ = {"REQUEST_METHOD": "GET", "PATH_INFO": "/cart", "SERVER_NAME": "localhost"}
            environ |= {"SERVER_PORT": "80", "wsgi.url_scheme": "http", "wsgi.input": io.BytesIO()}
            response = site(environ, lambda *_: None)
            assert b"".join(response) == b"{}"
            response.close()

    return serve


def _django():
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse
    from django.urls import path

    urls = type("Urls", (), {"urlpatterns": [path("cart", lambda request: HttpResponse("{}"))]})
    settings.configure(ROOT_URLCONF=urls, ALLOWED_HOSTS=["*"])
    return [_over_wsgi(get_wsgi_application())] * 2


def _flask():
    from flask import Flask

    site = Flask(__name__)
    site.get("/cart")(lambda: "{}")
    return [_over_wsgi(site)] * 2


def _fastapi():
    from fastapi import FastAPI

    async def view():
        return {}

    async def check(message):
        assert message.get("status", 200) == 200

    def over_asgi(*middleware):
        api = FastAPI()
        api.get("/cart")(view)
        for each in middleware:
            api.add_middleware(each)

        async def serve(count):
            for _ in range(count):
                scope = {"type": "http", "method": "GET", "path": "/cart", "query_string": b"", "headers": []}
                await api(scope, None, check)

        return lambda count: asyncio.run(serve(count))

    return over_asgi(), over_asgi(ObserveRequests)


def server_table(plan):
    if SERVERS not in plan.interfaces:
        return
    count, rounds = (1, 1) if plan.is_tiny else (_REQUESTS, _ROUNDS)
    clock, unit = (time.process_time, "CPU") if plan.by_cpu else (time.perf_counter, "elapsed")
    yield f"\nMedian {unit} time of a served request in µs, with the sending of its log.\n"
    yield "| Framework | Alone | With `observe()` | Added |\n| --- | --- | --- | --- |"
    with Stage() as stage, App("api") as app:
        app.connect(state_dir=stage.state_dir)

        def timed(serve):
            began = clock()
            serve(count)
            assert app.flush()
            return (clock() - began) / count * 1e6

        def observed(serve):
            observing, before = app.observe(), stage.call("logs.since", last=1)["cursor"]
            spent = timed(serve)
            observing.remove()
            assert len(stage.call("logs.since", since=before, name="request.served")["logs"]) == count
            return spent

        sites = {"Django": _django(), "Flask": _flask(), "FastAPI": _fastapi()}
        # The hooks stay once they are in, so each is first timed alone.
        alone = {
            name: statistics.median(timed(site[0]) for _ in range(rounds)) for name, site in sites.items()
        }
        for name, site in sites.items():
            both = statistics.median(observed(site[1]) for _ in range(rounds))
            yield f"| {name} | {alone[name]:.0f} | {both:.0f} | {both - alone[name]:.0f} |"
