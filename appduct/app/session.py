"""The life of one `connect`: claiming, retrying, runs and the end. All time and I/O come from the host."""

import enum
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from msgspec import Struct, field

from appduct.app.calls import Calls
from appduct.app.connection import Connection
from appduct.app.encoding import encode_frame
from appduct.app.handoff import Handoff
from appduct.app.host import Host, Timer
from appduct.app.logbook import Logbook
from appduct.app.outbox import KEPT_BYTES, Outbox
from appduct.app.registry import DeclaredEvent, Registry, Tool
from appduct.app.runner import Runner
from appduct.app.sender import Checkpoint, Sender
from appduct.app.trust import Target
from appduct.protocol.closes import APP_CLOSED, FINAL_CODES, RETRYING_CODE, Close
from appduct.protocol.errors import AppductError
from appduct.protocol.frames import AppClosing, SessionAck, SessionClaim, SessionResume, ToolCall, ToolCancel
from appduct.protocol.limits import PROTOCOL_VERSION
from appduct.protocol.link import base64url
from appduct.protocol.text import printable

FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 3
CLAIM_SECONDS = 300
MAX_BACKLOG_BYTES = 64 * 1024 * 1024
LOST, WRONG_KEY = 1006, 1015


class State(enum.StrEnum):
    IDLE = "idle"  # No link yet.
    CONNECTING = "connecting"  # Claiming a link.
    ACTIVE = "active"  # The daemon has acknowledged this socket.
    RECONNECTING = "reconnecting"  # The socket was lost, and the SDK is trying again.
    CLOSED = "closed"  # Only another `connect` helps.


class AppParts(Struct, eq=False):
    """The parts of an app that its sessions use, one session after another."""

    host: Host
    runner: Runner
    device: Mapping[str, Any]
    report_error: Callable[[AppductError], None]
    outbox: Outbox
    handoff: Handoff
    logbook: Logbook
    tools: Registry[Tool] = field(default_factory=lambda: Registry("tool"))
    events: Registry[DeclaredEvent] = field(default_factory=lambda: Registry("event"))


