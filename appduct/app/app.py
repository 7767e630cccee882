"""The SDK's public face."""

import atexit
import inspect
import os
import platform
import queue
import sys
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar, get_args, overload

import msgspec

from appduct.app.diagnostics import Diagnostics, Listeners, log
from appduct.app.encoding import TooBig, cut_text, encode, encode_event, text_of
from appduct.app.forks import FromChildren, Kind, ToParent
from appduct.app.handlers import Handler, Invoke, docstring_of, name_of, spread_arguments, whole_arguments
from appduct.app.handoff import Handoff
from appduct.app.host import Host
from appduct.app.local_daemon import LocalDaemon, is_used_here, project_around
from appduct.app.logbook import Logbook, cut_message
from appduct.app.observing import Observer
from appduct.app.outbox import Outbox
from appduct.app.registry import DeclaredEvent, Entry, Registration, Registry, Tool
from appduct.app.runner import Dispatch, RunAsync, Runner
from appduct.app.schemas import SchemaSource, outgoing_schema_from, schema_from
from appduct.app.session import MAX_BACKLOG_BYTES, AppParts, Session, State
from appduct.app.threads import ThreadHost
from appduct.app.trust import Target, is_pin, trusted_target
from appduct.app.waiting import await_link, await_local_daemon, checkpoint
from appduct.protocol.contract import LogLevel
from appduct.protocol.errors import AppductError
from appduct.protocol.frames import PostedEvent, PostedLog
from appduct.protocol.jsontext import NotJson
from appduct.protocol.limits import MAX_DEVICE_LENGTH, MAX_TEXT_LENGTH
from appduct.protocol.text import check_length, quoted

_Function = TypeVar("_Function", bound=Handler)
_Entry = TypeVar("_Entry", bound=Entry)

# A poster that has built up a backlog is held to this pace, which lets the socket thread run.
_BUSY_BYTES_PER_SECOND = 25_000_000

_LEVELS = get_args(LogLevel)
_PATIENCE_SECONDS = 5
_EXIT_PATIENCE_SECONDS = 1
# How much longer than its timeout `close` waits for a socket thread that a listener holds up.
_CLOSE_MARGIN_SECONDS = 2

_HOW_TO_TURN_ON = (
    "appduct is off, since nobody uses it on this machine. "
    "To turn it on, run `appduct init` or set APPDUCT=on. APPDUCT=off hides this line."
)

_apps: weakref.WeakSet["App"] = weakref.WeakSet()


