"""An app's event in the one form in which it is retained and served: encoded, with its payload last."""

from msgspec.json import encode

from appduct.protocol.frames import Event
from appduct.protocol.jsontext import compact, one_line

# A quote inside a string is escaped, so this cannot occur before the payload itself.
_PAYLOAD = b',"payload":'
_SESSION_PART = b'{"kind":"app_event","sessionId":"%b","alias":"%b",'
_EVENT_PART = b'"ts":%d,"seq":%d,"data":{"name":%b,"ts":%b'


def event_template(session_id: str, alias: str) -> bytes:
    """Ids and aliases hold nothing that JSON, or `%`, would treat specially."""
    return _SESSION_PART % (session_id.encode(), alias.encode()) + _EVENT_PART


def encode_event(template: bytes, frame: Event, now: float, seq: int) -> bytes:
    head = template % (now * 1000, seq, encode(frame.name), encode(frame.ts))
    # `join` allocates the exact size. msgspec and `%` would leave slack behind each retained event.
    return one_line(b"".join((head, _PAYLOAD if frame.payload else b"", frame.payload, b"}}")))


def cap_payload(event: bytes, max_bytes: int) -> bytes:
    """The event with a preview in place of a payload whose compact JSON is over `max_bytes`."""
    at = event.find(_PAYLOAD)
    start = at + len(_PAYLOAD)
    if at < 0 or len(event) - start - 2 <= max_bytes:
        return event
    payload = compact(event[start:-2])
    if len(payload) <= max_bytes:
        return b"%b%b}}" % (event[:start], payload)
    # The only bytes that can be invalid are those of a code point cut at the end.
    preview = encode(payload[:max_bytes].decode(errors="ignore"))
    return b'%b,"truncated":true,"payloadBytes":%d,"payloadPreview":%b}}' % (
        event[:at],
        len(payload),
        preview,
    )
