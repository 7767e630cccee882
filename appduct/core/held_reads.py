"""Reads that have nothing to tell yet, and are tried again when their sessions have news."""

from collections.abc import Callable

from appduct.core.interfaces import Clock, Pending, Reply, Timer, stop
from appduct.core.session import Session
from appduct.protocol.errors import AppductError
from appduct.protocol.limits import wait_timeout_ms

# Returns a page, and whether it ends the wait. Raises AppductError.
Attempt = Callable[[], tuple[object, bool]]


class HeldReads:
    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        # Under None are those that read every session.
        self.by_session: dict[Session | None, dict[HeldRead, None]] = {}

    def wake(self, session: Session) -> None:
        if self.by_session:
            for scope in session, None:
                for read in self.by_session.get(scope, ()):
                    read.try_soon()


class HeldRead(Pending):
    def __init__(
        self, held: HeldReads, session: Session | None, wait_ms: int, attempt: Attempt, reply: Reply
    ) -> None:
        self._held, self._session, self._attempt, self._reply = held, session, attempt, reply
        self._deadline = held.clock.callLater(wait_timeout_ms(wait_ms) / 1000, self._try, True)
        self._next_try: Timer | None = None
        held.by_session.setdefault(session, {})[self] = None

    def try_soon(self) -> None:
        """All that comes in one turn then shares a page."""
        if self._next_try is None:
            self._next_try = self._held.clock.callLater(0, self._try, False)

    def cancel(self, reason: str) -> None:
        self._stop()
        self._reply.fail(AppductError("tool_cancelled", "The wait was cancelled."))

    def _try(self, is_last: bool) -> None:
        stop(self._next_try)
        self._next_try = None
        try:
            page, is_answer = self._attempt()
        except AppductError as error:
            self._stop()
            self._reply.fail(error)
        else:
            if is_answer or is_last:
                self._stop()
                self._reply.succeed(page)

    def _stop(self) -> None:
        stop(self._deadline)
        stop(self._next_try)
        waiting = self._held.by_session.get(self._session, {})
        waiting.pop(self, None)
        if not waiting:
            self._held.by_session.pop(self._session, None)
