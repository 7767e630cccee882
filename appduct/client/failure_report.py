"""What happened during one test, in its app and in the servers behind it."""

from collections import Counter, deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, Protocol

from appduct.client.async_client import AsyncClient
from appduct.client.blocking_client import Client, finish
from appduct.client.connecting import closed_on_failure, find_session
from appduct.client.html_report import save_report
from appduct.client.processes import Processes, is_a_worker
from appduct.control import retrying
from appduct.control.channel import BlockingChannel, Channel
from appduct.control.connection import Connection
from appduct.control.events import as_app_event, data_in_words, value_in_words
from appduct.control.locator import Locator
from appduct.control.logs import as_log, entry_lines
from appduct.protocol import contract
from appduct.protocol.contract import CallEntry, EventEntry, GapEntry, LoggedEntry, TimelineEntry
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable

# The newest of each group are shown, so that a flood in one hides nothing of another.
_SHOWN = {"app": 50, "servers": 20, "problems": 20}
_SHOWN_UNCAUGHT = 5
_SHOWN_PAYLOAD_BYTES = 500
_SHOWN_LINE_LENGTH = 1000
# A flood that goes on would otherwise be read for ever.
_MOST_PAGES = 50

__tracebackhide__ = True


class Describe(Protocol):
    def __call__(self, *, only_uncaught: bool = False, page_at: Path | None = None) -> str:
        """The test's timeline or else its uncaught errors, which is empty if there were none."""


def watch_session(selector: str | None, channel: Channel | None = None) -> tuple[Client, Describe]:
    """A client that sees only what happens from now on, and a function that describes that."""
    channel = channel or BlockingChannel(Locator())
    session = finish(find_session(channel, selector))
    latest_log = contract.LogsSince(selector=session.session_id, last=1)
    now = contract.ReadTimeline(selector=session.session_id, last=0)
    with closed_on_failure(channel):
        timeline_start = finish(retrying.read(channel, contract.TIMELINE_READ, now)).cursor
        logs_before = finish(retrying.read(channel, contract.LOGS_SINCE, latest_log)).cursor
        watch = Watch(channel.locator, session.session_id)
    operations = AsyncClient(
        channel, session, for_a_test=True, logs_before=logs_before, timeline_start=timeline_start
    )
    return Client(operations), watch.describe


class Watch:
    """It reads on connections of its own, since the test may have closed its client."""

    def __init__(self, locator: Locator, selector: str) -> None:
        """Starts now. The session need not exist yet."""
        self._locator, self._selector = locator, selector
        with self._connect() as connection:
            self._start = connection.request(contract.TIMELINE_READ, contract.ReadTimeline(last=0)).cursor

    def describe(self, *, only_uncaught: bool = False, page_at: Path | None = None) -> str:
        if only_uncaught:
            return self._uncaught_errors()
        try:
            with self._connect() as connection:
                lines = self._report_lines(connection)
            if page_at:
                lines += save_report(self._locator, self._selector, self._start, page_at)
        except AppductError as error:
            lines = [f"The timeline cannot be read. {error}"]
        return _text(lines)

    def _uncaught_errors(self) -> str:
        with self._connect() as connection:
            sessions = connection.request(contract.SESSIONS_LIST)
            # A server that workers share may have failed in another worker's test.
            ids = self._ids(sessions, only_our_servers=is_a_worker())
            query = {"kinds": frozenset(["log"]), "name": "error.*", "problems": True}
            errors = [each for each in self._entries(connection, ids, **query) if _is_error(each)]
        if not errors:
            return ""
        lines = [line for each in errors[:_SHOWN_UNCAUGHT] for line in _lines(each)]
        return _text([f"Uncaught errors during the test: {len(errors)}.", *lines])

    def _connect(self) -> closing[Connection]:
        return closing(self._locator.connect(start=False))

    def _report_lines(self, connection: Connection) -> list[str]:
        app = connection.request(contract.SESSIONS_DESCRIBE, contract.Selecting(selector=self._selector))
        ids = self._ids(connection.request(contract.SESSIONS_LIST))
        kept: dict[str, deque[tuple[int, TimelineEntry]]] = {
            group: deque(maxlen=most) for group, most in _SHOWN.items()
        }
        counts: Counter[str] = Counter()
        for place, entry in enumerate(self._entries(connection, ids)):
            group = "app" if entry.session_id == app.session_id else "servers"
            kept["problems" if _is_error(entry) or isinstance(entry, GapEntry) else group].append(
                (place, entry)
            )
            counts[entry.alias] += 1
        shown = [entry for _, entry in sorted(each for group in kept.values() for each in group)]
        counts -= Counter(entry.alias for entry in shown)
        return [
            f"{app.alias} is {app.state}.",
            *(f"{count} earlier entries of {alias} are not shown." for alias, count in counts.items()),
            *([line for entry in shown for line in _lines(entry)] or ["Nothing happened during this test."]),
        ]

    def _ids(self, sessions: list[contract.SessionEntry], only_our_servers: bool = False) -> set[str]:
        servers = [each for each in sessions if each.serves]
        if servers and is_a_worker():
            processes = Processes()
            ours = [each for each in servers if processes.is_ours(each.pid)]
            servers = ours if ours or only_our_servers else servers
        app = [each for each in sessions if self._selector in (each.session_id, each.alias)]
        return {each.session_id for each in app + servers}

    def _entries(self, connection: Connection, ids: set[str], **filters: Any) -> Iterator[TimelineEntry]:
        query = contract.ReadTimeline(cursor=self._start, payload_max_bytes=_SHOWN_PAYLOAD_BYTES, **filters)
        for _ in range(_MOST_PAGES):
            page = connection.request(contract.TIMELINE_READ, query)
            yield from (entry for entry in page.entries if entry.session_id in ids)
            if not page.remaining:
                return
            query.cursor = page.cursor


def _is_error(entry: TimelineEntry) -> bool:
    return isinstance(entry, LoggedEntry) and entry.level == "error"


def _lines(entry: TimelineEntry) -> list[str]:
    if isinstance(entry, CallEntry):
        args = value_in_words(entry.args, entry.args_preview, entry.args_bytes)
        result = value_in_words(entry.result, entry.result_preview, entry.result_bytes)
        answer = f"{entry.error.type}: {entry.error.message}" if entry.error else result
        lines = [f"call  {entry.name}  {args}  {entry.outcome or 'running'}  {answer}".rstrip()]
    elif isinstance(entry, EventEntry):
        lines = [f"event  #{entry.seq} {data_in_words(as_app_event(entry).data)}"]
    elif isinstance(entry, LoggedEntry):
        first, *rest = entry_lines(as_log(entry))
        lines = [f"log  {first}", *rest]
    elif isinstance(entry, GapEntry):
        lines = [f"gap  {entry.message}"]
    else:
        lines = [f"relaunch  Run {entry.run} began."]
    return [f"{entry.alias}  {lines[0]}", *lines[1:]]


def _text(lines: list[str]) -> str:
    cut = (line if len(line) <= _SHOWN_LINE_LENGTH else f"{line[:_SHOWN_LINE_LENGTH]}…" for line in lines)
    return "\n".join(map(printable, cut))
