"""The SDK's public face. What only a connection needs is loaded by `connect`."""

import atexit
import os
import platform
import queue
import sys
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from appduct.app import launchers
from appduct.app.declaring import Declaring
from appduct.app.diagnostics import Diagnostics, Listeners, log
from appduct.app.encoding import cut_text
from appduct.app.forks import FromChildren, ToParent
from appduct.app.handoff import Handoff
from appduct.app.host import Host
from appduct.app.local_daemon import LocalDaemon, project_around
from appduct.app.logbook import Logbook
from appduct.app.outbox import Outbox
from appduct.app.posting import Posting
from appduct.app.registry import Registration
from appduct.app.runner import Dispatch, RunAsync, Runner
from appduct.app.session import MAX_BACKLOG_BYTES, AppParts, Session, State
from appduct.app.threads import ThreadHost, load_transport
from appduct.app.trust import Target, is_pin, trusted_target
from appduct.app.waiting import await_link, await_local_daemon, checkpoint
from appduct.control.locator import Locator
from appduct.protocol.errors import AppductError
from appduct.protocol.limits import MAX_DEVICE_LENGTH
from appduct.system.forking import register_at_fork

if TYPE_CHECKING:
    import asyncio

    from appduct.app.observing import Observer

_PATIENCE_SECONDS = 5
_EXIT_PATIENCE_SECONDS = 1
# How much longer than its timeout `close` waits for a socket thread that a listener holds up.
_CLOSE_MARGIN_SECONDS = 2

_HOW_TO_TURN_ON = (
    "appduct is off, since nobody uses it on this machine. "
    "To turn it on, run `appduct init` or set APPDUCT=on. APPDUCT=off hides this line."
)

_apps: weakref.WeakSet["App"] = weakref.WeakSet()


