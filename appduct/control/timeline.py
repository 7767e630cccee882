"""Reading and following the timeline across lost connections. The cursor makes both exact."""

import time
from collections.abc import Callable

from msgspec import UNSET
from msgspec.structs import replace

from appduct.control.channel import Channel
from appduct.control.messages import ConnectionLost, NoDaemon
from appduct.control.retrying import RECONNECT_SECONDS, read
from appduct.protocol.contract import TIMELINE_READ, Notice, ReadTimeline, TimelinePage
from appduct.protocol.errors import DaemonConnectionError
from appduct.protocol.limits import MAX_WAIT_TIMEOUT_MS, wait_timeout_ms


async def read_timeline(channel: Channel, query: ReadTimeline) -> TimelinePage:
    """One page. A wait for it outlasts a restart of the daemon."""
    deadline = time.monotonic() + wait_timeout_ms(query.wait_ms or None) / 1000
    # Only a cursor can say, after a restart, where the wait began.
    page = await read(channel, TIMELINE_READ, replace(query, wait_ms=UNSET))
    if page.entries or page.ended or not query.wait_ms:
        return page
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

    It starts no daemon. `on_connection` hears when the daemon is lost, and when it is back.
    """
    is_connected = True

    def take(next_page: TimelinePage) -> None:
        nonlocal page, is_connected
        if not is_connected:
            on_connection(is_connected := True)
        page = next_page
        on_page(page)

    def take_notice(notice: Notice) -> None:
        if notice.page:
            take(notice.page)

    query = replace(query, follow=True, wait_ms=MAX_WAIT_TIMEOUT_MS, max_bytes=UNSET, hints=False)
    while not page.ended:
        try:
            take(await channel.request(TIMELINE_READ, _after(page, query), take_notice, start=False))
        except (ConnectionLost, NoDaemon):
            if is_connected:
                on_connection(is_connected := False)
            await channel.sleep(RECONNECT_SECONDS)


def _after(page: TimelinePage, query: ReadTimeline) -> ReadTimeline:
    """The cursor keeps to its session, though the alias may pass to another."""
    return replace(query, cursor=page.cursor, selector=UNSET, since=UNSET, last=UNSET)
