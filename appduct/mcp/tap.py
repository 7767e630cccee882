"""`twistd appduct-mcp`: the server over Streamable HTTP, on loopback and behind a token."""

import asyncio
import hmac
import os
import re
import secrets
import socket
import threading
from contextlib import suppress
from typing import Any, ClassVar

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from twisted.application.service import Service
from twisted.internet.defer import Deferred
from twisted.internet.threads import deferToThread
from twisted.logger import Logger
from twisted.python import usage

from appduct.control.locator import Locator
from appduct.mcp.server import build_server
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir, write_private
from appduct.system import fix_for_open_file
from appduct.system.serving import TWISTD_CAN_FORK, listen_tcp

_HOST = "127.0.0.1"
_BACKLOG = 128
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
        token = _load_or_make_token(locator.state)
    except AppductError as error:
        raise SystemExit(error.message) from None
    # Given a loopback host, mcp refuses any other name in `Host` or `Origin`.
    app = build_server(locator, options["scheme"]).streamable_http_app(host=_HOST)
    config = uvicorn.Config(
        _quiet_when_cut_off(_requiring_token(app, token)),
        lifespan="on",
        ws="none",
        proxy_headers=False,
        log_config=None,
        access_log=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    is_forked = TWISTD_CAN_FORK and options.parent is not None and not options.parent["nodaemon"]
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
            listener = listen_tcp(_HOST, self._port, _BACKLOG)
        except OSError as error:
            raise self._failure(
                f"Cannot listen on port {self._port}: {error.strerror}. Change --port."
            ) from None
        # A reply is several small writes, which would otherwise each wait for the last one's ack.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._log.info("Serving MCP at http://{host}:{port}/mcp", host=_HOST, port=listener.getsockname()[1])
        self._thread = threading.Thread(target=self._serve, args=(listener,), daemon=True)
        super().startService()  # type: ignore[no-untyped-call]
        self._thread.start()

    def stopService(self) -> Deferred[None]:
        super().stopService()  # type: ignore[no-untyped-call]
        self._server.should_exit = True
        return deferToThread(self._thread.join)

    def _serve(self, listener: socket.socket) -> None:
        try:
            # The same kind of loop on every system, as over stdio.
            with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
                runner.run(self._server.serve([listener]))
        except BaseException:
            self._log.failure("The HTTP server failed.")
        if self.running:
            # A process that lived on with nothing to serve would look well to its supervisor.
            self._log.critical("The HTTP server has ended. Exiting.")
            os._exit(1)


def _load_or_make_token(state: StateDir) -> str:
    state.create()
    path = state.file("mcp-token")
    try:
        with suppress(FileExistsError):
            write_private(path, secrets.token_hex(32).encode() + b"\n", overwrite=False)
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            if fix_for_open_file(path, os.fstat(file.fileno())):
                raise _unusable(path, "is open to other users. Delete it, and a new one is made")
            token = file.read().strip()
    except OSError as error:
        raise _unusable(path, f"cannot be used: {error.strerror}") from None
    if not re.fullmatch("[!-~]{32,}", token):
        raise _unusable(path, "must be one word of 32 or more ASCII characters. Delete it for a new one")
    return token


def _requiring_token(app: ASGIApp, token: str) -> ASGIApp:
    refusal = PlainTextResponse(
        "Send `Authorization: Bearer TOKEN`, with the token from mcp-token in the state directory.\n",
        status_code=401,
        headers={"WWW-Authenticate": "Bearer"},
    )

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        is_allowed = scope["type"] == "lifespan" or _holds(Headers(scope=scope), token)
        await (app if is_allowed else refusal)(scope, receive, send)

    return guard


def _holds(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())


def _unusable(path: str, cause: str) -> AppductError:
    return AppductError("validation_error", f"The token {path} {cause}.")
