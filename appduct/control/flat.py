"""Events as agents and scripts are given them: one level of fields, around the payload's own bytes."""

from appduct.control.rawjson import encode_object, members

# The daemon writes `data` last, and the payload last in that. A quote inside a string is escaped,
# so neither marker can occur earlier, and the payload is never scanned.
_DATA, _PAYLOAD = b',"data":', b',"payload":'


def split_event(event: bytes) -> tuple[bytes, bytes | None]:
    """An `app_event` without its payload, which makes it quick to decode, and the payload if it has one."""
    head, found, rest = event.partition(_PAYLOAD)
    return (head + b"}}", rest[:-2]) if found else (event, None)


def flat_event(event: bytes) -> bytes:
    """`{name, payload?, ts, seq, sessionId, alias}`, where `ts` is the app's.

    A capped event has `payloadPreview`, `truncated` and `payloadBytes` in place of `payload`.
    """
    return encode_object(_flat_members(event))


def flat_wait(result: bytes) -> bytes:
    """The flat event with `dropped` and any `interruptedAfter`, from a wait or a call with `waitFor`."""
    outcome = members(result)
    gaps = {key: outcome.get(key) for key in ("dropped", "interruptedAfter")}
    return encode_object(_flat_members(outcome["event"]) | gaps)


def _flat_members(event: bytes) -> dict[str, object]:
    head, payload = split_event(event)
    envelope, _, inner = head.partition(_DATA)
    outer, data = members(envelope + b"}"), members(inner[:-1])
    ts = data.pop("ts")
    return {
        **data,
        "payload": payload,
        "ts": ts,
        **{key: outer[key] for key in ("seq", "sessionId", "alias")},
    }
