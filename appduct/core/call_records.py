"""What a session retains of its calls. It stays in memory, unredacted until it is read."""

from msgspec import Raw, Struct

from appduct.core.buffer import Buffer
from appduct.protocol.contract import CallerKind, CallError, Digest, Outcome
from appduct.protocol.jsontext import ABSENT

# A run, and the seqs of the event and the log that come just before.
Position = tuple[int, int, int]

# What a record costs beyond its texts, and what a digest does at most.
RECORD_BYTES, DIGEST_BYTES = 640, 1536


class CallRecord(Struct, gc=False):
    name: str
    seq: int
    id: str
    caller: CallerKind
    args: Raw
    wait_for: str | None
    tag: str | None
    # On the steady clock.
    started_at: float
    # Where its handler began or, until it has answered, the earliest that it can have.
    began: Position
    # Calls keep the order in which they were sent, so this is `began` or a later call's, if that is earlier.
    shown: Position
    outcome: Outcome | None = None
    ended: Position = (0, 0, 0)
    seconds: float = 0
    result: Raw = ABSENT
    error: CallError | None = None
    problems: Digest | None = None


def move(calls: Buffer[CallRecord], record: CallRecord, began: Position) -> None:
    """No call is then shown after anything that its handler did."""
    record.began, slot = began, calls.slot_of(record.seq)
    if slot is None:
        return
    bound = calls.entries[slot + 1].shown if slot + 1 < len(calls.entries) else began
    for earlier in range(slot, calls.oldest - 1, -1):
        each = calls.entries[earlier]
        bound = min(bound, each.began)
        if each.shown == bound:
            break
        each.shown = bound
