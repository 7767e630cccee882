"""What a session retains of its calls. It stays in memory, unredacted until it is read."""

from msgspec import Raw, Struct
from msgspec.json import encode

from appduct.core.buffer import Buffer
from appduct.protocol.contract import CallerKind, CallError, Digest, Outcome
from appduct.protocol.errors import AppductError
from appduct.protocol.jsontext import ABSENT

# A run, and the seqs of the event and the log that come just before.
Position = tuple[int, int, int]

# What a record costs beyond its texts, and what a digest does at most.
RECORD_BYTES, _DIGEST_BYTES = 768, 1536
# RECORD_BYTES allows for an answer of this size, so most need not be counted.
_SMALL_ANSWER_BYTES = 128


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


def keep_answer(
    calls: Buffer[CallRecord],
    record: CallRecord,
    result: Raw,
    error: AppductError | None,
    problems: Digest | None,
) -> None:
    # The result is a view of its frame, the rest of which need not be kept.
    record.result, record.problems = result.copy(), problems
    size = len(result) + (_DIGEST_BYTES if problems else 0)
    if error:
        details = ABSENT if error.details is None else Raw(encode(error.details))
        record.error = CallError(error.type, error.message, details)
        size += len(error.message) + len(details)
    if size > _SMALL_ANSWER_BYTES:
        calls.enlarge(record.seq, size)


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
