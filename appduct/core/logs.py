"""A session's logs as a reader is given them: in pages."""

from collections import Counter
from collections.abc import Sequence

from msgspec import UNSET
from msgspec.structs import replace

from appduct.core.held_reads import HeldRead
from appduct.core.interfaces import Pending, Reply
from appduct.core.pages import select
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.core.stream import Mark, Stream
from appduct.protocol.contract import LogEntry, LoggedRequest, LogPage, LogsSince
from appduct.protocol.frames import PostedLog
from appduct.protocol.limits import MAX_PAGE_BYTES
from appduct.protocol.text import quoted

# The name of a server's entry for a request that it has served.
SERVED = "request.served"
_MOST_NAMED = 10


def read_logs(session: Session, query: LogsSince) -> LogPage:
    logs = session.logs
    session.check_cursor(logs, query.since)
    matches = log_matches(logs, query.name, query.since, query.problems)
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


def log_matches(logs: Stream[PostedLog], pattern: str, since: int, only_problems: bool) -> Sequence[int]:
    slots, entries = logs.buffer.matches(pattern, since), logs.buffer.entries
    return [slot for slot in slots if is_problem(entries[slot])] if only_problems else slots


def _served(logs: Stream[PostedLog], slot: int) -> LogEntry:
    seq, _, log = logs.buffer.at(slot)
    entry = LogEntry(seq, logs.run_at(seq), log.ts, log.name, log.level, log.message, log.stack or None)
    entry.count, entry.request = int(log.count) if log.count else None, logged_request(log)
    entry.serving = log.serving or None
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
