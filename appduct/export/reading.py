"""A whole range of the timeline, fit to be passed on."""

import math
from contextlib import suppress

from msgspec import UNSET, Raw
from msgspec.structs import replace

from appduct.control.channel import Channel
from appduct.control.messages import RemoteError
from appduct.control.retrying import read
from appduct.export.script import App, address_in
from appduct.protocol import contract
from appduct.protocol.contract import TIMELINE_READ, CallEntry, EventEntry, ReadTimeline, TimelineEntry
from appduct.protocol.errors import AppductError
from appduct.protocol.images import without_images


async def read_range(channel: Channel, query: ReadTimeline, *, images: bool) -> list[TimelineEntry]:
    """Redacted, and with each call once. It ends with about what there was when it began."""
    query = replace(query, redact_events=True, follow=False, wait_ms=UNSET, max_bytes=UNSET)
    entries: list[TimelineEntry] = []
    places_of_calls: dict[tuple[str, str], int] = {}
    count, wanted = 0, math.inf
    while True:
        page = await read(channel, TIMELINE_READ, query)
        for entry in page.entries:
            if not images:
                _drop_images(entry)
            if isinstance(entry, CallEntry):
                # A call that was running when it was read comes again once it has ended.
                place = places_of_calls.setdefault((entry.session_id, entry.call_id), len(entries))
                if place < len(entries):
                    entries[place] = entry
                    continue
            entries.append(entry)
            count += hasattr(entry, "seq")
        if wanted == math.inf:
            # An app may post as fast as we read.
            wanted = query.limit or query.last or count + page.remaining
        if not page.remaining or count >= wanted:
            return entries
        limit = int(wanted - count) if query.limit else UNSET
        query = replace(query, cursor=page.cursor, selector=UNSET, since=UNSET, last=UNSET, limit=limit)


async def read_app(channel: Channel, entries: list[TimelineEntry]) -> tuple[App, list[TimelineEntry]]:
    """The one app that was called in these entries, and those of them that are its own."""
    called = {entry.alias: entry.session_id for entry in entries if isinstance(entry, CallEntry)}
    if not called:
        raise AppductError("invalid_request", "This range has no call, so there is no test to write.")
    if len(called) > 1:
        message = f"A test is of one app, and this range has calls to {', '.join(called)}."
        raise AppductError("ambiguous_session", message)
    ((alias, session_id),) = called.items()
    entries = [entry for entry in entries if entry.alias in (alias, "")]
    moves = ReadTimeline(selector=session_id, kinds=frozenset(["log"]), name="navigation")
    addresses = [(log.ts, address_in(log)) for log in await read_range(channel, moves, images=False)]
    before = [address for time, address in addresses if address and time <= entries[0].ts]
    app = App(alias, any(address for _, address in addresses), before[-1] if before else "/")
    # A session that has expired has only its history left.
    with suppress(RemoteError):
        session = await read(channel, contract.SESSIONS_DESCRIBE, contract.Selecting(selector=session_id))
        app.is_page |= session.device.get("os", "").startswith("Mozilla/")
        listed = await read(channel, contract.TOOLS_LIST, contract.ListTools(selector=session_id))
        app.is_read_only = {
            tool.name: bool(tool.annotations and tool.annotations.read_only_hint) for tool in listed.tools
        }
    return app, entries


def _drop_images(entry: TimelineEntry) -> None:
    if isinstance(entry, EventEntry):
        entry.payload = _text_of(entry.payload)
    elif isinstance(entry, CallEntry):
        entry.args, entry.result = _text_of(entry.args), _text_of(entry.result)
        if entry.error:
            entry.error.details = _text_of(entry.error.details)


def _text_of(value: Raw) -> Raw:
    return without_images(value) if value else value
