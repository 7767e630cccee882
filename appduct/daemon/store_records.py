"""What sessions.db holds, in format 3."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from appduct.core.config import Port
from appduct.core.identity import Identity
from appduct.core.links import LinkTerms
from appduct.core.remembered import AliasRecord, Pairing, PeerRecord, Record
from appduct.core.session import Session
from appduct.core.stored import Count, TokenHash, WallTime
from appduct.core.stream import Numbers
from appduct.protocol.contract import StreamName, SuspendReason
from appduct.protocol.descriptors import EventDescriptor, ToolDescriptor

FORMAT = 3


class DaemonRecord(Struct, tag="daemon", rename="camel"):
    wss_port: Port = 0
    web_port: Port = 0
    # Should the daemon be killed, it was by this time, and that is when its apps' grace began.
    alive_until: WallTime = 0
    # When this machine started. None after a clean stop, which leaves everything on the disk.
    booted_at: float | None = None
    lowest_start: Count = 0
    store_id: Annotated[int, Meta(ge=0, lt=2**32)] | None = None
    # Only after a clean stop.
    links: list[LinkTerms] = field(default_factory=list)


class RunRecord(Struct, omit_defaults=True):
    number: Count = 1
    id: str | None = None
    instance: str | None = None


class SessionRecord(Struct, tag="session", rename="camel", omit_defaults=True):
    identity: Identity
    serial: Count
    token_hashes: list[TokenHash]
    run: RunRecord
    # Only their numbering.
    streams: dict[StreamName, Numbers]
    keeps_pairing: bool = False
    suspended_at: WallTime | None = None
    suspend_reason: SuspendReason | None = None
    # Only after a clean stop.
    tools: list[ToolDescriptor] | None = None
    events: list[EventDescriptor] | None = None

    def __post_init__(self) -> None:
        if "event" not in self.streams:
            raise ValueError("a session has no events")


class WriteCount(Struct, tag="writes"):
    count: Count
    # Of any session, those that have ended too.
    latest_serial: Count = 0


AnyRecord = DaemonRecord | SessionRecord | WriteCount | Pairing | AliasRecord | PeerRecord

_decode_record = msgspec.json.Decoder(AnyRecord).decode


def decode_records(rows: list[tuple[bytes, str]]) -> list[AnyRecord]:
    """Each row is a record and its key. Raises ValueError for what no daemon would have written."""
    records: list[AnyRecord] = [_decode_record(record) for record, _ in rows]
    if list(map(key_of, records)) != [key for _, key in rows]:
        raise ValueError("a record is under the wrong key")
    sessions = [record for record in records if isinstance(record, SessionRecord)]
    if len({each.identity.alias for each in sessions}) < len(sessions):
        raise ValueError("two sessions have one alias")
    if len({each.serial for each in sessions}) < len(sessions):
        raise ValueError("two sessions have one serial")
    return records


def key_of(record: DaemonRecord | SessionRecord | WriteCount | Record) -> str:
    """No session id is empty or has a space."""
    if isinstance(record, SessionRecord):
        return record.identity.id
    if isinstance(record, Record):
        return f"{record.__struct_config__.tag} {record.key}"
    return "" if isinstance(record, DaemonRecord) else " writes"


def session_record(session: Session, *, is_stopping: bool = False) -> SessionRecord:
    # Events are saved by a clean stop. Logs never are, so a run that comes back sends them again.
    known_ends = {"event": session.events.latest} if is_stopping or session.has_closed_cleanly else {}
    if session.has_closed_cleanly:
        known_ends["log"] = session.logs.now
    record = SessionRecord(
        identity=session.identity,
        serial=session.serial,
        token_hashes=session.tokens.resume_hashes,
        run=RunRecord(number=session.run.number, id=session.run.id, instance=session.run.instance),
        streams={
            name: stream.stored(is_stopping=is_stopping, latest=known_ends.get(name))
            for name, stream in session.streams.items()
        },
        keeps_pairing=session.tokens.are_kept,
        suspended_at=session.absence.since if session.absence else None,
        suspend_reason=session.suspend_reason,
    )
    if is_stopping and session.tools.is_known:
        record.tools = [tool.descriptor for tool in session.tools.ordered]
    if is_stopping and session.declared_events.is_known:
        record.events = session.declared_events.ordered
    return record
