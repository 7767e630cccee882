"""Every operation on a session, written once. On a blocking channel none of them suspends."""

import logging
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self, TypedDict, Unpack, overload

from msgspec import Raw

from appduct.client import results
from appduct.client.expecting import Absence, Expectation, Place, ms_left
from appduct.client.results import (
    CallOutcome,
    DeclaredEvent,
    Event,
    EventPage,
    Session,
    Tool,
    TruncatedEvent,
    TruncatedWaitedEvent,
    WaitedEvent,
    plain_errors,
)
from appduct.client.timeline import TimelinePage, to_timeline
from appduct.control import retrying
from appduct.control.arguments import build, tool_args
from appduct.control.channel import Channel
from appduct.control.events import flatten_wait
from appduct.control.logs import digest_lines
from appduct.control.rawjson import decode
from appduct.control.retrying import OnProgress
from appduct.control.timeline import read_timeline
from appduct.protocol import contract
from appduct.protocol.contract import Method, P, R
from appduct.protocol.errors import AppductError, ToolFailedError

Args = Mapping[str, object]
AnyWaitedEvent = WaitedEvent | TruncatedWaitedEvent

QUIET_MS = 500
_LATE_TOOL_SECONDS = 2
_LATE_TOOL_POLL_SECONDS = 0.025

_log = logging.getLogger("appduct.client")


class PageOptions(TypedDict, total=False):
    """The params of `events.since` that leave the type of its events alone."""

    since: int
    limit: int | None
    last: int | None
    max_bytes: int | None


class CallOptions(TypedDict, total=False):
    timeout_ms: int | None
    on_progress: OnProgress | None


class WaitOptions(TypedDict, total=False):
    since: int | None
    timeout_ms: int | None


