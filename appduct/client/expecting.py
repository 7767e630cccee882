"""The blocks of `expect_event`, `expect_events` and `expect_no_event`."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Generic, NamedTuple, Protocol, Self, cast

from msgspec.structs import replace

from appduct.client.results import DeclaredEvent, E, Session, plain_errors, to_waited
from appduct.control.arguments import build
from appduct.control.channel import Channel
from appduct.control.events import data_in_words, dropped_note, flatten_wait, interruption_note
from appduct.control.retrying import wait_for_event
from appduct.protocol.contract import Notice, Waited, WaitForEvent
from appduct.protocol.errors import AppductError
from appduct.protocol.limits import MAX_WAIT_TIMEOUT_MS, wait_timeout_ms
from appduct.protocol.text import quoted

_POLL_SECONDS = 0.001
_MOST_POLLS_FOR_THE_MATCH = 5000
_SHOWN_CHARACTERS = 500

__tracebackhide__ = True


class Place(NamedTuple):
    """A point in a session's events. `run` is 0 while there is no session yet."""

    seq: int
    run: int


class _Client(Protocol):
    """What a block needs of the client that made it."""

    _channel: Channel

    @property
    def session_id(self) -> str: ...

    async def session(self) -> Session: ...

    async def declared_events(self, name: str, *, limit: int) -> list[DeclaredEvent]: ...

    async def _now(self) -> Place: ...

    def _take(self, pattern: str, seq: int) -> bool: ...


def ms_left(timeout_ms: int | None, began: float) -> int:
    """Of a wait that began then. It is never 0, so that the daemon still looks."""
    return max(1, wait_timeout_ms(timeout_ms) - round((time.monotonic() - began) * 1000))


class _Block:
    """Waits for each pattern in turn all through a block, so that no match is lost to the events after it.

    What has no match by the end is waited for a second time, from the same place, for the timeout.
    """

    def __init__(self, client: _Client, patterns: Sequence[str], **options: int | None) -> None:
        self._client, self._channel = client, client._channel
        self._patterns, self._options = patterns, options

    async def __aenter__(self) -> Self:
        now = await self._client._now()
        start = {"selector": self._client.session_id, "since": now.seq, "run": now.run}
        self._first_wait = build(WaitForEvent, **start, name=self._patterns[0], **self._options)
        self._early_matches: list[Waited] = []
        self._is_watching, self._is_over = False, not now.run
        self._stop_watching = self._channel.in_background(self._watch) if now.run else lambda: None
        try:
            while not (self._is_watching or self._is_over):
                await self._channel.sleep(_POLL_SECONDS)
        except BaseException:
            self._stop_watching()
            raise
        return self

    async def __aexit__(self, failure: object, *_: object) -> None:
        try:
            if failure is None:
                with plain_errors():
                    await self._conclude()
        finally:
            self._stop_watching()

    async def _conclude(self) -> None:
        raise NotImplementedError

    def _wait_after(self, matches: list[Waited]) -> WaitForEvent:
        since = matches[-1].event.seq if matches else self._first_wait.since
        return replace(self._first_wait, name=self._patterns[len(matches)], since=since)

    async def _watch(self, channel: Channel) -> None:
        def note(notice: Notice) -> None:
            self._is_watching = True

        try:
            # The second wait meets the same failure, and reports it.
            with suppress(AppductError):
                for _ in self._patterns:
                    wait = replace(self._wait_after(self._early_matches), timeout_ms=MAX_WAIT_TIMEOUT_MS)
                    self._early_matches.append(await wait_for_event(channel, wait, note))
        finally:
            self._is_over = True

    async def _next_match(self, matches: list[Waited], timeout_ms: object) -> Waited:
        def early() -> Waited | None:
            return self._early_matches[len(matches)] if len(self._early_matches) > len(matches) else None

        try:
            wait = replace(self._wait_after(matches), timeout_ms=timeout_ms)
            match = early() or await wait_for_event(self._channel, wait)
        except AppductError:
            if found := early():
                return found
            raise
        # After a gap, the first wait's answer is on its way, and may be an earlier event.
        for _ in range(_MOST_POLLS_FOR_THE_MATCH if match.dropped else 0):
            if self._is_over or early():
                break
            await self._channel.sleep(_POLL_SECONDS)
        return early() or match


class Expectation(_Block, Generic[E]):
    """Stands for events. Once its block has ended, `events` has one for each pattern."""

    _events: tuple[E, ...] = ()

    @property
    def events(self) -> tuple[E, ...]:
        if not self._events:
            raise RuntimeError("The event is waited for when the `with` block ends: read `event` after it.")
        return self._events

    @property
    def event(self) -> E:
        """The last of `events`."""
        return self.events[-1]

    async def _conclude(self) -> None:
        began, timeout_ms = time.monotonic(), self._first_wait.timeout_ms
        matches: list[Waited] = []
        for pattern in self._patterns:
            if matches:
                timeout_ms = ms_left(self._first_wait.timeout_ms or None, began)
            try:
                matches.append(await self._next_match(matches, timeout_ms))
            except AppductError as error:
                if len(self._patterns) == 1:
                    raise
                step = f"Expected {quoted(pattern)} as event {len(matches) + 1} of {len(self._patterns)}."
                error.message = f"{step} {error.message}"
                if isinstance(error.details, dict):
                    error.details["matched"] = [to_waited(flatten_wait(match)) for match in matches]
                raise
            self._client._take(pattern, matches[-1].event.seq)
        self._events = tuple(cast(E, to_waited(flatten_wait(match))) for match in matches)


class Absence(_Block):
    """A block that fails unless it is certain that no match came."""

    async def _conclude(self) -> None:
        (pattern,) = self._patterns
        if not (self._was_declared or await self._client.declared_events(pattern, limit=1)):
            raise AppductError(
                "undeclared_event",
                f"The app declares no event that matches {quoted(pattern)}, so its absence shows nothing.",
            )
        await self._fail_on_a_match(self._first_wait.timeout_ms)
        # This has a test's page hand over what it has posted meanwhile.
        session = await self._client.session()
        gaps = await self._fail_on_a_match(1)
        notes = [dropped_note(gaps["dropped"])] if gaps.get("dropped") else []
        if "interruptedAfter" in gaps:
            notes.append(interruption_note(gaps["interruptedAfter"]))
        if session.suspend_reason not in (None, "app_closed"):
            notes.append(f"The app is away ({session.suspend_reason}), and keeps what it posts.")
        if notes:
            doubt = f"An event that matches {quoted(pattern)} may have been missed."
            raise AppductError("event_gap", " ".join([doubt, *notes]), gaps)

    async def __aenter__(self) -> Self:
        # The block may take the declaration away, as by leaving the screen that has it.
        has_session = (await self._client._now()).run
        self._was_declared = has_session and await self._client.declared_events(self._patterns[0], limit=1)
        return await super().__aenter__()

    async def _fail_on_a_match(self, timeout_ms: object) -> dict[str, int]:
        """Returns the details of the wait's timeout."""
        try:
            with plain_errors():
                match = await self._next_match([], timeout_ms)
        except AppductError as error:
            if error.type != "tool_timeout":
                raise
            return cast(dict[str, int], error.details)
        event = data_in_words(match.event.data)[:_SHOWN_CHARACTERS]
        message = f"Expected no {quoted(self._patterns[0])}, but #{match.event.seq} came: {event}"
        raise AppductError("unexpected_event", message, {"event": to_waited(flatten_wait(match))})
