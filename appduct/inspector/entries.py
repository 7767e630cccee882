"""The timeline's entries, as the page gets them."""

from msgspec import Raw
from msgspec.json import encode

from appduct.protocol.contract import CallEntry, EventEntry, TimelinePage


def with_json_as_text(page: TimelinePage) -> TimelinePage:
    """Puts users' JSON in strings, since a browser's own parser would round its numbers."""
    for entry in page.entries:
        if isinstance(entry, EventEntry):
            entry.payload = _as_text(entry.payload)
        elif isinstance(entry, CallEntry):
            entry.args, entry.result = _as_text(entry.args), _as_text(entry.result)
            if entry.error:
                entry.error.details = _as_text(entry.error.details)
    return page


def _as_text(value: Raw) -> Raw:
    return Raw(encode(bytes(value).decode())) if value else value
