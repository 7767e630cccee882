"""Events as agents and scripts are given them: one level of fields, around the payload's own bytes."""

from appduct.control.rawjson import encode_object, members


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
    outer = members(event)
    data = members(outer["data"])
    ts = data.pop("ts")
    return {**data, "ts": ts, **{key: outer[key] for key in ("seq", "sessionId", "alias")}}
