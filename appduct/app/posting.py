"""The part of `App` that posts events and logs."""

import re
import time
from functools import partial
from typing import get_args

import msgspec

from appduct.app.diagnostics import Diagnostics
from appduct.app.encoding import TooBig, cut_text, encode, encode_event, text_of
from appduct.app.forks import Kind, ToParent
from appduct.app.host import Host
from appduct.app.logbook import cut_message
from appduct.app.serving import current as current_request
from appduct.app.session import AppParts, Session
from appduct.protocol.contract import LogLevel
from appduct.protocol.errors import AppductError
from appduct.protocol.frames import PostedEvent, PostedLog, PostedRequest
from appduct.protocol.jsontext import NotJson
from appduct.protocol.limits import MAX_TEXT_LENGTH
from appduct.protocol.text import check_length, quoted

# A poster that has built up a backlog is held to this pace, which lets the socket thread run.
_BUSY_BYTES_PER_SECOND = 25_000_000

_LEVELS = get_args(LogLevel)

# A log is read in other places than the terminal that it was coloured for.
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,32}m")


class Posting:
    _parts: AppParts
    _session: Session | None
    _host: Host
    _diagnostics: Diagnostics
    _dev: bool
    _is_live: bool
    _to_parent: ToParent | None

    def post_event(self, name: str, payload: object = msgspec.UNSET) -> bool:
        """Queue an event, and say whether all of it was queued. It never raises or waits for the daemon."""
        if not self._is_live:
            return False
        try:
            _check_event_name(name)
        except ValueError as error:
            return self._report_invalid(name, f"was not posted: {error}")
        ts = round(self._host.now() * 1000)
        declared = self._parts.events.entries.get(name)
        as_sent = declared.payload_schema.as_sent if declared and declared.payload_schema else None
        try:
            text = b"" if payload is msgspec.UNSET else encode(payload, as_sent)
            event = encode_event(name, ts, text)
        except (NotJson, TooBig) as error:
            cause = cut_text(f"The app could not send the payload: {error}.")
            self._post(msgspec.json.encode(PostedEvent(name, ts, payload_error=cause)))
            return self._report_invalid(name, f"was posted without its payload: {error}")
        is_queued = self._post(event)
        if self._dev:
            self._diagnostics.check_event(name, text or b"null", declared)
        session = self._session
        if session and session.sender.is_busy and self._host.can_wait():
            time.sleep(len(event) / _BUSY_BYTES_PER_SECOND)
        return is_queued

    def log(self, level: LogLevel, message: str) -> None:
        """Queue a line for the app's logs. It never raises or waits for the daemon."""
        if level in _LEVELS:
            # The level may be an instance of a subclass, which has no JSON.
            level = _LEVELS[_LEVELS.index(level)]
            self._add_log("log", level, message if isinstance(message, str) else text_of(message), [])
        elif self._is_live:
            said = (
                f"A log was dropped: its level, {quoted(text_of(level))}, is not one of {', '.join(_LEVELS)}."
            )
            self._diagnostics.report(AppductError("invalid_log", said))

    def _post(self, event: bytes) -> bool:
        if parent := self._to_parent:
            # Until the parent connects, this process may be the one that will, so it keeps a copy.
            keeps_copy, is_sent = parent.is_parent_idle, parent.send(Kind.EVENT, event)
            if not keeps_copy:
                return is_sent
        self._parts.handoff.post(event)
        return True

    def _add_log(
        self,
        name: str,
        level: LogLevel,
        message: str,
        stack: list[str],
        serving: str | None = None,
        request: PostedRequest | None = None,
    ) -> None:
        if not self._is_live:
            return
        ts, parts = round(self._host.now() * 1000), self._parts
        message = cut_message(_COLOUR.sub("", message))
        entry = PostedLog(cut_text(name), ts, level, message, stack or msgspec.UNSET)
        if serving is None and (served := current_request()):
            serving = served.id
        entry.serving, entry.request = serving or msgspec.UNSET, request or msgspec.UNSET
        if parent := self._to_parent:
            parent.send(Kind.LOG, msgspec.json.encode(entry))
        if parent is None or parent.is_parent_idle:
            parts.handoff.offer(partial(parts.logbook.add, entry))

    def _report_invalid(self, name: object, outcome: str) -> bool:
        message = f"The event {quoted(name if isinstance(name, str) else text_of(name))} {outcome}."
        self._diagnostics.report(AppductError("invalid_event", message, {"name": name}))
        return False


def _check_event_name(name: object) -> None:
    if not isinstance(name, str) or not name:
        raise ValueError("its name must be a string that is not empty")
    check_length("name", name, MAX_TEXT_LENGTH)
    if not name.isascii():
        name.encode()  # Raises for a lone surrogate.
