"""A session's logs as a reader is given them: in pages, as they come, and as a digest of the problems."""

from collections import Counter
from collections.abc import Sequence

from msgspec import UNSET
from msgspec.json import encode
from msgspec.structs import replace

from appduct.core.buffer import Retained
from appduct.core.identity import Identity
from appduct.core.interfaces import Pending, Reply, stop
from appduct.core.pages import select
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.core.stream import Stream
from appduct.protocol.contract import Digest, LogEntry, LoggedRequest, LogPage, LogsSince
from appduct.protocol.errors import AppductError
from appduct.protocol.frames import PostedLog
from appduct.protocol.glob import Glob
from appduct.protocol.limits import MAX_LOG_PAGE_BYTES, wait_timeout_ms
from appduct.protocol.text import is_library_frame, printable, quoted

_PROBLEMS = ("warn", "error")
_DIGEST_LINES = 4
# With the counts around them, the lines stay under 1 KB.
_DIGEST_LINES_BYTES = 840
_MOST_NAMED = 10


def read_logs(session: Session, query: LogsSince) -> LogPage:
    logs = session.logs
    session.check_cursor(logs, query.since)
    matches = _matches(logs, query.name, query.since, query.problems)
    if query.last and len(matches) > query.last:
        # What was dropped before the newest few is no gap in them.
        first = logs.buffer.seqs[matches[-query.last]]
        query = replace(query, since=first - 1, run=logs.run_at(first))
    query = replace(query, max_bytes=min(query.max_bytes or MAX_LOG_PAGE_BYTES, MAX_LOG_PAGE_BYTES))
    slots, read = select(logs, matches, query, lambda slot: _served(logs, slot))
    return LogPage(
        [_served(logs, slot) for slot in slots],
        session.identity.id,
        session.identity.alias,
        logs.run_at(read.cursor) if read.remaining else session.run.number,
        *read,
        hint=_hint(session, query, bool(slots)) if query.hints else None,
    )


def has_news(page: LogPage) -> bool:
    return bool(page.logs or page.dropped) or page.relaunched_after is not None


class LogWait(Pending):
    """Holds a page that has no news until it has some, or the time is up."""

    def __init__(
        self, sessions: Sessions, session: Session, query: LogsSince, empty: LogPage, reply: Reply
    ) -> None:
        self._feed, self._session, self._reply = sessions.log_feed, session, reply
        self._query, self._glob = replace(query, since=empty.cursor, run=empty.run), Glob(query.name)
        self._timer = sessions.clock.callLater(wait_timeout_ms(query.wait_ms or None) / 1000, self._answer)
        self._feed.watch(session.identity.id, "*", self)
        session.observers[self] = None

    def take(self, identity: Identity, event: Retained[PostedLog], lines: dict[int | None, bytes]) -> None:
        query, log = self._query, event.entry
        # After a restart, the app sends again what this reader has had.
        if event.seq <= query.since:
            return
        is_wanted = self._glob.matches(log.name) and (log.level in _PROBLEMS or not query.problems)
        if is_wanted or event.seq > query.since + 1 or self._session.run.number != query.run:
            self._answer()
        else:
            # Once it has been seen here, its eviction is no gap.
            query.since = event.seq

    def session_changed(self) -> None:
        if self._session.has_ended:
            self._stop()
            self._reply.fail(self._session.ended_error())
        elif self._session.run.number != self._query.run:
            self._answer()

    def cancel(self, reason: str) -> None:
        self._stop()
        self._reply.fail(AppductError("tool_cancelled", "The wait was cancelled."))

    def _answer(self) -> None:
        self._stop()
        self._reply.succeed(read_logs(self._session, self._query))

    def _stop(self) -> None:
        stop(self._timer)
        self._feed.unwatch(self._session.identity.id, "*", self)
        del self._session.observers[self]


def digest(logs: Stream[PostedLog], since: int) -> Digest | None:
    if logs.latest <= since:
        return None
    problems = [logs.buffer.entries[slot] for slot in _matches(logs, "*", since, True)]
    dropped = logs.missing(since, logs.latest)
    if not problems and not dropped:
        return None
    levels: Counter[str] = Counter()
    # Those that say the same share a line, so that a retry loop does not crowd out the rest.
    alike: dict[object, tuple[PostedLog, int]] = {}
    for log in problems:
        count, request = int(log.count or 1), log.request
        levels[log.level] += count
        key = log.level, (request.method, request.url, request.status) if request else log.message
        first, earlier = alike.get(key, (log, 0))
        alike[key] = first, earlier + count
    shown = sorted(alike.values(), key=lambda each: each[0].level != "error")[:_DIGEST_LINES]
    lines = [_line(log, count, _DIGEST_LINES_BYTES // max(2, len(shown))) for log, count in shown]
    return Digest(levels["error"], levels["warn"], lines, since, dropped or None)


def _line(log: PostedLog, count: int, room: int) -> str:
    """The message gives way before the place that it came from does."""
    said = log.message
    if log.request and log.request.body:
        said = f"{said}: {log.request.body}"
    frame = min(log.stack or [""], key=is_library_frame)
    # A place loses its start, since it ends with the file and the line.
    place = frame and f" at {_cut(printable(frame)[::-1], room // 2)[::-1]}"
    label = _cut(f"{log.level} {log.name}", 40) + (f" ({count} times): " if count > 1 else ": ")
    return label + _cut(said, room - len(encode(label + place))) + place


def _cut(text: str, room: int) -> str:
    """One printable line, whose JSON has at most `room` bytes."""
    line = whole = printable(text[:room])
    while (excess := len(encode(line)) - room) > 0 and whole:
        # No character takes more than four bytes.
        whole = whole[: -max(1, excess // 4)]
        line = f"{whole}…"
    return line


def _matches(logs: Stream[PostedLog], pattern: str, since: int, only_problems: bool) -> Sequence[int]:
    slots, entries = logs.buffer.matches(pattern, since), logs.buffer.entries
    return [slot for slot in slots if entries[slot].level in _PROBLEMS] if only_problems else slots


def _served(logs: Stream[PostedLog], slot: int) -> LogEntry:
    seq, _, log = logs.buffer.at(slot)
    entry = LogEntry(seq, logs.run_at(seq), log.ts, log.name, log.level, log.message, log.stack or None)
    entry.count = int(log.count) if log.count else None
    if request := log.request:
        status, size = (None if each is UNSET else int(each) for each in (request.status, request.bytes))
        entry.request = LoggedRequest(
            request.method, request.url, request.ms, status, size, request.body or None
        )
    return entry


def _hint(session: Session, query: LogsSince, has_logs: bool) -> str | None:
    logs, said = session.logs, [session.absence_remark()]
    if not has_logs and logs.highest == logs.start:
        said.append("The app has sent no logs. Its SDK sends them after `observe()`, or for each `log()`.")
    elif not has_logs and query.name != "*" and not logs.buffer.matches(query.name, 0):
        names = Counter(logs.buffer.entries[slot].name for slot in logs.buffer.matches("*", 0))
        named = ", ".join(quoted(name) for name, _ in names.most_common(_MOST_NAMED))
        said.append(f"No log's name matches {quoted(query.name)}. There are: {named or 'none'}.")
    return " ".join(filter(None, said)) or None
