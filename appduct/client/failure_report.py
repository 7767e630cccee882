"""One test's client, and the account of its events and logs that a failed test's report gets."""

from collections.abc import Callable
from contextlib import closing
from functools import partial

from appduct.client.async_client import AsyncClient
from appduct.client.blocking_client import Client, finish
from appduct.client.connecting import find_session
from appduct.client.results import Session, plain_errors
from appduct.control import retrying
from appduct.control.channel import BlockingChannel
from appduct.control.connection import Connection, Meanwhile
from appduct.control.events import data_in_words, gap_notes
from appduct.control.locator import Locator
from appduct.control.logs import entry_lines
from appduct.protocol import contract
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable

# A report's texts, by their headings.
Sections = dict[str, str]

_SHOWN = 50
_SHOWN_PAYLOAD_BYTES = 500

__tracebackhide__ = True


def watch_session(
    selector: str | None, meanwhile: Meanwhile | None = None
) -> tuple[Client, Callable[[], Sections]]:
    """A client that sees only what happens from now on, and a function that describes that."""
    channel = BlockingChannel(Locator(), meanwhile)
    session = finish(find_session(channel, selector))
    latest_log = contract.LogsSince(selector=session.session_id, last=1)
    now = contract.ReadTimeline(selector=session.session_id, last=0)
    with plain_errors():
        timeline_start = finish(retrying.read(channel, contract.TIMELINE_READ, now)).cursor
        logs_before = finish(retrying.read(channel, contract.LOGS_SINCE, latest_log)).cursor
    client = Client(
        AsyncClient(channel, session, for_a_test=True, logs_before=logs_before, timeline_start=timeline_start)
    )
    return client, partial(describe_session, channel.locator, session, logs_before)


def describe_session(locator: Locator, start: Session, logs_before: int) -> Sections:
    try:
        # On its own connection, since the test may have closed its client.
        with closing(locator.connect(start=False)) as connection:
            events, logs = _event_lines(connection, start), _log_lines(connection, start, logs_before)
    except AppductError as error:
        events, logs = [f"The events of {start.alias} cannot be read. {error}"], []
    sections = {"appduct events": events, "appduct logs": logs}
    return {heading: "\n".join(map(printable, lines)) for heading, lines in sections.items() if lines}


def _event_lines(connection: Connection, start: Session) -> list[str]:
    now = connection.request(contract.SESSIONS_DESCRIBE, contract.Selecting(selector=start.session_id))
    since = max(start.latest_seq, now.latest_seq - _SHOWN)
    query = contract.EventsSince(
        selector=start.session_id,
        since=since,
        run=start.run,
        limit=_SHOWN,
        payload_max_bytes=_SHOWN_PAYLOAD_BYTES,
    )
    page = connection.request(contract.EVENTS_SINCE, query)
    lines = [f"{now.alias} is {now.state}.", *gap_notes(page)]
    if since > start.latest_seq:
        lines.append(f"Up to {since - start.latest_seq} earlier events are not shown.")
    events = [f"#{event.seq} {data_in_words(event.data)}" for event in page.events]
    return lines + (events or ["No event of this test is retained."])


def _log_lines(connection: Connection, start: Session, since: int) -> list[str]:
    query = contract.LogsSince(selector=start.session_id, since=since, run=start.run, last=_SHOWN)
    page = connection.request(contract.LOGS_SINCE, query)
    unshown = page.cursor - since - len(page.logs)
    lines = [f"{unshown} other logs are not shown."] if unshown else []
    return lines + [line for entry in page.logs for line in entry_lines(entry)]
