"""Events as agents and scripts are given them: one level of fields, around the payload's own bytes."""

from appduct.control.rawjson import members

# The daemon writes an event's members in a fixed order, with the payload last. A quote inside a
# string is escaped, so no marker can occur too early, and the payload is never scanned.
_SESSION, _TS, _SEQ = b',"sessionId":', b',"ts":', b',"seq":'
_DATA, _PAYLOAD = b',"data":{', b',"payload":'
_GAPS = "dropped", "interruptedAfter"


def split_event(event: bytes) -> tuple[bytes, bytes | None]:
    """An `app_event` without its payload, which makes it quick to decode, and the payload if it has one."""
    head, found, rest = event.partition(_PAYLOAD)
    return (head + b"}}", rest[:-2]) if found else (event, None)


def flat_event(event: bytes) -> bytes:
    """`{name, payload?, ts, seq, sessionId, alias}`, where `ts` is the app's.

    A capped event has `payloadPreview`, `truncated` and `payloadBytes` in place of `payload`.
    """
    envelope, _, data = event.partition(_DATA)
    name, _, rest = data.partition(_TS)
    ts, comma, content = rest[:-2].partition(b",")
    session = envelope[envelope.index(_SESSION) : envelope.index(_TS)]
    return b"".join((b"{", name, comma, content, _TS, ts, envelope[envelope.index(_SEQ) :], session, b"}"))


def flat_wait(result: bytes) -> bytes:
    """The flat event with `dropped` and any `interruptedAfter`, from a wait or a call with `waitFor`."""
    outcome = members(result)
    gaps = [b',"%b":%b' % (key.encode(), outcome[key]) for key in _GAPS if key in outcome]
    return b"".join((flat_event(outcome["event"])[:-1], *gaps, b"}"))
