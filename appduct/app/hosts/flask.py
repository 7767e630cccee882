"""Flask, on its signals, and Werkzeug's reloader."""

import logging
import os
import sys
from collections.abc import Callable
from typing import Any

from appduct.app import recording, serving
from appduct.app.imports import when_imported

_IN_THE_SERVER = "WERKZEUG_RUN_MAIN"


def observe(signals: Any) -> None:
    signals.request_started.connect(_started)
    signals.got_request_exception.connect(_raised)
    signals.request_finished.connect(_answered)
    signals.request_tearing_down.connect(_torn_down)


def _started(sender: object, **_: object) -> None:
    if recording.recorders:
        serving.begin(*serving.wsgi_target(sys.modules["flask"].request.environ))


def _raised(sender: object, exception: BaseException, **_: object) -> None:
    if not serving.current():
        _started(sender)  # Opening its session failed, which comes before the start.
    if request := serving.current():
        request.fail(exception)


def _answered(sender: object, response: Any, **_: object) -> None:
    if request := serving.current():
        request.status = response.status_code


def _torn_down(sender: object, exc: BaseException | None = None, **_: object) -> None:
    if request := serving.current():
        if exc is not None and not isinstance(exc, Exception):
            request.fail(exc)  # As when gunicorn ends a worker that has timed out.
        # Otherwise the view is still running, and has left a request context of its own making.
        if request.status or request.has_failed:
            request.finish()


def is_access_line(record: logging.LogRecord) -> bool:
    return record.name == "werkzeug" and record.levelno == logging.INFO


def is_watcher() -> bool:
    """Whether this is a `flask run` that loads the app only to check it, and serves it from a child."""
    if "flask.cli" not in sys.modules or os.environ.get(_IN_THE_SERVER) == "true":
        return False
    cli, command = sys.modules["flask.cli"], sys.modules["click"].get_current_context(silent=True)
    if command is None or command.command is not cli.run_command:
        return False
    reloads = command.params.get("reload")
    return bool(cli.get_debug_flag() if reloads is None else reloads)


def before_watching(step_aside: Callable[[], None]) -> None:
    """`run(debug=True)` turns a program into a watcher, which nothing shows until it starts the server."""

    def on_audit(event: str, args: tuple[Any, ...]) -> None:
        if event == "subprocess.Popen" and _IN_THE_SERVER in (args[3] or ()):
            step_aside()

    if os.environ.get(_IN_THE_SERVER) != "true":
        # An audit hook cannot be removed, so only a program that loads the reloader gets one.
        when_imported("werkzeug._reloader", lambda _: sys.addaudithook(on_audit))
