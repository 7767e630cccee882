"""Every operation on a session, written once. On a blocking channel none of them suspends."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Generic, Self, overload

from appduct.client import replies
from appduct.client.results import (
    CallOutcome,
    DeclaredEvent,
    E,
    Event,
    EventPage,
    Session,
    Tool,
    TruncatedEvent,
    TruncatedWaitedEvent,
    WaitedEvent,
)
from appduct.control import lasting, rawjson
from appduct.control.channel import Channel
from appduct.control.lasting import OnProgress
from appduct.protocol.errors import AppductError

Args = Mapping[str, object]
AnyWaitedEvent = WaitedEvent | TruncatedWaitedEvent


class Expectation(Generic[E]):
    """Stands for an event. Once its block has ended, `event` is that event."""

    def __init__(
        self, session: Callable[[], Awaitable[Session]], wait_since: Callable[[int], Awaitable[E]]
    ) -> None:
        self._session, self._wait_since = session, wait_since
        self._event: E | None = None

    @property
    def event(self) -> E:
        if self._event is None:
            raise RuntimeError("The event is waited for when the `with` block ends: read `event` after it.")
        return self._event

    async def __aenter__(self) -> Self:
        self._since = (await self._session()).latest_seq
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        if failure is None:
            self._event = await self._wait_since(self._since)


class AsyncClient:
    """One session, for asyncio. It is bound to the session's id, so it never reaches another device."""

    def __init__(self, channel: Channel, session: Session, *, only_new_events: bool = False) -> None:
        self.session_id = session.session_id
        self.alias = session.alias
        self._channel = channel
        self._hidden_up_to = session.latest_seq if only_new_events else 0
        self._has_called = False

    async def session(self) -> Session:
        """The session as it is now."""
        return replies.session(await self._read("sessions.describe"))

    async def tools(
        self,
        *,
        group: str | None = None,
        filter: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
    ) -> list[Tool]:
        """The app's tools, by name. `filter` looks for text in the name or description."""
        reply = await self._read("tools.list", group=group, filter=filter, limit=limit, offset=offset)
        return replies.tools(reply)

    async def tool(self, name: str) -> Tool:
        """One tool, or `tool_not_found`."""
        return replies.tool(await self._read("tools.describe", name=name))

    async def declared_events(
        self, name: str | None = None, *, limit: int | None = None, offset: int | None = None
    ) -> list[DeclaredEvent]:
        """The events that the app says it posts, by name. In `name`, `*` is any run of characters."""
        return replies.declared_events(await self._read("events.list", name=name, limit=limit, offset=offset))

    @overload
    async def call(
        self,
        name: str,
        args: Args | None = None,
        *,
        timeout_ms: int | None = None,
        on_progress: OnProgress | None = None,
    ) -> Any: ...
    @overload
    async def call(
        self,
        name: str,
        args: Args | None = None,
        *,
        timeout_ms: int | None = None,
        on_progress: OnProgress | None = None,
        wait_for: str,
        wait_timeout_ms: int | None = None,
    ) -> CallOutcome[WaitedEvent]: ...
    async def call(
        self,
        name: str,
        args: Args | None = None,
        *,
        timeout_ms: int | None = None,
        on_progress: OnProgress | None = None,
        wait_for: str | None = None,
        wait_timeout_ms: int | None = None,
    ) -> Any:
        """The tool's result or, with `wait_for`, that and the first matching event after the call."""
        params: dict[str, object] = {
            "selector": self.session_id,
            "name": name,
            "args": _encode_args(args),
            "timeoutMs": timeout_ms,
        }
        if wait_for is not None:
            timeout = {} if wait_timeout_ms is None else {"timeoutMs": wait_timeout_ms}
            params["waitFor"] = {"name": wait_for, **timeout}
        elif wait_timeout_ms is not None:
            raise AppductError("invalid_request", "`wait_timeout_ms` needs `wait_for`.")
        with plain_errors():
            try:
                reply = await lasting.call_tool(self._channel, params, on_progress)
            except AppductError as error:
                self._has_called |= error.type.startswith("tool_") and error.type != "tool_not_found"
                raise
        self._has_called = True
        return replies.result(reply) if wait_for is None else replies.outcome(reply)

    @overload
    async def events(
        self,
        name: str | None = None,
        *,
        since: int = 0,
        limit: int | None = None,
        payload_max_bytes: None = None,
    ) -> EventPage[Event]: ...
    @overload
    async def events(
        self,
        name: str | None = None,
        *,
        since: int = 0,
        limit: int | None = None,
        payload_max_bytes: int | None,
    ) -> EventPage[Event | TruncatedEvent]: ...
    async def events(
        self,
        name: str | None = None,
        *,
        since: int = 0,
        limit: int | None = None,
        payload_max_bytes: int | None = None,
    ) -> EventPage[Event | TruncatedEvent]:
        """The oldest retained events after `since` that match `name`."""
        reply = await self._read(
            "events.since",
            name=name,
            since=self._visible(since),
            limit=limit,
            payloadMaxBytes=payload_max_bytes,
        )
        return replies.page(reply)

    @overload
    async def wait_for_event(
        self,
        name: str,
        *,
        since: int | None = None,
        timeout_ms: int | None = None,
        payload_max_bytes: None = None,
    ) -> WaitedEvent: ...
    @overload
    async def wait_for_event(
        self,
        name: str,
        *,
        since: int | None = None,
        timeout_ms: int | None = None,
        payload_max_bytes: int | None,
    ) -> AnyWaitedEvent: ...
    async def wait_for_event(
        self,
        name: str,
        *,
        since: int | None = None,
        timeout_ms: int | None = None,
        payload_max_bytes: int | None = None,
    ) -> AnyWaitedEvent:
        """The first match after `since`, which by default is where the session's latest call went out."""
        # Until this client has called, the latest call is someone else's, from before the hidden events.
        if since is None and self._hidden_up_to and not self._has_called:
            since = 0
        params: dict[str, object] = {
            "selector": self.session_id,
            "name": name,
            "since": self._visible(since),
            "timeoutMs": timeout_ms,
            "payloadMaxBytes": payload_max_bytes,
        }
        with plain_errors():
            event = replies.outcome(await lasting.wait_for_event(self._channel, params)).event
        if event.seq > self._hidden_up_to:
            return event
        # This client's call failed before it went out.
        return await self.wait_for_event(
            name, since=0, timeout_ms=timeout_ms, payload_max_bytes=payload_max_bytes
        )

    @overload
    def expect_event(
        self, name: str, *, timeout_ms: int | None = None, payload_max_bytes: None = None
    ) -> Expectation[WaitedEvent]: ...
    @overload
    def expect_event(
        self, name: str, *, timeout_ms: int | None = None, payload_max_bytes: int | None
    ) -> Expectation[AnyWaitedEvent]: ...
    def expect_event(
        self, name: str, *, timeout_ms: int | None = None, payload_max_bytes: int | None = None
    ) -> Expectation[AnyWaitedEvent]:
        """A block whose end waits for the first match since its start."""
        return Expectation(
            self.session,
            lambda since: self.wait_for_event(
                name, since=since, timeout_ms=timeout_ms, payload_max_bytes=payload_max_bytes
            ),
        )

    async def revoke(self) -> None:
        """Ends the session. The app needs a new link to come back."""
        with plain_errors():
            await self._channel.request("sessions.revoke", {"selector": self.session_id})

    def close(self) -> None:
        """Ends this client's calls and waits. The session goes on."""
        self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<AsyncClient of {self.alias}>"

    async def _read(self, method: str, **params: object) -> bytes:
        with plain_errors():
            return await lasting.read(self._channel, method, {"selector": self.session_id, **params})

    def _visible(self, since: int | None) -> int | None:
        """A value that is no seq is left for the daemon to refuse."""
        return self._hidden_up_to if type(since) is int and 0 <= since < self._hidden_up_to else since


@contextmanager
def plain_errors() -> Iterator[None]:
    """Keeps the transport's error classes and frames out of a test's report."""
    __tracebackhide__ = True
    try:
        yield
    except AppductError as error:
        raise AppductError(error.type, error.message, error.details) from None


def _encode_args(args: Args | None) -> bytes:
    if args is None:
        return b"{}"
    if not isinstance(args, Mapping):
        raise AppductError("invalid_request", f"`args` must be a mapping, not {type(args).__name__}.")
    try:
        return rawjson.encode(dict(args))
    except (TypeError, ValueError, RecursionError) as error:
        raise AppductError("invalid_request", f"`args` cannot be sent as JSON: {error}.") from None
