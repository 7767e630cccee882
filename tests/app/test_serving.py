"""What each log says of the request that it belongs to. tests/servers has the real servers."""

import asyncio
import logging
import os
import random
import sys
from urllib.parse import quote, unquote

import pytest
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.middleware import Middleware
from starlette.responses import Response
from starlette.routing import Mount, Route

from appduct.app import ObserveRequests, serving
from appduct.app.imports import when_imported
from tests.app.test_observing import CARD, MaskingFormatter, new_handler


@pytest.fixture
def sent(app, monkeypatch):
    """The entries that the app has made, as they will go to the daemon."""
    entries = []
    monkeypatch.setattr(app._parts.logbook, "add", entries.append)
    observing = app.observe()
    yield entries
    observing.remove()


@pytest.fixture
def servers_log():
    logger = logging.getLogger("uvicorn.error")
    before = logger.handlers, logger.propagate
    logger.handlers, logger.propagate = [new_handler(formatter=MaskingFormatter())], False
    yield logger
    logger.handlers, logger.propagate = before


def serve(view, servers_log, *paths):
    """Serves them all at once, each as uvicorn would, from an app that is mounted in another."""
    middleware = [Middleware(ObserveRequests)]
    inner = Starlette(routes=[Route("/{name}", view)], middleware=middleware)
    api = Starlette(routes=[Mount("", inner)], middleware=middleware)

    async def ignore(message):
        pass

    async def one(path):
        try:
            await api({"type": "http", "method": "GET", "path": path, "headers": []}, None, ignore)
        except Exception as error:
            servers_log.error("Exception in ASGI application", exc_info=error)

    async def all_of_them():
        await asyncio.gather(*map(one, paths))

    asyncio.run(all_of_them())


def test_requests_that_overlap_keep_their_own_logs_and_each_entry_comes_last(app, sent, servers_log):
    chance = random.Random(1)

    async def view(request):
        name = request.path_params["name"]
        for _ in range(chance.randrange(5)):
            await asyncio.sleep(0)
        await asyncio.to_thread(app.log, "info", name)
        if int(name) % 2:
            raise ValueError(name)
        return Response(status_code=404)

    serve(view, servers_log, *(f"/{number}" for number in range(40)))
    by_request = {}
    for entry in sent:
        by_request.setdefault(entry.serving, []).append(entry)
    assert len(by_request) == 40
    for *logs, last in by_request.values():
        number = int(last.request.url[1:])
        assert [log.message for log in logs] == [str(number), f"ValueError: {number}"][: 1 + number % 2]
        assert (last.request.status, last.level) == [(404, "warn"), (500, "error")][number % 2]


def test_what_the_servers_log_masks_in_an_exception_is_masked(sent, servers_log):
    async def view(request):
        raise ValueError(CARD)

    serve(view, servers_log, "/pay")
    error, served = sent
    assert (error.name, error.serving) == ("error.uncaught", served.serving)
    assert error.message.endswith("ValueError: ****") and "hosts/asgi.py" not in error.message


def test_a_background_task_does_not_hold_up_its_request(sent, servers_log):
    async def view(request):
        return Response(background=BackgroundTask(lambda: 1 / 0))

    serve(view, servers_log, "/mail")
    served, error = sent
    assert (served.request.status, error.name, bool(error.serving)) == (200, "error.uncaught", False)


def test_a_forked_worker_has_ids_of_its_own():
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        os.write(writing, serving.Request("GET", "/").id.encode())
        os._exit(0)
    os.waitpid(pid, 0)
    assert os.read(reading, 100).decode() != serving.Request("GET", "/").id
    os.close(reading), os.close(writing)


def test_a_path_that_the_server_has_decoded_is_escaped_again():
    chance = random.Random(2)
    for _ in range(200):
        path = "/" + "".join(chance.choices("a/é% ?#@,😀", k=8))
        environ = {
            "REQUEST_METHOD": "GET",
            "PATH_INFO": path.encode().decode("latin-1"),
            "QUERY_STRING": "a=1",
        }
        url = serving.wsgi_target(environ)[1]
        assert url == f"{quote(path, '/@,')}?a=1" and unquote(url[:-4]) == path


def test_a_module_is_acted_on_once_its_import_succeeds(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    seen, source = [], tmp_path / "late_framework.py"
    when_imported("late_framework", lambda module: seen.append(module.ready))
    source.write_text("raise OSError")
    with pytest.raises(OSError) as raised:
        import late_framework
    assert not any("imports.py" in str(entry.path) for entry in raised.traceback)
    source.write_text("ready = True")
    import late_framework

    assert (seen, type(late_framework.__loader__).__name__) == ([True], "SourceFileLoader")
