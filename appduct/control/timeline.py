"""Reading and following the timeline across lost connections. The cursor makes both exact."""

import time
from collections.abc import Callable
from typing import get_args

from msgspec import UNSET
from msgspec.structs import replace

from appduct.control.channel import Channel
from appduct.control.messages import ConnectionLost, NoDaemon, RemoteError
from appduct.control.retrying import RECONNECT_SECONDS, read
from appduct.protocol.contract import (
    TIMELINE_READ,
    EventEntry,
    GapEntry,
    Notice,
    ReadTimeline,
    StreamName,
    TimelinePage,
)
from appduct.protocol.errors import DaemonConnectionError
from appduct.protocol.limits import MAX_WAIT_TIMEOUT_MS, wait_timeout_ms

_PLACE_LOST = "The daemon came back without its saved sessions, so whatever was unread is gone."


async def read_timeline(channel: Channel, query: ReadTimeline) -> TimelinePage:
    """One page. A wait for it outlasts a restart of the daemon."""
    began = time.monotonic()
    # Only a cursor can say, after a restart, where the wait began. So the first read does not wait.
    # A `wait_ms` that is no duration is left in it, for the daemon to refuse.
    waits = type(query.wait_ms) is int and query.wait_ms > 0
    page = await read(channel, TIMELINE_READ, replace(query, wait_ms=UNSET) if waits else query)
    if page.entries or page.ended or not query.wait_ms:
        return page
    deadline = began + wait_timeout_ms(query.wait_ms) / 1000
    while True:
        left_ms = max(1, round((deadline - time.monotonic()) * 1000))
        try:
            return await channel.request(
                TIMELINE_READ, replace(_after(page, query), wait_ms=left_ms), start=False
            )
        except (ConnectionLost, NoDaemon):
            if time.monotonic() >= deadline:
                message = "The daemon went away, and was not back before the wait ran out."
                raise DaemonConnectionError("connection_error", message) from None
            await channel.sleep(RECONNECT_SECONDS)


async def follow_timeline(
    channel: Channel,
    query: ReadTimeline,
    page: TimelinePage,
    on_page: Callable[[TimelinePage], None],
    on_connection: Callable[[bool], None],
) -> None:
    """Gives every page after `page`, which `query` gave, and returns when its one session has ended.

    It starts no daemon. `on_connection` hears when the daemon is lost, and when it is back. If the
    daemon no longer knows the cursor, that is a gap, and it goes on with what the daemon has.
    """
    is_connected, is_starting_over = True, False
    # In the daemon's Unix ms: when the newest event given came, and up to when events are not given again.
    newest, given_until = _newest_event(page, time.time() * 1000), 0.0

    def take(next_page: TimelinePage) -> None:
        nonlocal page, is_connected, is_starting_over, newest
        if not is_connected:
            on_connection(is_connected := True)
        page, is_starting_over = next_page, False
        if given_until:
            page.entries = [
                each
                for each in page.entries
                if not isinstance(each, EventEntry) or each.received_at > given_until
            ]
        newest = _newest_event(page, newest)
        on_page(page)

    def take_notice(notice: Notice) -> None:
        if notice.page:
            take(notice.page)

    query = replace(query, follow=True, wait_ms=MAX_WAIT_TIMEOUT_MS, max_bytes=UNSET, hints=False)
    while not page.ended:
        wanted = _after(page, query)
        if is_starting_over:
            wanted = replace(wanted, cursor=UNSET, selector=page.session_id or UNSET)
        try:
            take(await channel.request(TIMELINE_READ, wanted, take_notice, start=False))
        except (ConnectionLost, NoDaemon):
            if is_connected:
                on_connection(is_connected := False)
            await channel.sleep(RECONNECT_SECONDS)
        except RemoteError as error:
            # The same query has been answered before, so only its cursor can be at fault.
            if error.type != "invalid_request" or is_starting_over:
                raise
            take(replace(page, entries=[_place_lost()], dropped=0, remaining=0))
            # A store that was restored from a backup holds events that have been given.
            is_starting_over, given_until = True, newest


def _newest_event(page: TimelinePage, otherwise: float) -> float:
    return next(
        (each.received_at for each in reversed(page.entries) if isinstance(each, EventEntry)), otherwise
    )


def _place_lost() -> GapEntry:
    return GapEntry(
        alias="",
        session_id="",
        run=0,
        ts=int(time.time() * 1000),
        reason="session_gone",
        of=list(get_args(StreamName)),
        message=_PLACE_LOST,
    )


def _after(page: TimelinePage, query: ReadTimeline) -> ReadTimeline:
    """The cursor keeps to its session, though the alias may pass to another."""
    return replace(query, cursor=page.cursor, selector=UNSET, since=UNSET, last=UNSET)