class App:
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
        # While a unit test has the app, every `connect` leads to that test.
        self._test_link: str | None = None
        self._is_live = self._may_be_live()
        # Guards the registries and `_session`. The SDK's own work on the socket's thread never takes it.
        self._lock = threading.RLock()
        # Unlike the working directory and the main script, this is the same under any launcher.
        source = sys._getframe(1).f_globals.get("__file__")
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

    @overload
    def tool(self, function: _Function) -> _Function: ...

    @overload
    def tool(
        self,
        *,
        name: str | None = None,
        description: str | None = None,
        output_schema: SchemaSource = None,
        annotations: Mapping[str, bool] | None = None,
        timeout_ms: int | None = None,
        group: str | None = None,
    ) -> Callable[[_Function], _Function]: ...

    def tool(
        self,
        function: Handler | None = None,
        *,
        name: str | None = None,
        description: str | None = None,
        output_schema: SchemaSource = None,
        annotations: Mapping[str, bool] | None = None,
        timeout_ms: int | None = None,
        group: str | None = None,
    ) -> Handler:
        """Register a function as a tool, with its name, docstring and annotations as the descriptor."""

        def register(function: Handler) -> Handler:
            tool_name = name_of(function) if name is None else name
            with _naming("tool", tool_name):
                text = description or docstring_of(function)
                if not text:
                    raise ValueError("it needs a docstring or a `description`")
                invoke, arguments, returns = spread_arguments(function)
                fields = {
                    "input_schema": arguments,
                    "output_schema": outgoing_schema_from(
                        returns if output_schema is None else output_schema, "the result"
                    ),
                    "annotations": annotations,
                    "timeout_ms": timeout_ms,
                    "group": group,
                }
                self._add_tool(tool_name, text, function, invoke, fields)
            return function

        return register if function is None else register(function)

    def register_tool(
        self,
        name: str,
        description: str,
        handler: Handler,
        *,
        input_schema: SchemaSource = None,
        output_schema: SchemaSource = None,
        annotations: Mapping[str, bool] | None = None,
        timeout_ms: int | None = None,
        group: str | None = None,
    ) -> Registration:
        """Register `handler()`, `handler(args)` or `handler(args, context)`. Raises ValueError."""
        with _naming("tool", name):
            fields = {
                "input_schema": schema_from(input_schema, "`input_schema`"),
                "output_schema": outgoing_schema_from(output_schema, "`output_schema`"),
                "annotations": annotations,
                "timeout_ms": timeout_ms,
                "group": group,
            }
            return self._add_tool(name, description, handler, whole_arguments(handler), fields)

    def register_event(
        self, name: str, description: str, payload_schema: SchemaSource = None
    ) -> Registration:
        """Declare an event, so that callers can list it. Raises ValueError."""
        with _naming("event", name):
            schema = outgoing_schema_from(payload_schema, "`payload_schema`")
            descriptor = self._parts.events.describe(name, description, {"payload_schema": schema})
            return self._add(self._parts.events, DeclaredEvent(name, descriptor, schema))

    def post_event(self, name: str, payload: object = msgspec.UNSET) -> bool:
        """Queue an event, and say whether all of it was queued. It never raises or waits for the daemon."""
        if not self._is_live:
            return False
        try:
            _check_event_name(name)
        except ValueError as error:
            return self._report_invalid(name, f"was not posted: {error}")
        ts = round(self._host.now() * 1000)
        declared = self._parts.events.entries.get(name)
        as_sent = declared.payload_schema.as_sent if declared and declared.payload_schema else None
        try:
            text = b"" if payload is msgspec.UNSET else encode(payload, as_sent)
            event = encode_event(name, ts, text)
        except (NotJson, TooBig) as error:
            cause = cut_text(f"The app could not send the payload: {error}.")
            self._post(msgspec.json.encode(PostedEvent(name, ts, payload_error=cause)))
            return self._report_invalid(name, f"was posted without its payload: {error}")
        is_queued = self._post(event)
        if self._dev:
            self._diagnostics.check_event(name, text or b"null", declared)
        session = self._session
        if session and session.sender.is_busy and self._host.can_wait():
            time.sleep(len(event) / _BUSY_BYTES_PER_SECOND)
        return is_queued

    def log(self, level: LogLevel, message: str) -> None:
        """Queue a line for the app's logs. It never raises or waits for the daemon."""
        if level in _LEVELS:
            # The level may be an instance of a subclass, which has no JSON.
            level = _LEVELS[_LEVELS.index(level)]
            self._add_log("log", level, message if isinstance(message, str) else text_of(message), [])
        elif self._is_live:
            said = (
                f"A log was dropped: its level, {quoted(text_of(level))}, is not one of {', '.join(_LEVELS)}."
            )
            self._diagnostics.report(AppductError("invalid_log", said))

    def observe(self) -> Registration:
        """Add what the program passes to `logging`, and its uncaught exceptions, to the app's logs."""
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
        is_unused = link is None and not (self._has_opted_in or is_used_here(state_dir))
        if is_unused or not self._may_be_live():
            if self._may_be_live():
                log.warning(_HOW_TO_TURN_ON)
            if self.state in (State.IDLE, State.CLOSED):
                self._set_live(False)
            return
        if link is None:
            project, model = project_around(self._source_dir), self._parts.device["device_model"]
            daemon = LocalDaemon(state_dir, project, model, alias)
            session = Session(self._parts, partial(self._local_target, daemon), self._on_state)
            wait = partial(await_local_daemon, self._parts, session, daemon, timeout)
        elif state_dir is not None or alias is not None:
            raise ValueError("`state_dir` and `alias` are for pairing, so they cannot go with a link")
        else:
            session = Session(self._parts, trusted_target(link, self._pins), self._on_state)
            wait = partial(await_link, self._parts, session, timeout)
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
                self._observer = self._observer or Observer(self._add_log)
            elif self._observer:
                self._observer.stop()
                self._observer = None

    def _post(self, event: bytes) -> bool:
        if parent := self._to_parent:
            # Until the parent connects, this process may be the one that will, so it keeps a copy.
            keeps_copy, is_sent = parent.is_parent_idle, parent.send(Kind.EVENT, event)
            if not keeps_copy:
                return is_sent
        self._parts.handoff.post(event)
        return True

    def _add_tool(
        self, name: str, description: str, handler: Handler, invoke: Invoke, fields: Mapping[str, Any]
    ) -> Registration:
        descriptor = self._parts.tools.describe(name, description, fields)
        is_async = inspect.iscoroutinefunction(handler)
        schemas = fields["input_schema"], fields["output_schema"]
        self._parts.runner.notice_running_loop()
        return self._add(
            self._parts.tools, Tool(name, descriptor, invoke, is_async, *schemas, fields["timeout_ms"])
        )

    def _add(self, registry: Registry[_Entry], entry: _Entry) -> Registration:
        def announce(latest: _Entry | None) -> None:
            if self._session:
                self._parts.handoff.run(partial(self._session.sender.announce, registry, entry.name, latest))

        def remove() -> None:
            with self._lock:
                if registry.remove(entry):
                    announce(None)

        with self._lock:
            registry.add(entry)
            announce(entry)
        return Registration(remove)

    def _add_log(self, name: str, level: LogLevel, message: str, stack: list[str]) -> None:
        if not self._is_live:
            return
        ts, parts = round(self._host.now() * 1000), self._parts
        entry = PostedLog(cut_text(name), ts, level, cut_message(message), stack or msgspec.UNSET)
        if parent := self._to_parent:
            parent.send(Kind.LOG, msgspec.json.encode(entry))
        if parent is None or parent.is_parent_idle:
            parts.handoff.offer(partial(parts.logbook.add, entry))

    def _report_invalid(self, name: object, outcome: str) -> bool:
        message = f"The event {quoted(name if isinstance(name, str) else text_of(name))} {outcome}."
        self._diagnostics.report(AppductError("invalid_event", message, {"name": name}))
        return False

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


def _check_event_name(name: object) -> None:
    if not isinstance(name, str) or not name:
        raise ValueError("its name must be a string that is not empty")
    check_length("name", name, MAX_TEXT_LENGTH)
    if not name.isascii():
        name.encode()  # Raises for a lone surrogate.


def _replace(old: Session | None, new: Session) -> None:
    if old:
        old.end_now()
    new.start()


@contextmanager
def _naming(kind: str, name: object) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"The {kind} {quoted(str(name))} cannot be registered: {error}") from error.__cause__


def _for_each_app(action: Callable[[App], None]) -> None:
    for app in list(_apps):
        action(app)


# No signal is listened for: a handler in Python would delay a death that the program leaves to the kernel.
atexit.register(_for_each_app, App._leave)
os.register_at_fork(
    before=partial(_for_each_app, App._prepare_for_child),
    # The child has no socket thread, and must not speak on its parent's socket.
    after_in_child=partial(_for_each_app, App._leave_session_to_parent),
)
