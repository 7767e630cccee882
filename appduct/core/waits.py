"""Waiting for an event, and for a session."""

from collections import Counter
from collections.abc import Callable

from msgspec import UNSET
from msgspec.structs import asdict, replace

from appduct.core.buffer import Retained
from appduct.core.choosing import choosable
from appduct.core.digest import Span
from appduct.core.identity import Identity
from appduct.core.interfaces import Clock, Pending, Reply, Timer, stop
from appduct.core.pages import served
from appduct.core.phases import SETTLED
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.core.stream import Mark
from appduct.protocol.contract import Called, Notice, Waited, WaitFor, WaitForSession, Waiting
from appduct.protocol.errors import AppductError
from appduct.protocol.frames import PostedEvent
from appduct.protocol.limits import DEFAULT_CALL_TIMEOUT_MS, wait_timeout_ms
from appduct.protocol.text import quoted

_MOST_NAMED = 10
_MOST_SET_ASIDE = 256


class EventWait(Pending):
    """Call `begin` next."""

    def __init__(self, sessions: Sessions, session: Session, wanted: WaitFor, reply: Reply) -> None:
        self._sessions, self._session, self._reply = sessions, session, reply
        self._pattern, self._max_bytes = wanted.name, wanted.payload_max_bytes or None
        self._timeout_ms = wait_timeout_ms(wanted.timeout_ms or None)
        self._timer: Timer | None = None
        self._span = Span(sessions, session, session.logs.wait_from.seq, session.called_at)
        self.is_waiting = self._follows_a_call = False

    def begin(self, place: Mark) -> None:
        stream, since, self._place = self._session.events, place.seq, place
        self._follows_a_call |= since == stream.wait_from.seq
        matches = stream.buffer.matches(self._pattern, since)
        # Events that are evicted from here on have been seen by this wait, so they are no gap in it.
        self._dropped = stream.missing(since, stream.buffer.seqs[matches[0]] if matches else stream.latest)
        if matches:
            self._answer(stream.buffer.at(matches[0]))
        else:
            self.is_waiting = True
            self._sessions.feed.watch(self._session.identity.id, self._pattern, self)
            self._session.observers[self] = stream.gap_listeners[self._count_gap] = None

    def start_timeout(self, notices: bool) -> None:
        self._timer = self._sessions.clock.callLater(self._timeout_ms / 1000, self._time_out)
        if notices and (hint := self._session.name_hint(self._pattern)):
            self._reply.notify(Notice(self._reply.request_id, hint=hint))

    def take(self, identity: Identity, event: Retained[PostedEvent]) -> None:
        # A returning app's backlog can hold events from before the wait's start.
        if event.seq > self._place.seq:
            self.stop()
            self._answer(event)

    def session_changed(self) -> None:
        if self.is_waiting and self._session.has_ended:
            self._fail(self._session.ended_error())

    def cancel(self, reason: str) -> None:
        self._fail(_cancelled())

    def stop(self) -> None:
        if self.is_waiting:
            self.is_waiting = False
            stop(self._timer)
            self._sessions.feed.unwatch(self._session.identity.id, self._pattern, self)
            del self._session.observers[self], self._session.events.gap_listeners[self._count_gap]

    def _count_gap(self, after: int, through: int) -> None:
        self._dropped += max(0, through - max(after, self._place.seq))

    def _answer(self, retained: Retained[PostedEvent]) -> None:
        session = self._session
        event = served(session.identity, retained, self._max_bytes)
        relaunch = session.events.relaunch_between(self._place, retained.seq)
        interruption = session.interruption_after(session.events, self._place)
        self._succeed(Waited(event, self._dropped, interruption, relaunch))

    def _succeed(self, waited: Waited) -> None:
        self._reply.succeed(waited)

    def _fail(self, error: AppductError) -> None:
        self.stop()
        self._reply.fail(error)

    def _time_out(self) -> None:
        stream, place = self._session.events, self._place
        known = {
            "cursor": max(stream.latest, place.seq),
            "dropped": self._dropped,
            "interruptedAfter": self._session.interruption_after(stream, place),
            "relaunchedAfter": stream.relaunch_between(place, None),
        }
        details = {key: value for key, value in known.items() if value is not None}
        error = AppductError("tool_timeout", " ".join(self._what_happened_instead(details)), details)
        error.problems = self._span.digest()
        self._fail(error)

    def _what_happened_instead(self, details: dict[str, int]) -> list[str]:
        session, pattern, since = self._session, self._pattern, self._place.seq
        buffer = session.events.buffer
        said = [f"No event matching {quoted(pattern)} came after seq {since} within {self._timeout_ms} ms."]
        if arrived := Counter(buffer.entries[slot].name for slot in buffer.matches("*", since)):
            named = ", ".join(f"{quoted(name)} ({count})" for name, count in arrived.most_common(_MOST_NAMED))
            more = f" and {len(arrived) - _MOST_NAMED} other names" if len(arrived) > _MOST_NAMED else ""
            said.append(f"These did: {named}{more}.")
        elif details["cursor"] == since:
            said.append("Nor did any other.")
        if self._dropped:
            said.append(
                f"{self._dropped} events were dropped before the wait saw them, and may have matched."
            )
        if (after := details.get("interruptedAfter")) is not None:
            said.append(f"The connection was interrupted after seq {after}, so events may have been lost.")
        if (after := details.get("relaunchedAfter")) is not None:
            said.append(f"The app was relaunched after seq {after}.")
        # A match from before the call, or the run, is an older outcome, and would be taken for this one's.
        if not self._follows_a_call and (matches := buffer.matches(pattern, 0)):
            earlier = buffer.seqs[matches[-1]]
            said.append(f"There is an earlier match at seq {earlier}: use since {earlier - 1} to get it.")
        if session.declared_events and not session.declared_events.matching(pattern):
            said.append(session.undeclared_remark(pattern))
        if absence := session.absence_remark():
            said.append(absence)
        return said


