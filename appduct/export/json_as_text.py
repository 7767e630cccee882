"""The timeline's entries, as the inspector's modules get them, live or in a report."""

from msgspec import Raw
from msgspec.json import encode
from msgspec.structs import replace

from appduct.protocol.contract import CallEntry, EventEntry, TimelineEntry


def with_json_as_text(entry: TimelineEntry) -> TimelineEntry:
    """Puts users' JSON in strings, since a browser's own parser would round its numbers."""
    if isinstance(entry, EventEntry):
        return replace(entry, payload=_as_text(entry.payload))
    if isinstance(entry, CallEntry):
        error = entry.error and replace(entry.error, details=_as_text(entry.error.details))
        return replace(entry, args=_as_text(entry.args), result=_as_text(entry.result), error=error)
    return entry


def _as_text(value: Raw) -> Raw:
    return Raw(encode(bytes(value).decode())) if value else value
