"""Goes through one session's timeline, forwards or backwards, and moves a place as it goes.

Each stream, and each kind of break, is a lane, and the lanes are merged by key. A key is a run, then the
seq of an event, then that of a log, then a time: as much of that as says what the entry comes after.

A lane moves the place past an item only when the next one is asked for. So a reader that stops at an item
has a place from which that item comes again.
"""

import heapq
import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import attrgetter, itemgetter
from typing import NamedTuple

from appduct.core.call_records import Position
from appduct.core.session import POSTED, Session
from appduct.core.stream import Break, Mark
from appduct.core.timeline.cursor import STREAMS, Place
from appduct.core.timeline.entries import Entries
from appduct.core.timeline.filters import Filter
from appduct.protocol.contract import StreamName, TimelineEntry

Key = tuple[float, ...]
CALLS, EVENTS, LOGS = map(STREAMS.index, ("call", "event", "log"))


class Item(NamedTuple):
    key: Key
    # The daemon's, in Unix ms. Sessions are merged by it.
    time: int
    # False for a relaunch or a gap.
    is_match: bool
    entry: Callable[[], TimelineEntry]


class Walk:
    def __init__(
        self, session: Session, place: Place, wanted: Filter, entries: Entries, settled: bool
    ) -> None:
        self._session, self._place, self._wanted, self._entries = session, place, wanted, entries
        self._tells_doubts = session.has_ended or not settled
        self._ends = list(map(max, _ends(session), place.seqs))

    def forwards(self) -> Iterator[Item]:
        lanes = [self._stream_forwards(index) for index in range(len(STREAMS))]
        return heapq.merge(*self._breaks(False), *lanes, self._endings(), key=itemgetter(0))

    def backwards(self) -> Iterator[Item]:
        lanes = [self._stream_backwards(index) for index in range(len(STREAMS))]
        return heapq.merge(*lanes[::-1], *self._breaks(True), key=itemgetter(0), reverse=True)

    def skip_to_now(self) -> None:
        """What a returning app is still sending is no news."""
        session, place = self._session, self._place
        place.seqs = [
            max(session.streams[name].now, seq) for name, seq in zip(STREAMS, place.seqs, strict=True)
        ]
        place.run, self._ends = session.run.number, list(place.seqs)
        self._tells_doubts = session.has_ended
        place.interruption = max([place.interruption, *(position for position, _ in self._interruptions())])

    def note_running_calls(self) -> None:
        """Call this after a walk. Each of them comes again when it has ended."""
        place, buffer = self._place, self._session.calls.buffer
        if self._session.in_flight and "call" in self._wanted.streams:
            passed = (
                call.seq for call in self._session.in_flight.values() if 0 < call.seq <= place.seqs[CALLS]
            )
            place.running = sorted(
                {*place.running, *(seq for seq in passed if buffer.slot_of(seq) is not None)}
            )

    def remaining(self) -> int:
        return sum(len(self._named(index)) for index in range(len(STREAMS)))

    def _named(self, index: int) -> Sequence[int]:
        """The slots from the place to the end whose names match."""
        name, since, end = STREAMS[index], self._place.seqs[index], self._ends[index]
        if name not in self._wanted.streams or since >= end:
            return ()
        buffer = self._session.streams[name].buffer
        slots = buffer.matches(self._wanted.name.pattern, since)
        return slots[: bisect_left(slots, buffer.slot_after(end))]

    def _matches(self, index: int, slots: Sequence[int]) -> Iterator[tuple[int, Item]]:
        """Each with its seq."""
        stream, wanted = self._session.streams[STREAMS[index]], self._wanted
        buffer, entry_at = stream.buffer, getattr(self._entries, STREAMS[index])
        for slot in slots:
            seq, entry = buffer.seqs[slot], buffer.entries[slot]
            if wanted.looks_inside and not wanted.accepts(entry):
                continue
            if index == CALLS:
                key = (*entry.shown, buffer.times[slot])
            else:
                key = (stream.run_at(seq), seq) if index == EVENTS else (stream.run_at(seq), entry.after, seq)
            yield seq, Item(key, buffer.times[slot], True, partial(entry_at, slot, key[0]))

    def _stream_forwards(self, index: int) -> Iterator[Item]:
        seqs = self._place.seqs
        for seq, item in self._matches(index, self._named(index)):
            if seq > seqs[index] + 1:
                yield from self._gap(index, seqs[index], seq - 1, item)
                seqs[index] = seq - 1
            yield item
            seqs[index] = seq
        yield from self._gap(index, seqs[index], self._ends[index], None)
        seqs[index] = self._ends[index]

    def _stream_backwards(self, index: int) -> Iterator[Item]:
        seqs, slots, following = self._place.seqs, self._named(index), None
        start, seqs[index] = seqs[index], self._ends[index]
        for seq, item in self._matches(index, slots[::-1]):
            yield from self._gap(index, seq, seqs[index], following)
            seqs[index] = seq
            yield item
            seqs[index], following = seq - 1, item
        yield from self._gap(index, start, seqs[index], following)
        seqs[index] = start

    def _gap(self, index: int, since: int, through: int, following: Item | None) -> list[Item]:
        """Nothing, or what is missing between two seqs. It is put as late as it can lie."""
        session, name = self._session, STREAMS[index]
        stream = session.streams[name]
        if (
            through <= since
            or name not in self._wanted.gaps_in
            or not (count := stream.missing(since, through))
        ):
            return []
        run = stream.run_at(through) if name in POSTED else session.run.number
        key: Key = (
            (run, through)
            if index == EVENTS
            else min((run, math.inf), following.key if following else (math.inf,))
        )
        time = following.time if following else self._end_time()
        # A crash leaves only a bound on how many calls there were, which would be far too high.
        crash = stream.interruption_after(Mark(since + 1, 0)) if index == CALLS else None
        known = None if crash is not None and crash <= through else count
        return [Item(key, time, False, partial(self._entries.dropped, int(key[0]), time, name, known))]

    def _endings(self) -> Iterator[Item]:
        """The calls that the reader passed while they ran."""
        session, place, wanted, buffer = self._session, self._place, self._wanted, self._session.calls.buffer
        ended: list[tuple[Item, int]] = []
        for seq in list(place.running):
            if (slot := buffer.slot_of(seq)) is None:
                gap = partial(self._entries.dropped, session.run.number, self._end_time(), "call", 1)
                ended.append((Item((0,), 0, False, gap), seq))
            elif (call := buffer.entries[slot]).outcome:
                if wanted.name.matches(call.name) and wanted.accepts(call):
                    time = buffer.times[slot] + int(call.seconds * 1000)
                    ended.append(
                        (Item((*call.ended, time), time, True, partial(self._entries.call, slot, 0)), seq)
                    )
                else:
                    place.running.remove(seq)
        for item, seq in sorted(ended, key=lambda each: each[0].key):
            yield item
            place.running.remove(seq)

    def _breaks(self, is_backwards: bool) -> list[Iterator[Item]]:
        return [
            self._break_lane("run", self._relaunches(), is_backwards),
            self._break_lane("interruption", self._interruptions(), is_backwards),
        ]

    def _break_lane(
        self, field: str, untold: Sequence[tuple[object, Item]], is_backwards: bool
    ) -> Iterator[Item]:
        """With each item is the value that the place's field has once it is told."""
        place = self._place
        if not is_backwards:
            for told, item in untold:
                yield item
                setattr(place, field, told)
            return
        before = getattr(place, field)
        for told, item in reversed(untold):
            setattr(place, field, told)
            yield item
        setattr(place, field, before)

    def _relaunches(self) -> list[tuple[int, Item]]:
        session, told = self._session, self._place.run
        if told >= session.run.number:
            return []
        marks = session.events.relaunches
        untold = list(marks[bisect_left(marks, max(told, 1), key=_run_of) :])
        if not told:
            # The session has taken on an expired one's history, so its own start is a relaunch.
            untold.insert(0, Break(session.events.start, 0, session.identity.claimed_at))
        items = []
        for mark in untold:
            time, after = int(mark.at * 1000), _after(mark, session.logs.relaunches)
            entry = partial(self._entries.relaunch, mark.run + 1, time, after)
            items.append((mark.run + 1, Item((mark.run + 1,), time, False, entry)))
        return items

    def _interruptions(self) -> list[tuple[Position, Item]]:
        session, told = self._session, self._place.interruption
        if self._wanted.gaps_in == ["call"]:
            return []
        marks = session.events.interruptions
        found = [
            (mark.run, mark.at, _after(mark, session.logs.interruptions))
            for mark in marks[bisect_left(marks, max(told[0], 1), key=_run_of) :]
        ]
        if self._tells_doubts and session.absence and session.may_have_lost_its_last:
            reached: dict[StreamName, int] = {"event": self._ends[EVENTS], "log": self._ends[LOGS]}
            found.append((session.run.number, session.absence.since, reached))
        items = []
        for run, at, after in found:
            if (position := (run, after["event"], after.get("log", 0))) > told:
                time = int(at * 1000)
                entry = partial(self._entries.interruption, run, time, after)
                # It follows a call that went out in the same millisecond.
                items.append((position, Item((*position, time + 0.5), time, False, entry)))
        return items

    def _end_time(self) -> int:
        session = self._session
        return int((session.absence.since if session.absence else session.clock.wall_time()) * 1000)


