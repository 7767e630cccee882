"""For unit tests with no daemon: call an app's tools through the real checks, and see what it posted."""

import asyncio
import ipaddress
import itertools
import queue
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, cast

import msgspec

from appduct.app.app import App
from appduct.app.host import SocketListener
from appduct.app.threads import ThreadHost
from appduct.app.trust import Target
from appduct.client.async_client import encode_args
from appduct.client.results import Event, EventWithoutPayload
from appduct.control.rawjson import decode
from appduct.control.retrying import OnProgress
from appduct.protocol.errors import error_class
from appduct.protocol.frames import PostedEvent, SessionAck, ToolCall
from appduct.protocol.glob import Glob
from appduct.protocol.link import TOKEN_BYTES, Link, encode_payload

__all__ = ["Harness", "attach"]

_SESSION = "test"
_LINK = encode_payload(Link(ipaddress.ip_address("127.0.0.1"), 1, _SESSION, bytes(TOKEN_BYTES), 2**53))
_ACK = msgspec.json.encode(SessionAck(_SESSION, "ok", _SESSION, "none", 60, 60, True, 0))

# What reaches a call's thread: a handler to run, or a frame from the app.
_Mail = queue.SimpleQueue[Callable[[], None] | dict[str, Any]]

__tracebackhide__ = True


@contextmanager
def attach(app: App) -> Iterator["Harness"]:
    """Stands in for the daemon. In the block the app is live, and its own `connect` leads here too."""
    parts, daemon = app._parts, _MemoryDaemon()
    before = parts.host, parts.runner, app._dev, app._test_link
    was_live = app._is_live
    parts.host, parts.runner = daemon, parts.runner.with_dispatch(daemon.dispatch)
    app._dev, app._test_link = True, _LINK
    try:
        app.connect()
        # They waited for a session, and may be an earlier test's.
        daemon.events.clear()
        yield Harness(app, daemon)
    finally:
        app.close()
        parts.host, parts.runner, app._dev, app._test_link = before
        app._set_live(was_live)


class Harness:
    """The caller's side of an attached app. Results and errors are those of `appduct.client`."""

    def __init__(self, app: App, daemon: "_MemoryDaemon") -> None:
        self._app, self._daemon = app, daemon

    def call(
        self, name: str, args: Mapping[str, object] | None = None, *, on_progress: OnProgress | None = None
    ) -> Any:
        """The tool's result, as JSON gives it. A plain handler runs on this thread."""
        tool = self._app._parts.tools.entries.get(name)
        if tool and tool.is_async and _is_in_a_loop():
            raise RuntimeError(f"{name} is async, so `call` would block its loop. Use `await call_async(…)`.")
        mail = self._daemon.call(name, encode_args(args))
        while True:
            match mail.get():
                case {"result": result}:
                    return result
                case {"error": error}:
                    raise error_class(error["type"])(error["type"], error["message"], error.get("details"))
                case dict(report):
                    if on_progress:
                        on_progress(report.get("progress"), report.get("message"))
                case job:
                    job()

    async def call_async(
        self, name: str, args: Mapping[str, object] | None = None, *, on_progress: OnProgress | None = None
    ) -> Any:
        """`call`, for an async test. An async handler runs on this loop, and a plain one on a thread."""
        self._app._parts.runner.notice_running_loop()
        loop = asyncio.get_running_loop()

        def report(progress: float | None, message: str | None) -> None:
            if on_progress:
                loop.call_soon_threadsafe(on_progress, progress, message)

        return await asyncio.to_thread(self.call, name, args, on_progress=report)

    def events(self, name: str = "*") -> list[Event]:
        """What the app has posted in the block, oldest first. In `name`, `*` is any run of characters."""
        self._app.flush()
        pattern = Glob(name)
        return [
            _to_event(*each) for each in enumerate(self._daemon.events, 1) if pattern.matches(each[1].name)
        ]


class _Frame(msgspec.Struct):
    type: str
    id: str = ""
    events: msgspec.Raw = msgspec.Raw()


class _MemoryDaemon(ThreadHost):
    """A host whose one socket is itself. But for `call`, it runs on the socket's thread."""

    def __init__(self) -> None:
        self.writable = False
        self.events: list[PostedEvent] = []
        self._numbers = itertools.count(1)
        self._calls: dict[str, _Mail] = {}

    def call(self, name: str, args: msgspec.Raw) -> _Mail:
        mail = _Mail()
        self.call_soon(
            partial(self._start, ToolCall(_SESSION, f"call-{next(self._numbers)}", name, args), mail)
        )
        return mail

    def dispatch(self, job: Callable[[], None]) -> None:
        """The SDK dispatches a handler as it reads the call, so the job is the latest call's."""
        next(reversed(self._calls.values())).put(job)

    def dial(self, target: Target, listener: SocketListener) -> "_MemoryDaemon":
        self._listener, self.writable = listener, True
        self.call_soon(listener.on_open)
        return self

    def send(self, messages: Sequence[bytes]) -> None:
        for message in messages:
            frame = msgspec.json.decode(message, type=_Frame)
            if frame.type == "session_claim":
                self.call_soon(partial(self._listener.on_message, _ACK))
            elif frame.type == "event_batch":
                self.events += msgspec.json.decode(frame.events, type=list[PostedEvent])
            elif frame.type == "tool_call_progress":
                self._calls[frame.id].put(decode(msgspec.Raw(message)))
            elif frame.type in ("tool_result", "tool_error"):
                self._calls.pop(frame.id).put(decode(msgspec.Raw(message)))

    def ping(self, on_pong: Callable[[], None]) -> None:
        self.call_soon(on_pong)

    def close(self, code: int, reason: str) -> None:
        self.writable = False
        self.call_soon(partial(self._listener.on_close, code, reason))
        self._fail_calls()

    def abort(self) -> None:
        self.close(1006, "")

    def _start(self, call: ToolCall, mail: _Mail) -> None:
        self._calls[call.id] = mail
        if self.writable:
            self._listener.on_message(msgspec.json.encode(call))
        else:
            self._fail_calls()

    def _fail_calls(self) -> None:
        while self._calls:
            self._calls.popitem()[1].put(
                {"error": {"type": "session_suspended", "message": "The app is closed."}}
            )


def _to_event(seq: int, posted: PostedEvent) -> Event:
    head = posted.name, seq, posted.ts, _SESSION, _SESSION
    if posted.payload_error:
        return cast(Event, EventWithoutPayload(*head, posted.payload_error))
    return Event(*head, decode(posted.payload))


def _is_in_a_loop() -> bool:
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False
