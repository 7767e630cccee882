"""Events as agents and scripts are given them, and events and their gaps in words."""

from msgspec import Raw

from appduct.protocol.contract import (
    AppEvent,
    Body,
    Called,
    EventData,
    EventEntry,
    EventPage,
    LogPage,
    TimelinePage,
    Waited,
)
from appduct.protocol.jsontext import ABSENT
from appduct.protocol.text import printable, printable_json


class FlatEvent(Body, kw_only=True):
    """One level of fields around the payload. `ts` is the app's. Only a wait's event has its gaps."""

    name: str
    payload: Raw = ABSENT
    truncated: bool = False
    payload_bytes: int | None = None
    payload_preview: str | None = None
    payload_error: str | None = None
    ts: int | float
    seq: int
    session_id: str
    alias: str
    dropped: int | None = None
    interrupted_after: int | None = None
    relaunched_after: int | None = None


def flatten(event: AppEvent) -> FlatEvent:
    data = event.data
    return FlatEvent(
        name=data.name,
        payload=data.payload,
        truncated=data.truncated,
        payload_bytes=data.payload_bytes,
        payload_preview=data.payload_preview,
        payload_error=data.payload_error,
        ts=data.ts,
        seq=event.seq,
        session_id=event.session_id,
        alias=event.alias,
    )


def as_app_event(entry: EventEntry) -> AppEvent:
    data = EventData(
        name=entry.name,
        ts=entry.ts,
        truncated=entry.truncated,
        payload_bytes=entry.payload_bytes,
        payload_preview=entry.payload_preview,
        payload_error=entry.payload_error,
        payload=entry.payload,
    )
    return AppEvent(
        session_id=entry.session_id, alias=entry.alias, ts=entry.received_at, seq=entry.seq, data=data
    )


def flatten_wait(reply: Waited | Called) -> FlatEvent:
    """The event that ended a wait, or the wait of a call."""
    assert reply.event
    flat = flatten(reply.event)
    flat.dropped, flat.interrupted_after = reply.dropped, reply.interrupted_after
    flat.relaunched_after = reply.relaunched_after
    return flat


def counters(page: EventPage | LogPage | TimelinePage) -> dict[str, object]:
    """A page's cursor and counts, by their names in JSON."""
    if isinstance(page, TimelinePage):
        rare = {name: value for name, value in [("omitted", page.omitted), ("ended", page.ended)] if value}
        return {"cursor": page.cursor, "dropped": page.dropped, "remaining": page.remaining, **rare}
    names = zip(EventPage.__struct_fields__, EventPage.__struct_encode_fields__, strict=True)
    return {key: value for name, key in names if isinstance(value := getattr(page, name, None), int)}


def data_in_words(data: EventData) -> str:
    """An event's name and payload, on one line that is safe for a terminal."""
    return "  ".join(filter(None, [printable(data.name), payload_in_words(data)]))


def payload_in_words(data: EventData) -> str:
    if data.payload_error:
        return f"payloadError: {printable(data.payload_error)}"
    return value_in_words(data.payload, data.payload_preview, data.payload_bytes)


def value_in_words(value: Raw, preview: str | None, size: int | None) -> str:
    if preview is not None:
        return f"{printable(preview)}… ({size} bytes in all)"
    return printable_json(bytes(value)).decode()


def gap_notes(reply: EventPage | LogPage | Waited | Called) -> list[str]:
    """What a reader did not get, and any relaunch that it has crossed."""
    kind = "logs" if isinstance(reply, LogPage) else "events"
    notes = [dropped_note(reply.dropped, kind)] if reply.dropped else []
    if reply.interrupted_after is not None:
        notes.append(interruption_note(reply.interrupted_after, kind))
    if reply.relaunched_after is not None:
        notes.append(relaunch_note(reply.relaunched_after))
    if isinstance(reply, EventPage | LogPage) and reply.omitted:
        notes.append(omitted_note(reply.omitted))
    return notes


def dropped_note(count: int, kind: str = "events") -> str:
    return f"dropped: {count}. Up to that many {kind}, of any name, are gone unread."


def interruption_note(after: int, kind: str = "events") -> str:
    return f"interruptedAfter: {after}. The app's connection broke there, and {kind} in transit may be lost."


def relaunch_note(after: int) -> str:
    return f"relaunchedAfter: {after}. The app was launched again there, and its state may have been reset."


def omitted_note(count: int) -> str:
    return f"omitted: {count}. That many, the oldest of those asked for, did not fit."
