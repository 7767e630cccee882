"""How the program's thread waits for the daemon."""

import queue
import time
from contextlib import suppress
from functools import partial

from appduct.app.local_daemon import LocalDaemon
from appduct.app.session import AppParts, Session, State
from appduct.protocol.errors import AppductError

# How long `connect` waits for the local daemon's next sign of life.
BRIEF_SECONDS = 2
_POLL_SECONDS = 0.02


def checkpoint(app: AppParts, session: Session) -> queue.SimpleQueue[bool]:
    """Is given True once the daemon has read all that came before this call, or False if it will not."""
    # Unlike a Future, a SimpleQueue has no lock that a signal handler could find held.
    is_reached: queue.SimpleQueue[bool] = queue.SimpleQueue()
    app.handoff.run(partial(session.checkpoint, is_reached.put))
    return is_reached


def await_link(app: AppParts, session: Session, timeout: float) -> None:
    """Returns once the daemon has the registries. Raises AppductError."""
    deadline = time.monotonic() + timeout
    try:
        while not checkpoint(app, session).get(timeout=max(deadline - time.monotonic(), 0)):
            _raise_if_closed(session)
    except queue.Empty:
        _raise_if_closed(session)
        app.handoff.run(session.end_now)
        raise AppductError("connection_error", f"The daemon did not answer in {timeout} s.") from None


def await_local_daemon(app: AppParts, session: Session, daemon: LocalDaemon, timeout: float) -> None:
    """As `await_link`, but if the daemon is absent or silent it says so, and leaves the session trying."""
    began = heard_at = now = time.monotonic()
    progress, is_reached = (False, State.CONNECTING), checkpoint(app, session)
    while now - heard_at < BRIEF_SECONDS and now - began < timeout:
        with suppress(queue.Empty):
            if is_reached.get(timeout=_POLL_SECONDS):
                return
        now = time.monotonic()
        if session.setback or session.state in (State.RECONNECTING, State.CLOSED):
            break
        if daemon.is_starting or progress != (daemon.has_answered, session.state):
            heard_at, progress = now, (daemon.has_answered, session.state)
    _raise_if_closed(session)
    session.is_awaited = False
    cause = session.setback or "No daemon has answered."
    app.report_error(
        AppductError("connection_error", f"appduct has not connected, and goes on trying. {cause}")
    )


def _raise_if_closed(session: Session) -> None:
    if session.state is State.CLOSED:
        raise session.error or AppductError("connection_error", "The app closed while connecting.") from None