class WaitAfterCall(EventWait):
    """The wait of a call's `waitFor`. It begins as the call goes out, and answers once the call has.

    Only the call's answer tells where the handler began, so until then the matches are set aside.
    """

    def __init__(self, sessions: Sessions, session: Session, wanted: WaitFor, reply: Reply) -> None:
        super().__init__(sessions, session, wanted, reply)
        self._called: Called | None = None
        self._early: list[tuple[Retained[PostedEvent], int]] = []

    def take(self, identity: Identity, event: Retained[PostedEvent]) -> None:
        if self._called:
            super().take(identity, event)
        elif event.seq > self._place.seq and len(self._early) < _MOST_SET_ASIDE:
            self._early.append((event, self._dropped))

    def call_succeeded(self, called: Called, span: Span, notices: bool) -> None:
        self._span = span
        self._called, self._place = called, Mark(called.cursor, self._place.run)
        for event, dropped in self._early:
            if event.seq > called.cursor:
                self._dropped = min(dropped, event.seq - called.cursor - 1)
                self.take(self._session.identity, event)
                return
        self._dropped = min(self._dropped, max(0, self._session.events.latest - called.cursor))
        if len(self._early) == _MOST_SET_ASIDE:
            self.stop()
            self.begin(self._place)
        if self.is_waiting:
            if notices:
                # A restart of the daemon would lose the digest so far.
                so_far = replace(called, problems=span.digest())
                waiting = Waiting(self._session.identity.id, self._place.run, call=so_far)
                self._reply.notify(Notice(self._reply.request_id, waiting=waiting))
            self.start_timeout(notices)

    def _succeed(self, waited: Waited) -> None:
        if called := self._called:
            # Nothing can fail it from here on.
            self._called, answer = None, replace(called, **asdict(waited))
            self._span.when_explained(
                lambda problems: self._reply.succeed(replace(answer, problems=problems))
            )

    def _fail(self, error: AppductError) -> None:
        self.stop()
        # Until the call has succeeded, whatever ends the wait ends the call too, which then answers.
        if called := self._called:
            details = {
                "called": True,
                "result": called.result,
                "callId": called.call_id,
                "cursor": called.cursor,
            }
            details |= error.details if isinstance(error.details, dict) else {}
            failure = AppductError(error.type, f"The call ran, but its wait failed. {error.message}", details)
            failure.problems = error.problems or self._span.digest()
            self._reply.fail(failure)