class AsyncClient:
    """One session, for asyncio. It is bound to the session's id, so it never reaches another device."""

    def __init__(
        self,
        channel: Channel,
        session: Session,
        *,
        for_a_test: bool = False,
        logs_before: int = 0,
        timeline_start: str | None = None,
    ) -> None:
        """A test's client sees only the events after `session`, and waits for each of them once.

        It sees only the logs after the seq `logs_before`, and the timeline after `timeline_start`.
        """
        self._session_id = session.session_id
        self.alias = session.alias
        self._channel = channel
        self._is_for_a_test = for_a_test
        self._hidden_up_to = session.latest_seq if for_a_test else 0
        self._logs_before = logs_before
        self._timeline_start = timeline_start
        self._first_run = session.run if for_a_test else 0
        # Where this client's latest call began. Only the daemon knows that of one that failed.
        self._call_cursor: int | None = 0
        # For each pattern, the seq of the latest event that a test was given.
        self._returned: dict[str, int] = {}
        self._taking = threading.Lock()
        self._hints_told: set[str] = set()

    @property
    def session_id(self) -> str:
        return self._session_id

    async def session(self) -> Session:
        """The session as it is now."""
        return results.to_session(await self._read(contract.SESSIONS_DESCRIBE))

    async def tools(
        self,
        *,
        group: str | None = None,
        filter: str | None = None,
        limit: int | None = None,
        offset: int | None = None,
    ) -> list[Tool]:
        """The app's tools, by name. `filter` looks for text in the name or description."""
        page = await self._read(contract.TOOLS_LIST, group=group, filter=filter, limit=limit, offset=offset)
        return list(map(results.to_tool, page.tools))

    async def tool(self, name: str) -> Tool:
        """One tool, or `tool_not_found`."""
        return results.to_tool(await self._read(contract.TOOLS_DESCRIBE, name=name))

    async def declared_events(
        self, name: str | None = None, *, limit: int | None = None, offset: int | None = None
    ) -> list[DeclaredEvent]:
        """The events that the app says it posts, by name. In `name`, `*` is any run of characters."""
        page = await self._read(contract.EVENTS_LIST, name=name, limit=limit, offset=offset)
        return list(map(results.to_declared, page.events))

    @overload
    async def call(self, name: str, args: Args | None = None, **options: Unpack[CallOptions]) -> Any: ...
    @overload
    async def call(
        self,
        name: str,
        args: Args | None = None,
        *,
        wait_for: str,
        wait_timeout_ms: int | None = None,
        **options: Unpack[CallOptions],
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
        if wait_for is None and wait_timeout_ms is not None:
            raise AppductError("invalid_request", "`wait_timeout_ms` needs `wait_for`.")
        wait = (
            None if wait_for is None else build(contract.WaitFor, name=wait_for, timeout_ms=wait_timeout_ms)
        )
        params = build(
            contract.CallTool,
            selector=self.session_id,
            name=name,
            args=encode_args(args),
            timeout_ms=timeout_ms,
            wait_for=wait,
        )
        with plain_errors():
            try:
                reply = await self._call_once_registered(params, on_progress)
            except AppductError as error:
                if error.type.startswith("tool_") and error.type != "tool_not_found":
                    self._call_cursor = None
                raise
        self._call_cursor = reply.cursor
        if wait and reply.event:
            self._take(wait.name, reply.event.seq)
        if reply.hint and reply.hint not in self._hints_told:
            self._hints_told.add(reply.hint)
            _log.warning("%s", reply.hint)
        result = decode(reply.result)
        if wait:
            return CallOutcome(result, results.to_waited(flatten_wait(reply)), reply.problems)
        if reply.problems:
            # A bare result has no place for them.
            _log.warning("%s answered. %s", name, "\n".join(digest_lines(reply.problems)))
        return result

    async def logs(
        self,
        name: str | None = None,
        *,
        problems: bool = False,
        since: int = 0,
        limit: int | None = None,
        last: int | None = None,
        max_bytes: int | None = None,
    ) -> contract.LogPage:
        """The oldest retained logs after `since` whose source matches `name` or, with `last`, the newest."""
        return await self._read(
            contract.LOGS_SINCE,
            name=name,
            problems=problems,
            since=_not_before(self._logs_before, since),
            run=self._first_run,
            limit=limit,
            last=last,
            max_bytes=max_bytes,
        )

    async def timeline(
        self,
        name: str | None = None,
        *,
        kinds: Collection[contract.StreamName] | None = None,
        text: str | None = None,
        problems: bool = False,
        cursor: str | None = None,
        limit: int | None = None,
        last: int | None = None,
        max_bytes: int | None = None,
        payload_max_bytes: int | None = None,
        wait_ms: int | None = None,
    ) -> TimelinePage:
        """Calls, events, logs, relaunches and gaps in order: the oldest after `cursor`, or the `last`.

        With `wait_ms`, it waits that long for an entry before it returns an empty page.
        """
        with plain_errors():
            query = build(
                contract.ReadTimeline,
                selector=self._session_id,
                name=name,
                kinds=None if kinds is None else frozenset([kinds] if isinstance(kinds, str) else kinds),
                text=text,
                problems=problems,
                cursor=self._timeline_start if cursor is None else cursor,
                limit=limit,
                last=last,
                max_bytes=max_bytes,
                payload_max_bytes=payload_max_bytes,
                wait_ms=wait_ms,
            )
            return to_timeline(await read_timeline(self._channel, query))

    @overload
    async def events(
        self, name: str | None = None, *, payload_max_bytes: None = None, **options: Unpack[PageOptions]
    ) -> EventPage[Event]: ...
    @overload
    async def events(
        self, name: str | None = None, *, payload_max_bytes: int | None, **options: Unpack[PageOptions]
    ) -> EventPage[Event | TruncatedEvent]: ...
    async def events(
        self, name: str | None = None, *, since: int = 0, **options: Any
    ) -> EventPage[Event | TruncatedEvent]:
        """The oldest retained events after `since` that match `name` or, with `last`, the newest."""
        unknown = options.keys() - {"payload_max_bytes", *PageOptions.__annotations__}
        if unknown:
            raise TypeError(f"events() got an unexpected keyword argument {unknown.pop()!r}")
        return results.to_page(
            await self._read(
                contract.EVENTS_SINCE,
                name=name,
                since=_not_before(self._hidden_up_to, since),
                run=self._first_run,
                **options,
            )
        )

    @overload
    async def wait_for_event(
        self, name: str, *, payload_max_bytes: None = None, **options: Unpack[WaitOptions]
    ) -> WaitedEvent: ...
    @overload
    async def wait_for_event(
        self, name: str, *, payload_max_bytes: int | None, **options: Unpack[WaitOptions]
    ) -> AnyWaitedEvent: ...
    async def wait_for_event(
        self,
        name: str,
        *,
        since: int | None = None,
        timeout_ms: int | None = None,
        payload_max_bytes: int | None = None,
    ) -> AnyWaitedEvent:
        """The first match after `since`, by default where the latest call, or else the run, began."""
        must_be_new = since is None and self._is_for_a_test
        if must_be_new and self._call_cursor is not None:
            since = max(self._call_cursor, self._returned.get(name, 0))
        params = build(
            contract.WaitForEvent,
            selector=self.session_id,
            name=name,
            since=_not_before(self._hidden_up_to, since),
            run=self._first_run,
            timeout_ms=timeout_ms,
            payload_max_bytes=payload_max_bytes,
        )
        began = time.monotonic()
        with plain_errors():
            reply = await retrying.wait_for_event(self._channel, params)
            # The daemon's own start was too early, or another wait has taken that event meanwhile.
            while not self._take(name, reply.event.seq) and must_be_new:
                params.since, params.timeout_ms = self._returned[name], ms_left(timeout_ms, began)
                reply = await retrying.wait_for_event(self._channel, params)
        return results.to_waited(flatten_wait(reply))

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
        return Expectation(self, [name], timeout_ms=timeout_ms, payload_max_bytes=payload_max_bytes)

    def expect_events(
        self, names: Sequence[str], *, timeout_ms: int | None = None
    ) -> Expectation[WaitedEvent]:
        """A block whose end waits for a match of each pattern, in this order. Others may come between."""
        if isinstance(names, str) or not names:
            raise AppductError("invalid_request", "`names` must be a list of one or more patterns.")
        return Expectation(self, list(names), timeout_ms=timeout_ms)

    def expect_no_event(self, name: str, *, timeout_ms: int = QUIET_MS) -> Absence:
        """A block that fails if a match comes in it or for `timeout_ms` after it, or may have been missed."""
        return Absence(self, [name], timeout_ms=timeout_ms)

    async def revoke(self) -> None:
        """Ends the session and its pairing."""
        with plain_errors():
            await self._channel.request(
                contract.SESSIONS_REVOKE, contract.Selecting(selector=self.session_id)
            )

    def close(self) -> None:
        """Ends this client's calls and waits. The session goes on."""
        self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<AsyncClient of {self.alias}>"

    async def _read(self, method: Method[P, R], **params: object) -> R:
        with plain_errors():
            return await retrying.read(
                self._channel, method, build(method.params, selector=self.session_id, **params)
            )

    async def _call_once_registered(
        self, params: contract.CallTool, on_progress: OnProgress | None
    ) -> contract.Called:
        """A test runs ahead of its app, which may register a tool only once a screen has loaded."""
        try:
            return await retrying.call_tool(self._channel, params, on_progress)
        except AppductError as error:
            if error.type != "tool_not_found" or not self._is_for_a_test:
                raise
        deadline = time.monotonic() + _LATE_TOOL_SECONDS
        while time.monotonic() < deadline:
            with suppress(ToolFailedError):
                await self.tool(params.name)
                break
            await self._channel.sleep(_LATE_TOOL_POLL_SECONDS)
        return await retrying.call_tool(self._channel, params, on_progress)

    async def _now(self) -> Place:
        session = await self.session()
        return Place(session.latest_seq, session.run)

    def _take(self, pattern: str, seq: int) -> bool:
        """Whether a test has yet to be given this event, or a later one, for the pattern."""
        if not self._is_for_a_test:
            return True
        with self._taking:
            taken = self._returned.get(pattern, self._hidden_up_to)
            self._returned[pattern] = max(seq, taken)
        return seq > taken


def _not_before(hidden_up_to: int, since: int | None) -> int | None:
    """A value that is no seq is left for the daemon to refuse."""
    return hidden_up_to if type(since) is int and 0 <= since < hidden_up_to else since


def encode_args(args: Args | None) -> Raw:
    if not isinstance(args, Mapping | None):
        raise AppductError("invalid_request", f"`args` must be a mapping, not {type(args).__name__}.")
    try:
        return tool_args(args or {})
    except ValueError as error:
        raise AppductError("invalid_request", f"`args` {error}.") from None
