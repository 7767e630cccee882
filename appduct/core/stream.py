"""The numbering of a stream's entries, through lost sockets, relaunches and restarts of the daemon.

An entry's seq is its number in its run plus that run's base.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Generic

from msgspec import Struct, field
from msgspec.structs import replace

from appduct.core.buffer import Buffer, Kept
from appduct.core.run import Run
from appduct.core.stored import Count, WallTime

# One write to the store covers at least this many entries. After a crash, a new run starts above them.
_CEILING_STEP = 1000
_MOST_MARKS = 256
# Every JSON reader holds a seq exactly. A run may use a share of what is left, so no app can use it all up.
_HIGHEST_SEQ, _SHARES = 2**52, 16


class Mark(Struct, array_like=True, frozen=True, gc=False):
    """The place after `seq`, in that `run`. Run 0 stands for the session that this one numbers on from."""

    seq: Count
    run: Count


class Break(Mark, frozen=True):
    at: WallTime = 0


class Numbers(Struct, rename="camel", omit_defaults=True):
    """What is stored of a stream."""

    # The seq before the session's first entry.
    start: Count = 0
    base: Count = 0
    # No reader is told of a seq above this before a higher ceiling is stored.
    ceiling: Count = 0
    # Only where the next daemon will have, or never get, all up to it.
    latest: Count | None = None
    # Where a wait with no `since` starts.
    wait_from: Mark = Mark(0, 1)
    interruptions: list[Break] = field(default_factory=list)
    relaunches: list[Break] = field(default_factory=list)
    # Stretches of seq, from after the first through the second, that belong to another session.
    unused: list[tuple[Count, Count]] = field(default_factory=list)


class Stream(Generic[Kept]):
    """A method that returns True needs the session stored before anyone hears of what it did."""

    __slots__ = ("_before_crash", "_latest", "_numbers", "_promised", "_run", "buffer", "gap_listeners")

    def __init__(self, buffer: Buffer[Kept], run: Run, numbers: Numbers) -> None:
        self.buffer: Buffer[Kept] = buffer
        self._run, self._numbers = run, replace(numbers, latest=None)
        # A run sends again what it has kept. What a plain v2 app sent is gone.
        unsaved = numbers.base if run.id else numbers.ceiling
        self._latest = unsaved if numbers.latest is None else numbers.latest
        # The run has told this daemon that it posted up to this, and may still be sending.
        self._promised = numbers.base
        # A reader may hold a cursor up to this from before a crash.
        self._before_crash = numbers.ceiling
        # Each is called with a stretch of seq that will never come.
        self.gap_listeners: dict[Callable[[int, int], None], None] = {}

    @property
    def start(self) -> int:
        return self._numbers.start

    @property
    def latest(self) -> int:
        """Every seq up to this has come, or never will."""
        return self._latest

    @property
    def now(self) -> int:
        """Whatever comes after this seq is news."""
        return self._latest if self._latest > self._promised else self._promised

    @property
    def highest(self) -> int:
        """The highest cursor that any reader can have been given."""
        is_replayed = self._numbers.base < self._promised <= self._latest
        return self.now if is_replayed else max(self.now, self._before_crash)

    @property
    def wait_from(self) -> Mark:
        return self._numbers.wait_from

    @property
    def relaunches(self) -> Sequence[Break]:
        """Oldest first. Each has the run that it ended."""
        return self._numbers.relaunches

    @property
    def interruptions(self) -> Sequence[Break]:
        return self._numbers.interruptions

    @property
    def highest_number(self) -> int:
        """The highest that this run may give an entry."""
        return max(0, _HIGHEST_SEQ - self._numbers.base) // _SHARES

    def stored(self, *, is_stopping: bool, latest: int | None) -> Numbers:
        ceiling = self.highest if is_stopping else self._numbers.ceiling
        return replace(self._numbers, ceiling=ceiling, latest=latest)

    def seq_of(self, number: float) -> int:
        return self._numbers.base + int(number)

    def promise(self, number: float) -> int:
        """Notes that the run has posted this many, and returns the seq of the last."""
        seq = self.seq_of(min(number, self.highest_number))
        self._promised = max(self._promised, seq)
        return seq

    def acknowledge(self, posted: float) -> int:
        """Hears how many a connecting run has posted, and returns how many of them have been taken."""
        self.reserve(self.promise(posted))
        return self._latest - self._numbers.base

    def reserve(self, seq: int) -> bool:
        numbers = self._numbers
        if seq <= numbers.ceiling:
            return False
        step = max(_CEILING_STEP, (seq - numbers.base) // 4) if self._run.id else _CEILING_STEP
        numbers.ceiling = seq - 1 + step
        return True

    def not_yet_taken(self, first_number: float, batch: list[Kept]) -> tuple[int, list[Kept]]:
        """What is new in a batch, and the seq of its first."""
        first = self.seq_of(first_number)
        taken = self._latest + 1 - first
        return (first + taken, batch[taken:]) if taken > 0 else (first, batch)

    def take(self, first: int, time: int, entries: list[Kept], sizes: list[int]) -> bool:
        if first > self._latest + 1:
            self._skip_to(first - 1)
        last = self._latest = first + len(entries) - 1
        self.buffer.extend(first, time, entries, sizes)
        return last > self._numbers.ceiling and self.reserve(last)

    def take_next(self, time: int, entry: Kept, size: int) -> bool:
        seq = self._latest = self._latest + 1
        self.buffer.append(seq, time, entry, size)
        return seq > self._numbers.ceiling and self.reserve(seq)

    def start_waits_at(self, seq: int) -> bool:
        former = self._numbers.wait_from
        if former.seq == seq and former.run == self._run.number:
            return False
        self._numbers.wait_from = Mark(seq, self._run.number)
        return True

    def ask_again(self) -> None:
        """The run is to send all that it has kept once more."""
        self._latest = self._numbers.base

    def mark_interruption(self, at: float) -> None:
        _add(self._numbers.interruptions, Break(self._latest, self._run.number, at))

    def number_on(self, seq: int, was_interrupted: bool) -> None:
        """Starts a new session above the cursors of an earlier one, whose readers are then told."""
        numbers = self._numbers
        self._latest = numbers.start = numbers.base = numbers.ceiling = seq
        numbers.wait_from = Mark(seq, 1)
        numbers.relaunches.append(Break(seq, 0))
        if was_interrupted:
            numbers.interruptions.append(Break(seq, 0))

    def relaunch(self, run: Run, at: float, interrupted_at: float | None, at_least: int) -> None:
        numbers = self._numbers
        self._skip_to(self.highest)
        if at_least > self._latest:
            numbers.unused.append((self._latest, at_least))
            del numbers.unused[:-_MOST_MARKS]
            self._latest = at_least
        if interrupted_at is not None:
            self.mark_interruption(interrupted_at)
        _add(numbers.relaunches, Break(self._latest, self._run.number, at))
        self._run = run
        numbers.base = numbers.ceiling = self._promised = self._before_crash = self._latest

    def missing(self, since: int, through: int) -> int:
        """How many entries after `since`, up to `through`, were evicted or will never come."""
        since, through = since or self.start, min(through, self._latest)
        if through <= since:
            return 0
        unused = sum(max(0, min(through, end) - max(since, start)) for start, end in self._numbers.unused)
        return through - since - unused - self.buffer.count_between(since, through)

    def run_at(self, seq: int) -> int:
        relaunches = self._numbers.relaunches
        index = bisect_left(relaunches, seq, key=_seq_of_mark)
        return relaunches[index].run if index < len(relaunches) else self._run.number

    def interruption_after(self, place: Mark) -> int | None:
        return _first_after(self._numbers.interruptions, place)

    def relaunch_between(self, place: Mark, through: int | None) -> int | None:
        """The first relaunch that a read crosses. With no `through`, it reads to the end."""
        seq = _first_after(self._numbers.relaunches, place)
        return seq if seq is None or through is None or seq < through else None

    def _skip_to(self, seq: int) -> None:
        if seq > self._latest:
            for listener in self.gap_listeners:
                listener(self._latest, seq)
            self._latest = seq


_seq_of_mark = attrgetter("seq")


def _add(marks: list[Break], mark: Break) -> None:
    # A reader behind a forgotten mark is still told of a later one.
    if not marks or (marks[-1].seq, marks[-1].run) != (mark.seq, mark.run):
        marks.append(mark)
        del marks[:-_MOST_MARKS]


def _first_after(marks: list[Break], place: Mark) -> int | None:
    if not marks or marks[-1].seq < place.seq:
        return None
    # A reader from 0 has no cursor of an earlier session.
    run = place.run if place.seq else max(place.run, 1)
    return next((mark.seq for mark in marks if mark.seq >= place.seq and mark.run >= run), None)
