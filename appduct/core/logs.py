"""A session's logs as a reader is given them: in pages, and as a digest of the problems."""

from collections import Counter
from collections.abc import Sequence

from msgspec import UNSET
from msgspec.json import encode
from msgspec.structs import replace

from appduct.core.held_reads import HeldRead
from appduct.core.interfaces import Pending, Reply
from appduct.core.pages import select
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.core.stream import Mark, Stream
from appduct.protocol.contract import Digest, LogEntry, LoggedRequest, LogPage, LogsSince
from appduct.protocol.frames import PostedLog
from appduct.protocol.limits import MAX_PAGE_BYTES
from appduct.protocol.text import is_library_frame, printable, quoted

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
    query = replace(query, max_bytes=min(query.max_bytes or MAX_PAGE_BYTES, MAX_PAGE_BYTES))
    slots, read = select(logs, matches, query, lambda slot: _served(logs, slot))
    page = LogPage(
        [_served(logs, slot) for slot in slots],
        session.identity.id,
        session.identity.alias,
        logs.run_at(read.cursor) if read.remaining else session.run.number,
        *read,
        hint=_hint(session, query, bool(slots)) if query.hints else None,
    )
    page.interrupted_after = session.interruption_after(logs, Mark(query.since, query.run))
    if (earliest := read.relaunched_after) is not None:
        crossed = {mark.seq for mark in logs.relaunches if mark.seq >= earliest and mark.run < page.run}
        page.relaunches = sorted(crossed) if len(crossed) > 1 else None
    return page


def read_or_await_logs(sessions: Sessions, query: LogsSince, reply: Reply) -> LogPage | Pending:
    session = sessions.select(query.selector)

    def attempt() -> tuple[LogPage, bool]:
        if session.has_ended:
            raise session.ended_error()
        page = read_logs(session, query)
        # Once a log has been passed over, its eviction is no gap.
        query.since, query.run = page.cursor, page.run
        return page, bool(page.logs or page.dropped) or page.relaunched_after is not None

    page, has_news = attempt()
    if has_news or not query.wait_ms:
        return page
    return HeldRead(sessions.held_reads, session, query.wait_ms, attempt, reply)


def is_problem(log: PostedLog) -> bool:
    return log.level in ("warn", "error")


def logged_request(log: PostedLog) -> LoggedRequest | None:
    if not (request := log.request):
        return None
    status, size = (None if each is UNSET else int(each) for each in (request.status, request.bytes))
    return LoggedRequest(request.method, request.url, request.ms, status, size, request.body or None)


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
    return [slot for slot in slots if is_problem(entries[slot])] if only_problems else slots


def _served(logs: Stream[PostedLog], slot: int) -> LogEntry:
    seq, _, log = logs.buffer.at(slot)
    entry = LogEntry(seq, logs.run_at(seq), log.ts, log.name, log.level, log.message, log.stack or None)
    entry.count, entry.request = int(log.count) if log.count else None, logged_request(log)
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
