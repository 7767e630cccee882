"""A tool call, from the request to its answer and its audit line."""

import secrets
from collections.abc import Callable
from functools import partial
from itertools import count

from msgspec import UNSET, Raw, to_builtins
from msgspec.json import decode, encode

from appduct.core import call_records
from appduct.core.audit import AuditLine, Stats, args_hash
from appduct.core.call_records import RECORD_BYTES, CallRecord
from appduct.core.digest import Span
from appduct.core.interfaces import AppSocket, Pending, Reply, Timer, iso_time, stop
from appduct.core.phases import Phase
from appduct.core.registry import Tool
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.core.typed_text import args_to_keep
from appduct.core.waits import WaitAfterCall
from appduct.protocol.contract import (
    Body,
    Called,
    CallState,
    CallTool,
    Digest,
    Notice,
    Outcome,
    Progress,
)
from appduct.protocol.errors import AppductError
from appduct.protocol.frames import ErrorBody, ToolCall, ToolCancel, ToolError, ToolProgress, ToolResult
from appduct.protocol.images import sparing_images
from appduct.protocol.jsontext import ABSENT, compact, is_object
from appduct.protocol.limits import MAX_CALLS_IN_FLIGHT, MAX_FRAME_BYTES, MAX_UNSENT_BYTES, call_timeout_ms

# A run registers its tools as it starts, so a call waits this long into it for one that is missing.
_NEW_TOOL_SECONDS = 1
_FORMER_TOOL_SECONDS = 5
_OUTCOMES: dict[str, Outcome] = {"policy_denied": "denied", "tool_cancelled": "cancelled"}


class _Announced(Body):
    name: str
    call_id: str
    outcome: Outcome | None = None


class Calls:
    """What all calls share. `flush` writes what is queued for apps and callers."""

    def __init__(
        self, sessions: Sessions, stats: Stats, audit: Callable[[AuditLine], None], flush: Callable[[], None]
    ) -> None:
        self.sessions, self.stats, self.audit, self.flush = sessions, stats, audit, flush
        # Unlike any earlier daemon's ids, so that a late result from before a restart answers nothing.
        self.ids = map(f"call_{secrets.token_hex(4)}_{{}}".format, count(1))
        self.is_holding = self.is_stopping = False

    def hold(self) -> None:
        """Sends no more calls to apps that are being told of a stop."""
        self.is_holding = True

    def stop(self) -> None:
        """Turns away new and held calls, in a way that tells their callers to try the next daemon."""
        self.is_stopping = True
        for session in self.sessions.by_id.values():
            session.tell_observers()

    def start(self, request: CallTool, reply: Reply) -> "Call":
        call = Call(self, self.sessions.select(request.selector), request, reply)
        call.advance()
        return call


