"""A program's logs on their way to their outbox: cut to size, and with repeats counted."""

from collections.abc import Callable

import msgspec
from msgspec import UNSET
from msgspec.structs import replace

from appduct.app.encoding import cut_text
from appduct.app.host import Host, Timer
from appduct.app.outbox import ENTRY_OVERHEAD_BYTES, LOST, Outbox
from appduct.protocol.frames import PostedLog
from appduct.protocol.limits import MAX_TEXT_LENGTH

# Holds 1,000 entries that total 1 MiB, as the protocol asks, with their overhead.
_KEPT_BYTES = 1024 * 1024 + 1000 * ENTRY_OVERHEAD_BYTES
_REPEAT_SECONDS = 1


def cut_message(text: str) -> str:
    whole = cut_text(text)
    return whole if len(whole) == len(text) else f"{cut_text(text, MAX_TEXT_LENGTH - 1)}…"


class Logbook:
    """Not thread-safe: it is reached through the handoff."""

    def __init__(self, host: Host, events: Outbox) -> None:
        # A reader is told of lost logs by the gap in their numbers, and the program need not be.
        self.outbox = Outbox(lambda: None, _KEPT_BYTES)
        self._host = host
        self._events = events
        self._latest: PostedLog | None = None
        self._repeats = 0
        self._timer: Timer | None = None

    def add(self, log: PostedLog) -> None:
        log.after, latest = self._events.posted, self._latest
        if latest and log.ts - latest.ts < _REPEAT_SECONDS * 1000 and log == replace(latest, ts=log.ts):
            self._repeats += 1
        else:
            self.release()
            self.outbox.add(msgspec.json.encode(log))
        self._latest = log

    def add_lost(self, count: int, explanation: PostedLog) -> None:
        """Numbers logs that never arrived. The daemon sees a gap only once an entry follows it."""
        self.release()
        self._latest = None
        for _ in range(count):
            self.outbox.add(LOST)
        self.add(explanation)

    def release(self) -> None:
        """Numbers the repeats that have been counted."""
        if self._repeats and self._latest:
            count, self._repeats = self._repeats, 0
            self.outbox.add(msgspec.json.encode(replace(self._latest, count=count if count > 1 else UNSET)))
            if self._timer:
                self._timer.cancel()
                self._timer = None

    def release_soon(self, then: Callable[[], None]) -> None:
        """Only on the host's thread."""

        def release() -> None:
            self.release()
            then()

        if self._latest and self._latest.after != self._events.posted:
            self.release()  # An event has ended the series.
        elif self._repeats and not self._timer:
            self._timer = self._host.call_later(_REPEAT_SECONDS, release)

    def next_after(self) -> int:
        """The number of the last event that may be written before the next log."""
        entry = self.outbox.peek()
        return int(msgspec.json.decode(entry)["after"]) if entry else self._events.posted

    def follow_renumbering(self, shift: int) -> None:
        """Each event's number has gone down by `shift`."""

        def lowered(entry: bytes) -> bytes:
            if entry is LOST:
                return entry
            fields = msgspec.json.decode(entry)
            return msgspec.json.encode(fields | {"after": max(fields["after"] - shift, 0)})

        if shift:
            self.release()
            self._latest = None
            self.outbox.rewrite_unsent(lowered)