_run_of = attrgetter("run")


def is_up_to_date(session: Session, place: Place) -> bool:
    """True when a walk is sure to find nothing, as for most of many sessions."""
    is_unbroken = session.socket is not None and (session.run.id or not session.events.interruptions)
    return bool(
        is_unbroken
        and place.run == session.run.number
        and not (place.running or session.in_flight)
        and place.seqs == [session.streams[name].latest for name in STREAMS]
    )


def _after(mark: Break, among_logs: Sequence[Break]) -> dict[StreamName, int]:
    """Where a break lies in each stream. A plain v2 app has no logs."""
    index = bisect_left(among_logs, mark.run, key=_run_of)
    if index < len(among_logs) and among_logs[index].run == mark.run:
        return {"event": mark.seq, "log": among_logs[index].seq}
    return {"event": mark.seq}


def _ends(session: Session) -> list[int]:
    """How far each stream can be read. An entry waits for those before it that the app is still sending."""
    ends = [session.streams[name].latest for name in STREAMS]
    if session.socket is not None:
        logs, calls = session.logs.buffer, session.calls.buffer
        slot = bisect_right(logs.entries, ends[EVENTS], logs.oldest, key=attrgetter("after"))
        if slot < len(logs.entries):
            ends[LOGS] = logs.seqs[slot] - 1
        for slot in range(len(calls.entries) - 1, calls.oldest - 1, -1):
            _, event, log = calls.entries[slot].shown
            if event <= ends[EVENTS] and log <= ends[LOGS]:
                break
            ends[CALLS] = calls.seqs[slot] - 1
    return ends