class SessionWait(Pending):
    """Waits until a session, or the one that a link becomes, is ready."""

    def __init__(self, sessions: Sessions, wanted: WaitForSession, reply: Reply) -> None:
        self._sessions, self._reply, self._selector = sessions, reply, wanted.selector
        self._must_exist = wanted.selector is not UNSET and not wanted.may_be_new
        self._observers = sessions.observers
        if wanted.selector is not UNSET and (link := sessions.links.by_id.get(wanted.selector)):
            self._must_exist, self._observers = True, link.observers
        elif self._must_exist:
            session = sessions.select(wanted.selector)
            self._selector, self._observers = session.identity.id, session.observers
        self._observers[self] = None
        timeout_ms = wait_timeout_ms(wanted.timeout_ms or None)
        self._timer = sessions.clock.callLater(timeout_ms / 1000, self._time_out, timeout_ms)
        self.session_changed()

    def session_changed(self) -> None:
        session, selector = self._session(), self._selector or ""
        if session and session.phase in SETTLED:
            self._stop()
            self._reply.succeed(session.entry())
        elif self._must_exist and not session and selector not in self._sessions.links.by_id:
            self._fail(self._sessions.unknown(selector))

    def cancel(self, reason: str) -> None:
        self._fail(_cancelled())

    def _session(self) -> Session | None:
        if self._selector is UNSET:
            ready = [each for each in self._sessions.active if each.phase in SETTLED]
            return next(reversed(choosable(ready, ())), None)
        return self._sessions.find(self._selector)

    def _time_out(self, timeout_ms: int) -> None:
        if session := self._session():
            cause = session.absence_remark() or "The app is connected, and is still declaring its tools."
        elif self._must_exist:
            cause = "No app has claimed the link, which is still good."
        else:
            cause = f"No such app has connected.{self._sessions.peers.remark()}"
        self._fail(AppductError("tool_timeout", f"The session was not ready within {timeout_ms} ms. {cause}"))

    def _fail(self, error: AppductError) -> None:
        self._stop()
        self._reply.fail(error)

    def _stop(self) -> None:
        stop(self._timer)
        self._observers.pop(self, None)
        # A link hands its observers on to its session.
        if session := self._session():
            session.observers.pop(self, None)


class AfterRestart(Pending):
    """Answers a listing once the app has declared again what a crash of the daemon lost."""

    def __init__(self, clock: Clock, session: Session, answer: Callable[[], object], reply: Reply) -> None:
        self._session, self._answer, self._reply = session, answer, reply
        self._timer = clock.callLater(DEFAULT_CALL_TIMEOUT_MS / 1000, self._finish)
        session.observers[self] = None

    def session_changed(self) -> None:
        if self._session.is_known or not self._session.is_returning:
            self._finish()

    def cancel(self, reason: str) -> None:
        self._stop()
        self._reply.fail(_cancelled())

    def _finish(self) -> None:
        self._stop()
        try:
            if self._session.has_ended:
                raise self._session.ended_error()
            self._reply.succeed(self._answer())
        except AppductError as error:
            self._reply.fail(error)

    def _stop(self) -> None:
        stop(self._timer)
        del self._session.observers[self]


def _cancelled() -> AppductError:
    return AppductError("tool_cancelled", "The wait was cancelled.")