class App(Declaring, Posting):
    """A program's tools and events, and its connection to a daemon. Usable from any thread."""

    def __init__(
        self,
        model: str | None = None,
        *,
        manufacturer: str | None = None,
        dev: bool | None = None,
        pins: Sequence[str] | None = None,
        dispatch: Dispatch | None = None,
        run_async: RunAsync | None = None,
        _host: Host | None = None,
    ) -> None:
        if not all(map(is_pin, pins or ())):
            raise ValueError(f"`pins` must be a list of pins as `appduct keygen` prints them, not {pins!r}")
        device = {
            "device_model": Path(sys.argv[0]).stem if model is None else model,
            "device_manufacturer": manufacturer,
            "device_os": f"Python {platform.python_version()} on {platform.system()}",
        }
        self._dev = __debug__ if dev is None else dev
        self._pins = tuple(pins or ())
        self._has_opted_in = bool(dev or pins)
        self._wants_observer = False
        self._observer: Observer | None = None
        self._from_children: FromChildren | None = None
        # Set in a forked child, until it connects by itself.
        self._to_parent: ToParent | None = None
        self._host = _host or ThreadHost()
        self._diagnostics = Diagnostics()
        self._state_listeners: Listeners[[State, str | None]] = Listeners()
        self._session: Session | None = None
        # Repeats the latest `connect`, unless that used up a link.
        self._connect_again: Callable[[], None] | None = None
        # While a unit test has the app, every `connect` leads to that test.
        self._test_link: str | None = None
        self._is_live = self._may_be_live()
        # Guards the registries and `_session`. The SDK's own work on the socket's thread never takes it.
        self._lock = threading.RLock()
        # Unlike the working directory and the main script, this is the same under any launcher.
        maker = sys._getframe(1).f_globals
        source = maker.get("__file__")
        self._source = (source and os.path.abspath(source), maker.get("__name__"))
        self._source_dir = os.path.dirname(os.path.abspath(source)) if source else os.curdir
        outbox = Outbox(self._on_overflow)
        self._parts = AppParts(
            self._host,
            Runner(dispatch, run_async),
            {key: cut_text(text, MAX_DEVICE_LENGTH) for key, text in device.items() if text is not None},
            self._diagnostics.report,
            outbox,
            Handoff(self._host, outbox, self._pump),
            Logbook(self._host, outbox),
        )
        _apps.add(self)

    @property
    def state(self) -> State:
        return self._session.state if self._session else State.IDLE

    @property
    def session_id(self) -> str | None:
        return self._session.id if self._session else None

    @property
    def alias(self) -> str | None:
        """The name by which callers select this app, once it has connected."""
        return self._session.ack.alias if self._session and self._session.ack else None

    def observe(self) -> Registration:
        """Add the program's `logging`, its uncaught exceptions and the requests it serves to the logs."""
        self._want_observer(True)
        return Registration(partial(self._want_observer, False))

    def connect(
        self,
        link: str | None = None,
        *,
        state_dir: str | os.PathLike[str] | None = None,
        alias: str | None = None,
        timeout: float = 30,
    ) -> None:
        """Claim a link, or pair with this machine's daemon, in place of any earlier session.

        Returns once the daemon has the registries. With no link, it waits only briefly for a daemon that
        is absent or silent, and goes on trying in the background. Raises AppductError.
        """
        if self._test_link:
            link, state_dir, alias = self._test_link, None, None
        is_unused = link is None and not (self._has_opted_in or Locator(state_dir).is_in_use())
        if is_unused or not self._may_be_live():
            if self._may_be_live():
                log.warning(_HOW_TO_TURN_ON)
            if self.state in (State.IDLE, State.CLOSED):
                self._set_live(False)
            return
        if launchers.is_watcher():
            self._step_aside()
            return
        if link is None:
            project, model = project_around(self._source_dir), self._parts.device["device_model"]
            daemon = LocalDaemon(state_dir, project, model, alias, must_pin=bool(self._pins))
            session = Session(self._parts, partial(self._local_target, daemon), self._on_state)
            wait = partial(await_local_daemon, self._parts, session, daemon, timeout)
        elif state_dir is not None or alias is not None:
            raise ValueError("`state_dir` and `alias` are for pairing, so they cannot go with a link")
        else:
            session = Session(self._parts, trusted_target(link, self._pins), self._on_state)
            wait = partial(await_link, self._parts, session, timeout)
        load_transport(may_pin=bool(link or self._pins))
        launchers.follow(self)
        self._connect_again = None if link else partial(self.connect, state_dir=state_dir, alias=alias)
        self._to_parent = None
        self._set_live(True)
        self._parts.runner.notice_running_loop()
        handoff = self._parts.handoff
        if self._session and self.state is State.ACTIVE and (handoff or self._session.sender.has_work):
            self.flush(_PATIENCE_SECONDS)
        with self._lock:
            replaced, self._session = self._session, session
            handoff.run(partial(_replace, replaced, session))
        if self._host.can_wait():
            wait()

    def flush(self, timeout: float | None = 30) -> bool:
        """Wait until the daemon has read all that was posted or logged. False if it has not."""
        session = self._session
        if session is None or not self._host.can_wait():
            return False
        with suppress(queue.Empty):
            return checkpoint(self._parts, session).get(timeout=None if timeout is None else max(timeout, 0))
        return False

    def close(self, timeout: float = _PATIENCE_SECONDS) -> None:
        """Send what was posted and disconnect. Gives up when the daemon takes nothing for `timeout` s."""
        session = self._session
        if session is None or session.is_finished:
            return
        if self._from_children:
            self._from_children.refuse_more()
        is_finished: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._parts.handoff.run(partial(session.close, timeout, is_finished.put))
        with suppress(queue.Empty):
            while self._host.can_wait() and not is_finished.get(timeout=timeout + _CLOSE_MARGIN_SECONDS):
                pass

    def on_state(self, listener: Callable[[State, str | None], object]) -> Registration:
        """Call `listener(state, reason)` at each change. A reason comes only with an end not asked for."""
        return self._state_listeners.add(listener)

    def on_error(self, listener: Callable[[AppductError], object]) -> Registration:
        """Call `listener(error)`, in place of logging, for a lost event or an ended session."""
        return self._diagnostics.error_listeners.add(listener)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        # By the time that it ended the program, the socket would be closed.
        if self._observer:
            self._observer.uncaught(error)
        self._leave()

    def _leave(self) -> None:
        """Closes without holding the program up for a daemon that is absent or frozen."""
        self.close(_EXIT_PATIENCE_SECONDS if self.state is State.ACTIVE else 0)

    def _step_aside(self) -> None:
        """Leaves the session to the copy of the program that serves."""
        self._leave()
        self._set_live(False)

    def _leave_before_death(self, loop: "asyncio.AbstractEventLoop") -> None:
        if self.state is not State.ACTIVE:
            return
        if self._connect_again:
            self._leave()
            # The loop turns again only if the program has a handler of its own for the signal, and lives.
            loop.call_soon(self._connect_again)
        else:
            self.flush(_EXIT_PATIENCE_SECONDS)

    def _may_be_live(self) -> bool:
        is_allowed = bool(self._dev or self._pins) and os.environ.get("APPDUCT") != "off"
        return is_allowed or self._test_link is not None

    def _set_live(self, is_live: bool) -> None:
        self._is_live = is_live
        self._want_observer(self._wants_observer)

    def _want_observer(self, is_wanted: bool) -> None:
        with self._lock:
            self._wants_observer = is_wanted
            if is_wanted and self._is_live:
                from appduct.app.observing import Observer

                self._observer = self._observer or Observer(self._add_log)
            elif self._observer:
                self._observer.stop()
                self._observer = None

    def _local_target(self, daemon: LocalDaemon) -> Target:
        return trusted_target(daemon.new_link(), self._pins)

    def _pump(self) -> None:
        self._parts.logbook.release_soon(self._pump)
        if session := self._session:
            session.sender.pump()

    def _on_state(self, session: Session) -> None:
        if session is self._session:
            if self._from_children and session.state is State.CONNECTING:
                self._from_children.listen()
            elif self._from_children and session.state is State.CLOSED:
                self._from_children.refuse_more()
            self._state_listeners.notify(session.state, session.error.type if session.error else None)

    def _on_overflow(self) -> None:
        # With no session there may never be a reader. One that comes is told by the gap in the numbers.
        session = self._session
        if session and session.state is not State.CLOSED and not session.awaits_local_daemon:
            message = f"{MAX_BACKLOG_BYTES >> 20} MiB of events are waiting, so the oldest are being dropped."
            self._diagnostics.report(AppductError("queue_full", message))

    def _prepare_for_child(self) -> None:
        if self._is_live and self.state is not State.CLOSED and not self._to_parent:
            with self._lock, suppress(OSError):
                if not self._from_children:
                    self._from_children = FromChildren(self._parts)
                    if self._session:
                        self._from_children.listen()

    def _leave_session_to_parent(self) -> None:
        if self._from_children or self._session:
            self._to_parent = ToParent(self._from_children.channel if self._from_children else None)
            self._from_children = None
        parts = self._parts
        parts.handoff.abandon()
        if self._session:
            parts.outbox = Outbox(self._on_overflow)
            parts.logbook = Logbook(self._host, parts.outbox)
        parts.handoff = Handoff(self._host, parts.outbox, self._pump)
        self._session = None
        self._lock = threading.RLock()


def _replace(old: Session | None, new: Session) -> None:
    if old:
        old.end_now()
    new.start()


def _for_each_app(action: Callable[[App], None]) -> None:
    for app in list(_apps):
        action(app)


# No signal is listened for: a handler in Python would delay a death that the program leaves to the kernel.
atexit.register(_for_each_app, App._leave)
register_at_fork(
    before=partial(_for_each_app, App._prepare_for_child),
    # The child has no socket thread, and must not speak on its parent's socket.
    after_in_child=partial(_for_each_app, App._leave_session_to_parent),
)