class Call(Pending):
    __slots__ = (
        "_calls",
        "_cursor",
        "_hint",
        "_id",
        "_instance",
        "_logs_since",
        "_patience",
        "_record",
        "_reply",
        "_request",
        "_sent_at",
        "_session",
        "_started",
        "_timer",
        "_wait",
        "is_over",
        "sent_on",
    )

    def __init__(self, calls: Calls, session: Session, request: CallTool, reply: Reply) -> None:
        self._calls, self._session, self._request, self._reply = calls, session, request, reply
        self._id = next(calls.ids)
        self._started = self._sent_at = calls.sessions.clock.seconds()
        self.sent_on: AppSocket | None = None
        self._cursor = self._logs_since = 0
        self._hint: str | None = None
        self._timer: Timer | None = None
        self._wait: WaitAfterCall | None = None
        self._patience: Timer | None = None
        self._record: CallRecord | None = None
        self._instance = session.run.instance
        self.is_over = False

    @property
    def seq(self) -> int:
        return self._record.seq if self._record else 0

    def advance(self) -> None:
        """Sends the call, refuses it, or holds it for an app that is on its way back."""
        session, request = self._session, self._request
        try:
            if session.has_ended:
                raise session.ended_error()
            if request.consent == "declined":
                raise AppductError("policy_denied", "The user declined the call.", {"reason": "declined"})
            if self._instance and self._instance != session.run.instance:
                message = (
                    f"The call was not sent: its tab is gone, and another now has {session.identity.alias}."
                )
                raise AppductError("session_suspended", message, {"reason": "app_closed"})
            if self._calls.is_stopping:
                raise AppductError("daemon_stopping", "The daemon is stopping, and did not send the call.")
            if len(session.in_flight) >= MAX_CALLS_IN_FLIGHT and self._id not in session.in_flight:
                raise _invalid(f"The session already has {MAX_CALLS_IN_FLIGHT} calls in flight, the limit.")
            is_held = self._timer is not None and session.suspend_reason not in (None, "app_backgrounded")
            is_being_told = self._calls.is_holding and session.socket is not None
            tool = session.tools.by_name.get(request.name)
            if is_held or is_being_told or session.is_returning or (not tool and self._awaits_its_tool()):
                if self._timer is None:
                    self._start_deadline(tool)
                return
            if session.socket is None:
                raise session.suspended_error()
            tool = tool or session.tool(request.name)
            if tool.listed.policy == "allow" or self._has_consent(tool):
                self._send(tool, session.socket)
        except AppductError as error:
            self._fail(error)

    def session_changed(self) -> None:
        session = self._session
        if self.is_over:
            return
        if self.sent_on is None:
            self.advance()
        elif session.has_ended:
            self._abandon(session.ended_error())
        elif session.socket is not self.sent_on:
            self._abandon(AppductError("session_suspended", session.suspended_error().message))

    def cancel(self, reason: str) -> None:
        if not self.is_over:
            self._tell_app_to_stop(reason)
            self._abandon(AppductError("tool_cancelled", "The call was cancelled."))
        elif self._wait:
            self._wait.cancel(reason)

    def take_back(self) -> None:
        """The app is leaving and has not begun the call, which is held for its next run."""
        if self._wait:
            self._wait.stop()
        self.sent_on = self._wait = None

    def take_answer(self, frame: ToolResult | ToolError) -> None:
        stream, logs = self._session.events, self._session.logs
        if frame.logs_after and (since := logs.seq_of(frame.logs_after)) > self._logs_since:
            self._set_log_cursor(since)
        if frame.shown_args and (record := self._record):
            record.args = args_to_keep(record.name, self._request.args, None, {*frame.shown_args})
            self._session.calls.buffer.enlarge(record.seq, len(record.args))
        if frame.redact:
            self._redact(frame)
        if frame.after is not UNSET and self._session.run.id:
            self._set_cursor(stream.promise(frame.after))
            self._note_position(self._cursor, self._logs_since)
        if logs.latest <= self._logs_since:
            self._conclude(frame, None)
        elif self._wait and isinstance(frame, ToolResult):
            self._conclude(frame, self._span().digest())
        else:
            # It stays in flight, so that the timeline knows it as running.
            self.is_over = True
            stop(self._timer)
            self._span().when_explained(partial(self._conclude, frame))

    def _conclude(self, frame: ToolResult | ToolError, problems: Digest | None) -> None:
        if isinstance(frame, ToolError):
            self._take_error(frame.error)
            return
        answer = Called(frame.result, self._id, self._cursor, self._hint, problems)
        if self._wait:
            self._wait.call_succeeded(answer, self._span(), self._request.notices)
        else:
            self._reply.succeed(answer)
            self._flush_if_alone()
        self._finish("ok", problems, frame.result)

    def _span(self) -> Span:
        return Span(self._calls.sessions, self._session, self._logs_since, self._sent_at)

    def take_progress(self, frame: ToolProgress) -> None:
        progress = Progress(None if frame.progress is UNSET else frame.progress, frame.message or None)
        announced = {"callId": self._id, **to_builtins(progress)}
        self._calls.sessions.announce(self._session, "tool_call_progress", announced)
        if self._request.notices:
            self._reply.notify(Notice(self._reply.request_id, progress))

    def _redact(self, frame: ToolResult | ToolError) -> None:
        redactor = self._calls.sessions.redactor
        if isinstance(frame, ToolResult):
            frame.result = sparing_images(frame.result, redactor.json)
        else:
            error = frame.error
            error.message = redactor.text(error.message)
            error.details = sparing_images(error.details, redactor.json)

    def _take_error(self, error: ErrorBody) -> None:
        message, details = error.message, Raw(compact(error.details)) if error.details else None
        if error.type not in ("tool_timeout", "tool_cancelled"):
            self._fail(AppductError(error.type, message, details))
            return
        if self._hint and error.type == "tool_timeout":
            message = f"{message} {self._hint}"
        # The app's own deadline tells the caller as much as ours would.
        own: dict[str, Raw] = {}
        if details:
            own = decode(details, type=dict[str, Raw]) if is_object(details) else {"app": details}
        self._abandon(AppductError(error.type, message, own))

    def _awaits_its_tool(self) -> bool:
        session, name = self._session, self._request.name
        if session.socket is None or not session.run.id:
            return False
        patience = _FORMER_TOOL_SECONDS if name in session.run.former_tools else _NEW_TOOL_SECONDS
        left = session.run.began_at + patience - session.clock.seconds()
        stop(self._patience)
        if left > 0:
            self._patience = session.clock.callLater(left, self.advance)
        return left > 0

    def _set_cursor(self, cursor: int) -> None:
        """A later wait with no `since` starts at the latest call's cursor, after a crash too."""
        session, stream = self._session, self._session.events
        self._cursor, must_store = cursor, stream.reserve(cursor)
        if session.latest_call_id == self._id:
            must_store |= stream.start_waits_at(cursor)
        if must_store:
            self._calls.sessions.store.save(session)

    def _set_log_cursor(self, since: int) -> None:
        """The digest of this call starts here, and so does that of a later wait."""
        self._logs_since = since
        if self._session.latest_call_id == self._id:
            self._session.logs.start_waits_at(since)

    def _has_consent(self, tool: Tool) -> bool:
        """False when the caller has been told to ask for it."""
        request, identity = self._request, self._session.identity
        named = f"{identity.alias}/{tool.name}"
        if tool.listed.policy == "deny":
            message = f"The daemon's policy denies {named}.{tool.policy_advice}"
            raise AppductError("policy_denied", message, {"reason": "policy"})
        if request.consent:
            return True
        message = f"The daemon's policy needs a person's consent for {named}"
        if not request.can_ask:
            message += f", which only an MCP client with elicitation can ask for.{tool.policy_advice}"
            raise AppductError("policy_denied", message, {"reason": "no_consent_channel"})
        self._retire()
        details = {"sessionId": identity.id, "alias": identity.alias}
        self._reply.fail(AppductError("consent_required", f"{message}.", details))
        return False

    def _send(self, tool: Tool, socket: AppSocket) -> None:
        session, request, sessions = self._session, self._request, self._calls.sessions
        frame = encode(ToolCall(session.identity.id, self._id, tool.name, request.args))
        if len(frame) > MAX_FRAME_BYTES:
            frame = compact(frame)
            if len(frame) > MAX_FRAME_BYTES:
                raise _invalid(
                    f"`args` make a frame of {len(frame)} bytes, over the limit of {MAX_FRAME_BYTES}."
                )
        if socket.unsent_bytes > MAX_UNSENT_BYTES:
            raise _invalid(
                f"The app is not reading: over {MAX_UNSENT_BYTES} bytes of calls are still unsent."
            )
        if self._patience:
            stop(self._patience)
        session.latest_call_id = self._id
        session.called_at = self._sent_at = session.clock.seconds()
        self._set_cursor(session.events.now)
        self._set_log_cursor(session.logs.now)
        if request.wait_for:
            self._wait = WaitAfterCall(sessions, session, request.wait_for, self._reply)
            self._wait.begin(session.events.wait_from)
        if request.timeout_ms and request.timeout_ms > (own := call_timeout_ms(tool.listed.timeout_ms)):
            self._hint = (
                f"The tool's own timeout, {own} ms, comes before the {request.timeout_ms} ms asked for."
            )
        self.sent_on = socket
        socket.send_frame(frame)
        self._flush_if_alone()
        self._start_deadline(tool)
        self._note_position(self._cursor, self._logs_since)
        started, identity = _Announced(tool.name, self._id), session.identity
        sessions.feed.announce("tool_call_started", started, identity.id, identity.alias)
        if sessions.feed.call_watchers:
            self._tell_watchers()

    def _note_position(self, event: int, log: int) -> CallRecord:
        """The first time, the call enters the timeline."""
        session, request = self._session, self._request
        position, calls = (session.run.number, event, log), session.calls
        if self._record is None:
            # The args were a view of the request's line, which can now be freed.
            request.args = request.args.copy()
            args = args_to_keep(request.name, request.args, session.tools.by_name.get(request.name))
            wait_for = request.wait_for.name if request.wait_for else None
            self._record = CallRecord(
                name=request.name,
                seq=calls.latest + 1,
                id=self._id,
                caller=request.caller,
                args=args,
                wait_for=wait_for,
                tag=request.tag or None,
                started_at=self._started,
                began=position,
                shown=position,
            )
            size = RECORD_BYTES + len(request.name) + len(args) + len(wait_for or "")
            if calls.take_next(int(session.clock.wall_time() * 1000), self._record, size):
                self._calls.sessions.store.save(session)
            self._calls.sessions.held_reads.wake(session)
        elif position != self._record.began:
            call_records.move(calls.buffer, self._record, position)
        return self._record

    def _flush_if_alone(self) -> None:
        """Its records are then made while the other end works. Overlapping calls share a write instead."""
        if len(in_flight := self._session.in_flight) == (self._id in in_flight):
            self._calls.flush()

    def _tell_watchers(self, outcome: Outcome | None = None, error_type: str | None = None) -> None:
        session, request, was_sent = self._session, self._request, self.sent_on is not None
        state = CallState(
            self._id,
            request.name,
            request.caller,
            session.run.number,
            self._cursor if was_sent else session.events.now,
            self._logs_since if was_sent else session.logs.now,
            round((session.clock.seconds() - self._started) * 1000),
            outcome,
            error_type,
            request.tag or None,
        )
        self._calls.sessions.announce(session, "call_state", state)

    def _start_deadline(self, tool: Tool | None) -> None:
        clock = self._calls.sessions.clock
        timeout_ms = call_timeout_ms(self._request.timeout_ms or (tool.listed.timeout_ms if tool else None))
        delay = timeout_ms / 1000
        if self._timer is not None:
            self._timer.cancel()
            # Being held uses up the caller's own deadline, but none of the time that the tool needs.
            if self._request.timeout_ms:
                delay = max(0, self._started + delay - clock.seconds())
        self._timer = clock.callLater(delay, self._time_out, timeout_ms)
        self._session.in_flight[self._id] = self

    def _time_out(self, timeout_ms: int) -> None:
        if self.sent_on is None:
            self._fail(self._session.suspended_error())
        else:
            self._tell_app_to_stop("timeout")
            message = f"{self._request.name} did not answer within {timeout_ms} ms."
            self._abandon(AppductError("tool_timeout", message))

    def _tell_app_to_stop(self, reason: str) -> None:
        if self.sent_on is not None:
            self.sent_on.send_frame(encode(ToolCancel(self._session.identity.id, self._id, reason)))

    def _abandon(self, error: AppductError) -> None:
        if self.sent_on is not None:
            details = (error.details if isinstance(error.details, dict) else {}) | {
                "sent": True,
                "cursor": self._cursor,
            }
            error = AppductError(error.type, f"{error.message} The tool may have run.", details)
        self._fail(error)

    def _fail(self, error: AppductError) -> None:
        if self._wait:
            self._wait.stop()
        if self.sent_on is not None:
            error.problems = self._span().digest()
        self._reply.fail(error)
        self._finish(_OUTCOMES.get(error.type, "error"), error.problems, error=error)

    def _retire(self) -> None:
        self.is_over = True
        stop(self._timer)
        if self._patience:
            stop(self._patience)
        self._session.in_flight.pop(self._id, None)

    def _finish(
        self,
        outcome: Outcome,
        problems: Digest | None,
        result: Raw = ABSENT,
        error: AppductError | None = None,
    ) -> None:
        self._retire()
        calls, request, session = self._calls, self._request, self._session
        clock, identity, feed = session.clock, session.identity, calls.sessions.feed
        duration = clock.seconds() - self._started
        error_type = denied_reason = None
        if error and outcome == "denied" and isinstance(error.details, dict):
            denied_reason = error.details["reason"]
        elif error:
            error_type = error.type
        if self._record or session.phase is not Phase.ENDED:
            ended = session.run.number, session.events.now, session.logs.now
            record = self._record or self._note_position(ended[1], ended[2])
            record.outcome, record.ended, record.seconds = outcome, ended, duration
            call_records.keep_answer(session.calls.buffer, record, result, error, problems)
            calls.sessions.held_reads.wake(session)
        if self.sent_on is not None:
            finished = _Announced(request.name, self._id, outcome)
            feed.announce("tool_call_finished", finished, identity.id, identity.alias)
        if feed.call_watchers:
            self._tell_watchers(outcome, error_type)
        calls.stats.calls[outcome].add(duration)
        calls.audit(
            AuditLine(
                iso_time(clock.wall_time()),
                identity.id,
                identity.alias,
                request.name,
                args_hash(request.args),
                outcome,
                round(duration * 1000),
                request.caller,
                request.consent or None,
                error_type,
                denied_reason,
                identity.origin.user,
                identity.origin.pid,
            )
        )


def call_in_flight(session: Session, call_id: str) -> Call | None:
    call = session.in_flight.get(call_id)
    return call if isinstance(call, Call) and call.sent_on is not None and not call.is_over else None


def _invalid(message: str) -> AppductError:
    return AppductError("invalid_request", message)
