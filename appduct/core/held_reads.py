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

    def make_room(self, session: Session, count: int, room: int) -> None:
        """Call this before a buffer of `room` entries takes `count`, so that none is evicted unread."""
        if self.by_session:
            for scope in session, None:
                for read in list(self.by_session.get(scope, ())):
                    read.expect(count, room)


class HeldRead(Pending):
    def __init__(
        self, held: HeldReads, session: Session | None, wait_ms: int, attempt: Attempt, reply: Reply
    ) -> None:
        self._held, self._session, self._attempt, self._reply = held, session, attempt, reply
        self._deadline = held.clock.callLater(wait_timeout_ms(wait_ms) / 1000, self._try, True)
        self._next_try: Timer | None = None
        # How many entries have come since the last try.
        self._unread = 0
        held.by_session.setdefault(session, {})[self] = None

    def try_soon(self) -> None:
        """All that comes in one turn then shares a page."""
        if self._next_try is None:
            self._next_try = self._held.clock.callLater(0, self._try, False)

    def expect(self, count: int, room: int) -> None:
        if self._unread + count > room:
            self._try(False)
        self._unread += count

    def cancel(self, reason: str) -> None:
        self._stop()
        self._reply.fail(AppductError("tool_cancelled", "The wait was cancelled."))

    def _try(self, is_last: bool) -> None:
        stop(self._next_try)
        self._next_try, self._unread = None, 0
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
