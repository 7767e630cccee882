"""How the records of each earlier format of sessions.db become those of the next."""

from typing import Any

import msgspec

# A record's members. Schemas stay Raw, and so keep their digits.
Fields = dict[str, Any]


def migrated(rows: list[tuple[bytes, str]], version: int, native_address: str) -> list[tuple[bytes, str]]:
    """Each row is a record and its key."""
    records = [_fields(record) for record, _ in rows]
    for serial, fields in enumerate(records, 1):
        if version == 1:
            _from_format_1(fields, native_address)
        _from_format_2(fields, serial)
    return [(msgspec.json.encode(fields), key) for fields, (_, key) in zip(records, rows, strict=True)]


def _fields(encoded: bytes) -> Fields:
    record = msgspec.json.decode(encoded, type=dict[str, msgspec.Raw])
    return {
        key: raw if key in ("tools", "events") else msgspec.json.decode(raw) for key, raw in record.items()
    }


def _from_format_1(fields: Fields, native_address: str) -> None:
    """Format 1 did not keep a link's address, so an app is expected at the one that is advertised now."""
    for named in [fields["identity"]] if "identity" in fields else fields["links"]:
        transport = named.pop("transport")
        address = native_address if transport == "native" else "127.0.0.1"
        named["origin"] = {"app": named["id"], "transport": transport, "address": address}
    if "identity" in fields:
        fields["history"] = {"ceiling": fields.pop("seqCeiling"), "waitFrom": [fields.pop("callCursor"), 1]}


def _from_format_2(fields: Fields, serial: int) -> None:
    """Format 2 had a member for each stream, and the run in both."""
    if fields["type"] == "alias":
        fields["highestSeqs"] = dict(zip(("event", "log"), fields["highestSeqs"], strict=True))
    elif fields["type"] == "session":
        events, logs = fields.pop("history"), fields.pop("logHistory", {})
        events["latest"], logs["latest"] = fields.pop("latest", None), fields.pop("latestLog", None)
        fields["run"] = {"number": events.get("run", 1), "id": events.get("runId")}
        fields["serial"], fields["streams"] = serial, {"event": events, "log": logs}
