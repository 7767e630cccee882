"""`twistd appduct-mcp`: the server over Streamable HTTP, on loopback."""

import asyncio
import socket
import threading
from contextlib import suppress
from typing import Any, ClassVar

import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send
from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.threads import deferToThread
from twisted.logger import Logger
from twisted.python import usage

from appduct.control.locator import Locator
from appduct.mcp.bearer import load_or_make_token, requiring_token
from appduct.mcp.server import build_server
from appduct.protocol.errors import AppductError

_HOST = "127.0.0.1"
# An open wait never ends by itself, so a stop cuts it off after this long.
_GRACE_SECONDS = 1


class Options(usage.Options):
    synopsis = "--port N [--state-dir DIR] [--scheme SCHEME]"
    optParameters: ClassVar[list[list[Any]]] = [
        ["port", "p", None, "The port on 127.0.0.1. With 0 the system picks one.", usage.portCoerce],
        ["state-dir", None, None, "Default: $APPDUCT_STATE_DIR, else ~/.appduct."],
        ["scheme", None, None, "The app's URL scheme, for links. Default: found in the project."],
    ]

    def postOptions(self) -> None:
        if self["port"] is None:
            raise usage.UsageError("--port is required.")
        if self["state-dir"] == "":
            raise usage.UsageError("--state-dir is empty.")


def makeService(options: Options) -> Service:
    locator = Locator(options["state-dir"])
    try:
        token = load_or_make_token(locator.state)
    except AppductError as error:
        raise SystemExit(error.message) from None
    # Given a loopback host, mcp refuses any other name in `Host` or `Origin`.
    app = build_server(locator, options["scheme"]).streamable_http_app(host=_HOST)
    config = uvicorn.Config(
        _quiet_when_cut_off(requiring_token(app, token)),
        lifespan="on",
        ws="none",
        proxy_headers=False,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    is_forked = options.parent is not None and not options.parent["nodaemon"]
    return _HttpService(uvicorn.Server(config), options["port"], is_forked)


def _quiet_when_cut_off(app: ASGIApp) -> ASGIApp:
    """uvicorn would log a traceback for each request that a stop cancels."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(asyncio.CancelledError):
            await app(scope, receive, send)

    return serve


class _HttpService(Service):
    """Makes its socket and its thread only on starting, since twistd may fork before that."""

    _log = Logger()

    def __init__(self, server: uvicorn.Server, port: int, is_forked: bool) -> None:
        self._server = server
        self._port = port
        # A forked twistd tells the one at the terminal of an exception, but not of an exit.
        self._failure = RuntimeError if is_forked else SystemExit

    def startService(self) -> None:
        try:
            listener = socket.create_server((_HOST, self._port))
        except OSError as error:
            raise self._failure(
                f"Cannot listen on port {self._port}: {error.strerror}. Change --port."
            ) from None
        # A reply is several small writes, which would otherwise each wait for the last one's ack.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._log.info("Serving MCP at http://{host}:{port}/mcp", host=_HOST, port=listener.getsockname()[1])
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        super().startService()  # type: ignore[no-untyped-call]

    def stopService(self) -> Deferred[None]:
        super().stopService()  # type: ignore[no-untyped-call]
        self._server.should_exit = True
        return deferToThread(self._thread.join)