class Session:
    """Belongs to the host's thread. Other threads may read its attributes."""

    def __init__(
        self,
        app: AppParts,
        source: Target | Callable[[], Target],
        on_state: Callable[["Session"], None],
    ) -> None:
        """If `source` is a function, which may block, each socket claims a new link and none resumes."""
        self._target = source if isinstance(source, Target) else None
        self._new_target = None if isinstance(source, Target) else source
        self.id = self._target.link.session_id if self._target else None
        self.state = State.CONNECTING
        self.ack: SessionAck | None = None
        # Why it is closed, when the app did not close it.
        self.error: AppductError | None = None
        # Why the latest try did not reach the local daemon.
        self.setback: str | None = None
        # Whether `connect` may still be waiting, to raise what ends the session.
        self.is_awaited = True
        self.sender = Sender(app.host, app.outbox, app.logbook, self._go_on_closing)
        self._app = app
        self._host = app.host
        self._on_state = on_state
        self._calls = Calls(app.host, app.handoff, app.tools, app.runner, self.sender)
        self._connection: Connection | None = None
        self._timers: dict[str, Timer] = {}
        self._retry_seconds: float = FIRST_RETRY_SECONDS
        self._run = ""
        self._is_continued = False
        # Set once the app has asked to close.
        self._patience: float | None = None
        self._close_watchers: list[Callable[[bool], object]] = []
        self._needs_clean_close = False

    @property
    def is_finished(self) -> bool:
        return self.state is State.CLOSED and self._connection is None

    @property
    def awaits_local_daemon(self) -> bool:
        """There may never be one, so until it answers the session costs the program as little as it can."""
        return self._new_target is not None and self.ack is None

    def start(self) -> None:
        self._app.outbox.max_unsent_bytes = KEPT_BYTES if self.awaits_local_daemon else MAX_BACKLOG_BYTES
        self._start_run()
        self._on_state(self)
        if not self._new_target:
            unanswered = self._unreachable(f"no ack in {CLAIM_SECONDS} s")
            self._set_timer("give up", CLAIM_SECONDS, partial(self._end, unanswered))
        self._reconnect()

    def checkpoint(self, on_reached: Checkpoint) -> None:
        if self.state is State.CLOSED:
            on_reached(False)
        else:
            self.sender.add(on_reached)

    def close(self, patience: float, watcher: Callable[[bool], object]) -> None:
        """Ends once all that was posted has gone out, or nothing has for `patience` seconds.

        `watcher` is called with False after each write, and with True when the socket has closed.
        """
        if self.is_finished:
            watcher(True)
            return
        self._close_watchers.append(watcher)
        if self.awaits_local_daemon:
            self.end_now()
            return
        self.sender.seal()
        self.sender.pump()
        self._patience = patience
        self._go_on_closing()

    def end_now(self) -> None:
        """Ends without waiting, and leaves the unsent events to the next session."""
        self.sender.pump()
        self._end(hands_over=True)

    # What the connection calls.

    def opening_frame(self) -> bytes:
        session_id, token = self._credentials()
        run: dict[str, Any] = {
            "run": self._run,
            "posted": self.sender.events.posted,
            "logs_posted": self.sender.count_logs(),
            "continued": self._is_continued,
        }
        if self.ack and not self._new_target:
            return encode_frame(SessionResume(session_id, PROTOCOL_VERSION, token, **run))
        return encode_frame(SessionClaim(session_id, PROTOCOL_VERSION, token, **self._app.device, **run))

    def on_ack(self, ack: SessionAck) -> None:
        assert self._connection
        self.ack, self.id = ack, ack.session_id
        self._is_continued = True
        self._app.outbox.max_unsent_bytes = MAX_BACKLOG_BYTES
        self._retry_seconds = FIRST_RETRY_SECONDS
        self._cancel_timer("give up")
        tools, events = self._app.tools, self._app.events
        self.sender.attach(self._connection.socket, ack, [tools, events] if ack.event_registry else [tools])
        self._enter(State.ACTIVE)
        self.sender.pump()

    def on_call(self, call: ToolCall) -> None:
        # A closing app leaves the call unbegun, so that the daemon can hold it for the next run.
        if self._patience is None:
            self._calls.start(call)

    def on_cancel(self, cancel: ToolCancel) -> None:
        self._calls.cancel(cancel.id, cancel.reason)

    def on_writable(self) -> None:
        self.sender.pump()

    def on_error(self, error: AppductError) -> None:
        self._app.report_error(error)

    def on_close(self, code: int, reason: str) -> None:
        assert self._connection
        has_opened, self._connection = self._connection.has_opened, None
        reason = printable(reason) or f"close code {code}"
        if self.state is State.CLOSED:
            if self._needs_clean_close and code == LOST:
                self._report_lost(f"The last events may not have reached the daemon: {reason}.")
            self._tell_close_watchers()
        elif self._is_final(code, reason):
            self._end(AppductError(reason, f"The daemon ended the session: {reason}."))
        elif self.ack is None and not has_opened and (code == WRONG_KEY or not self._new_target):
            self._end(self._unreachable(reason))
        elif code == WRONG_KEY and (self._has_own_pins or not self._new_target):
            advice = "Give the app the new pin" if self._has_own_pins else "Pair the app again"
            self._end(AppductError("pin_mismatch", f"The daemon has changed: {reason}. {advice}."))
        elif (code, reason) == Close.RUN_ENDED.value and self._is_continued:
            self._leave_active()
            self._start_run()
            self._reconnect()
        else:
            self._leave_active()
            self._retry(self._unreachable(reason).message)

    @property
    def _has_own_pins(self) -> bool:
        return self._target is not None and self._target.are_pins_own

    def _is_final(self, code: int, reason: str) -> bool:
        if code not in FINAL_CODES or reason == Close.PRE_CLAIM_TIMEOUT.reason:
            return False
        # A link can expire, or be lost in a restart, before it is claimed. The next one will do.
        return reason == Close.REVOKED.reason or not self._new_target

    def _start_run(self) -> None:
        self._run, self._is_continued = os.urandom(16).hex(), False
        self.sender.start_run()

    def _credentials(self) -> tuple[str, str]:
        if self.ack and not self._new_target:
            return self.ack.session_id, self.ack.resume_token
        assert self._target
        return self._target.link.session_id, base64url(self._target.link.token)

    def _dial(self, target: Target) -> None:
        if self.state is not State.CLOSED:
            self._target = target
            self._connection = Connection(self._host, target, *self._credentials(), self)

    def _retry(self, setback: str) -> None:
        self.setback = setback
        if self.state is not State.CLOSED:
            self._set_timer("retry", self._host.random() * self._retry_seconds, self._reconnect)
            self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)

    def _reconnect(self) -> None:
        if self._new_target:
            self._host.call_in_thread(partial(self._fetch_target, self._new_target))
        elif self._target:
            self._dial(self._target)

    def _fetch_target(self, new_target: Callable[[], Target]) -> None:
        """Runs on a thread of its own."""
        try:
            self._host.call_soon(partial(self._dial, new_target()))
        except AppductError as error:
            is_refused = error.type == "invalid_request" and self.ack is None
            self._host.call_soon(
                partial(self._end, error) if is_refused else partial(self._retry, error.message)
            )
        except OSError as error:
            self._host.call_soon(partial(self._retry, f"{error}."))

    def _leave_active(self) -> None:
        if self.state is not State.ACTIVE:
            return
        assert self.ack
        if not self._new_target:
            expired = AppductError("grace_expired", f"The daemon was out of reach for {self.ack.grace_s} s.")
            self._set_timer("give up", self.ack.grace_s, partial(self._end, expired))
        self._calls.abandon_all()
        self.sender.detach()
        self._enter(State.RECONNECTING)

    def _go_on_closing(self) -> None:
        if self._patience is None or self.state is State.CLOSED:
            return
        self._tell_close_watchers()
        if self._patience > 0 and self.sender.has_work:
            self._set_timer("patience", self._patience, self._end)
        else:
            self._end()

    def _end(self, error: AppductError | None = None, *, hands_over: bool = False) -> None:
        if self.state is State.CLOSED:
            return
        self.error = error
        for name in list(self._timers):
            self._cancel_timer(name)
        is_clean = self.state is State.ACTIVE and not self.sender.has_work
        # Events have no ack: only the daemon's close frame shows that the last of them arrived.
        self._needs_clean_close = is_clean and self._app.outbox.highest_sent > 0
        running = self._calls.abandon_all()
        self._app.outbox.max_unsent_bytes = KEPT_BYTES
        self._enter(State.CLOSED)
        if error and (self.ack or not self.is_awaited):
            self._app.report_error(error)
        if self.sender.events.unsent and not hands_over and (self.ack or not error):
            self._report_lost(f"The session ended with {self.sender.events.unsent:,} events not sent.")
        self.sender.detach()
        if self._connection is None:
            self._tell_close_watchers()
        elif is_clean:
            if self.ack and isinstance(self.ack.events_received, int):
                self._connection.socket.send([encode_frame(AppClosing(self.ack.session_id, running))])
            self._connection.close(*APP_CLOSED, self._patience or 0)
        else:
            self._connection.close(RETRYING_CODE, "")

    def _enter(self, state: State) -> None:
        self.state = state
        self._on_state(self)

    def _tell_close_watchers(self) -> None:
        for watcher in self._close_watchers:
            watcher(self.is_finished)

    def _unreachable(self, cause: str) -> AppductError:
        assert self._target
        link = self._target.link
        message = f"Cannot connect to the daemon at {link.address}, port {link.port}: {cause}."
        return AppductError("connection_error", message)

    def _report_lost(self, message: str) -> None:
        self._app.report_error(AppductError("events_lost", message))

    def _set_timer(self, name: str, seconds: float, action: Callable[[], None]) -> None:
        self._cancel_timer(name)
        self._timers[name] = self._host.call_later(seconds, action)

    def _cancel_timer(self, name: str) -> None:
        if timer := self._timers.pop(name, None):
            timer.cancel()
