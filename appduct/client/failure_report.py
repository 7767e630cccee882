"""One test's client, and the account of its events that a failed test's report gets."""

import json
from collections.abc import Callable
from contextlib import closing

from appduct.client import replies
from appduct.client.async_client import AsyncClient
from appduct.client.blocking_client import Client, finish
from appduct.client.connecting import find_session
from appduct.client.results import Event, EventPage, Session, TruncatedEvent
from appduct.control.channel import BlockingChannel
from appduct.control.locator import Locator
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable

_SHOWN_EVENTS = 50
_SHOWN_PAYLOAD_BYTES = 500

__tracebackhide__ = True


def watch_events(selector: str | None) -> tuple[Client, Callable[[], str]]:
    """A client that sees only the events from now on, and a function that describes them."""
    channel = BlockingChannel(Locator())
    session = finish(find_session(channel, selector))
    client = Client(AsyncClient(channel, session, only_new_events=True))
    return client, lambda: _describe(channel.locator, session)


def _describe(locator: Locator, start: Session) -> str:
    selecting: dict[str, object] = {"selector": start.session_id}
    try:
        # On its own connection, since the test may have closed its client.
        with closing(locator.connect(start=False)) as connection:
            now = replies.session(connection.request("sessions.describe", selecting))
            since = max(start.latest_seq, now.latest_seq - _SHOWN_EVENTS)
            query = {"since": since, "limit": _SHOWN_EVENTS, "payloadMaxBytes": _SHOWN_PAYLOAD_BYTES}
            page = replies.page(connection.request("events.since", selecting | query))
    except AppductError as error:
        return printable(f"The events of {start.alias} cannot be read. {error}")
    lines = [f"{now.alias} is {now.state}."]
    lines += _gaps(page, since - start.latest_seq)
    lines += [_line(event) for event in page.events] or ["No event of this test is retained."]
    return "\n".join(map(printable, lines))


def _gaps(page: EventPage[object], skipped: int) -> list[str]:
    gaps = [f"Up to {skipped + page.dropped} earlier events are not shown."] * bool(skipped or page.dropped)
    if page.interrupted_after is not None:
        gaps.append(f"The app's socket was lost after #{page.interrupted_after}, perhaps with events in it.")
    return gaps


def _line(event: Event | TruncatedEvent) -> str:
    if event.truncated:
        return f"#{event.seq} {event.name} {event.payload_preview}… ({event.payload_bytes} bytes)"
    return f"#{event.seq} {event.name} {json.dumps(event.payload, ensure_ascii=False, default=str)}"
