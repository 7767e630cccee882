"""An app's event in the one form in which it is retained and served: encoded, with its payload last."""

from msgspec import Raw, Struct
from msgspec.json import Encoder, encode

from appduct.protocol.frames import Event
from appduct.protocol.jsontext import compact, one_line

# A quote inside a string is escaped, so this cannot occur before the payload itself.
_PAYLOAD = b',"payload":'


class _Data(Struct, omit_defaults=True, gc=False):
    name: str
    ts: float
    payload: Raw | None = None


class _AppEvent(Struct, tag_field="kind", tag="app_event", rename="camel", gc=False):
    session_id: str
    alias: str
    ts: int
    seq: int
    data: _Data


# `encode` would leave up to half as much again allocated behind each retained event. A copy is exact.
_scratch = bytearray()
_encode_into = Encoder().encode_into


def encode_event(frame: Event, alias: str, now: float, seq: int) -> bytes:
    data = _Data(frame.name, frame.ts, frame.payload or None)
    _encode_into(_AppEvent(frame.session_id, alias, int(now * 1000), seq, data), _scratch)
    return one_line(bytes(_scratch))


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
