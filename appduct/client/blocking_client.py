"""The blocking face of the client. The operations themselves are in `async_client`."""

from collections.abc import Callable, Coroutine, Sequence
from contextlib import AbstractAsyncContextManager, AbstractContextManager
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar, Unpack, overload

from appduct.client.async_client import (
    QUIET_MS,
    AnyWaitedEvent,
    Args,
    AsyncClient,
    CallOptions,
    PageOptions,
    WaitOptions,
)
from appduct.client.expecting import Expectation
from appduct.client.results import CallOutcome, Event, EventPage, TruncatedEvent, WaitedEvent
from appduct.control.channel import run_blocking
from appduct.protocol.errors import AppductError

P = ParamSpec("P")
T = TypeVar("T")

# A failed test shows its own line and the error, and none of this module.
__tracebackhide__ = True


def finish(work: Coroutine[object, None, T]) -> T:
    try:
        return run_blocking(work)
    except AppductError as error:
        error.__traceback__ = None
        raise


def _blocking(
    operation: Callable[Concatenate[AsyncClient, P], Coroutine[object, None, T]],
) -> Callable[Concatenate["Client", P], T]:
    @wraps(operation)
    def method(self: "Client", /, *args: P.args, **options: P.kwargs) -> T:
        return finish(operation(self._operations, *args, **options))

    return method


class Client:
    """One session, for any number of threads. It is bound to the session's id."""

    def __init__(self, operations: AsyncClient) -> None:
        self.alias = operations.alias
        self._operations = operations

    @property
    def session_id(self) -> str:
        return self._operations.session_id

    session = _blocking(AsyncClient.session)
    tools = _blocking(AsyncClient.tools)
    tool = _blocking(AsyncClient.tool)
    declared_events = _blocking(AsyncClient.declared_events)
    logs = _blocking(AsyncClient.logs)
    timeline = _blocking(AsyncClient.timeline)
    revoke = _blocking(AsyncClient.revoke)

    # No type can turn one set of overloads into another, so the rest are spelt out.
    @overload
    def call(self, name: str, args: Args | None = None, **options: Unpack[CallOptions]) -> Any: ...
    @overload
    def call(
        self,
        name: str,
        args: Args | None = None,
        *,
        wait_for: str,
        wait_timeout_ms: int | None = None,
        **options: Unpack[CallOptions],
    ) -> CallOutcome[WaitedEvent]: ...
    @wraps(AsyncClient.call)
    def call(self, *args: Any, **options: Any) -> Any:
        return finish(self._operations.call(*args, **options))

    @overload
    def events(
        self, name: str | None = None, *, payload_max_bytes: None = None, **options: Unpack[PageOptions]
    ) -> EventPage[Event]: ...
    @overload
    def events(
        self, name: str | None = None, *, payload_max_bytes: int | None, **options: Unpack[PageOptions]
    ) -> EventPage[Event | TruncatedEvent]: ...
    @wraps(AsyncClient.events)
    def events(self, *args: Any, **options: Any) -> Any:
        return finish(self._operations.events(*args, **options))

    @overload
    def wait_for_event(
        self, name: str, *, payload_max_bytes: None = None, **options: Unpack[WaitOptions]
    ) -> WaitedEvent: ...
    @overload
    def wait_for_event(
        self, name: str, *, payload_max_bytes: int | None, **options: Unpack[WaitOptions]
    ) -> AnyWaitedEvent: ...
    @wraps(AsyncClient.wait_for_event)
    def wait_for_event(self, *args: Any, **options: Any) -> Any:
        return finish(self._operations.wait_for_event(*args, **options))

    @overload
    def expect_event(
        self, name: str, *, timeout_ms: int | None = None, payload_max_bytes: None = None
    ) -> AbstractContextManager[Expectation[WaitedEvent], None]: ...
    @overload
    def expect_event(
        self, name: str, *, timeout_ms: int | None = None, payload_max_bytes: int | None
    ) -> AbstractContextManager[Expectation[AnyWaitedEvent], None]: ...
    @wraps(AsyncClient.expect_event)
    def expect_event(self, *args: Any, **options: Any) -> Any:
        return _Blocking(self._operations.expect_event(*args, **options))

    def expect_events(
        self, names: Sequence[str], *, timeout_ms: int | None = None
    ) -> AbstractContextManager[Expectation[WaitedEvent], None]:
        """A block whose end waits for a match of each pattern, in this order. Others may come between."""
        return _Blocking(self._operations.expect_events(names, timeout_ms=timeout_ms))

    def expect_no_event(
        self, name: str, *, timeout_ms: int = QUIET_MS
    ) -> AbstractContextManager[object, None]:
        """A block that fails if a match comes in it or for `timeout_ms` after it, or may have been missed."""
        return _Blocking(self._operations.expect_no_event(name, timeout_ms=timeout_ms))

    def close(self) -> None:
        """Ends this client's calls and waits, on every thread. The session goes on."""
        self._operations.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Client of {self.alias}>"


class _Blocking(Generic[T]):
    def __init__(self, block: AbstractAsyncContextManager[T, None]) -> None:
        self._block = block

    def __enter__(self) -> T:
        return finish(self._block.__aenter__())

    def __exit__(self, *failure: Any) -> None:
        finish(self._block.__aexit__(*failure))
