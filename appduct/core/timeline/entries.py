"""What is retained, as a timeline's reader is given it."""

from msgspec import Raw

from appduct.core.call_records import CallRecord
from appduct.core.logs import logged_request
from appduct.core.pages import capped
from appduct.core.redaction import Redactor
from appduct.core.session import Session
from appduct.core.timeline.cursor import STREAMS, Place
from appduct.protocol.contract import (
    CallEntry,
    CallError,
    EventEntry,
    GapEntry,
    LoggedEntry,
    ReadTimeline,
    RelaunchEntry,
    StreamName,
)
from appduct.protocol.images import sparing_images, without_images
from appduct.protocol.jsontext import ABSENT, as_compact

# A preview is redacted with this much of what follows it, which may show that its end is a secret.
_CONTEXT_BYTES = 4096


class Entries:
    def __init__(self, session: Session, redactor: Redactor, query: ReadTimeline) -> None:
        self._session, self._redactor = session, redactor
        self._max_bytes, self._redacts_events = query.payload_max_bytes or None, query.redact_events
        self._who = session.identity.alias, session.identity.id

    def event(self, slot: int, run: int) -> EventEntry:
        seq, time, event = self._session.events.buffer.at(slot)
        name, error = event.name, event.payload_error or None
        if self._redacts_events:
            name, error = self._redactor.text(name), error and self._redactor.text(error)
            payload, size, preview = self._shown(event.payload)
        else:
            payload, size, preview = capped(event.payload, self._max_bytes)
        return EventEntry(
            *self._who, run, event.ts, seq, time, name, bool(size), size, preview, error, payload
        )

    def log(self, slot: int, run: int) -> LoggedEntry:
        seq, _, log = self._session.logs.buffer.at(slot)
        return LoggedEntry(
            *self._who,
            run=run,
            ts=log.ts,
            seq=seq,
            name=log.name,
            level=log.level,
            message=log.message,
            stack=log.stack or None,
            count=int(log.count) if log.count else None,
            request=logged_request(log),
            serving=log.serving or None,
        )

    def call(self, slot: int, run: int) -> CallEntry:
        seq, time, call = self._session.calls.buffer.at(slot)
        seconds = call.seconds if call.outcome else self._session.clock.seconds() - call.started_at
        entry = CallEntry(
            *self._who,
            run=call.began[0],
            ts=time,
            seq=seq,
            call_id=call.id,
            name=call.name,
            caller=call.caller,
            duration_ms=round(seconds * 1000),
            outcome=call.outcome,
            error=self._error(call),
            problems=call.problems,
            wait_for=call.wait_for,
            tag=call.tag,
        )
        entry.args, entry.args_bytes, entry.args_preview = self._shown(call.args)
        entry.result, entry.result_bytes, entry.result_preview = self._shown(call.result)
        entry.truncated = bool(
            entry.args_bytes or entry.result_bytes or (entry.error and entry.error.details_bytes)
        )
        return entry

    def relaunch(self, run: int, time: int, after: dict[StreamName, int]) -> RelaunchEntry:
        return RelaunchEntry(*self._who, run, time, after)

    def dropped(self, run: int, time: int, name: StreamName, count: int | None) -> GapEntry:
        message = f"{name.capitalize()}s of any name are gone unread: up to {count}."
        if count is None:
            message = f"The daemon was killed, and any {name}s that were unread are gone."
        return GapEntry(*self._who, run, time, reason="dropped", of=[name], message=message, dropped=count)

    def interruption(self, run: int, time: int, after: dict[StreamName, int]) -> GapEntry:
        message = "The app's connection broke here, and what was in transit may be lost."
        return GapEntry(
            *self._who, run, time, reason="interrupted", of=[*after], message=message, after=after
        )

    def _error(self, call: CallRecord) -> CallError | None:
        if call.error is None:
            return None
        return CallError(
            call.error.type, self._redactor.text(call.error.message), *self._shown(call.error.details)
        )

    def _shown(self, value: Raw) -> tuple[Raw, int | None, str | None]:
        """The redacted value, or else its size and a preview. Only a large one's start is looked at."""
        cap = self._max_bytes
        if not value:
            return ABSENT, None, None
        if cap and len(value) > cap and len(brief := without_images(value)) < len(value):
            # A preview shows what is around an image, and none of its base64.
            whole, _, preview = self._shown(brief)
            return ABSENT, len(value), bytes(whole).decode() if preview is None else preview
        if cap is None or len(value) <= cap + _CONTEXT_BYTES or len(text := as_compact(bytes(value))) <= cap:
            return capped(sparing_images(value, self._redactor.json), cap)
        start = self._redactor.text(text[: cap + _CONTEXT_BYTES].decode(errors="ignore"))
        return ABSENT, len(text), start.encode()[:cap].decode(errors="ignore")


def session_gone(place: Place | None, time: int) -> GapEntry:
    """With no place, it stands for sessions that the reader never saw."""
    message = "The session has ended, and whatever it had after this is gone unread."
    if place is None:
        message = "Sessions may have begun and ended since the last read, and whatever they had is gone."
    alias, run = (place.alias, place.run) if place else ("", 0)
    return GapEntry(alias, "", run, time, reason="session_gone", of=[*STREAMS], message=message)
