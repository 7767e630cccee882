"""Carries the events and logs of forked children to the session of their parent.

All of a process's descendants write to one pipe, and its socket's thread reads that. A write is over when
`post_event` returns, so a child needs no thread and loses nothing however it ends.
"""

import enum
import itertools
import mmap
import os
import struct
import time
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import msgspec

from appduct.app.handoff import Action
from appduct.app.session import AppParts
from appduct.app.threads import socket_thread
from appduct.protocol.frames import PostedLog
from appduct.system.forking import ATOMIC_WRITE_BYTES, make_nonblocking, shared_clock_ns, widen_pipe

PATIENCE_SECONDS = 1
_RETRY_SECONDS = 0.001
_PIPE_BYTES = 1024 * 1024
# Only a write of up to PIPE_BUF bytes is never mixed with another's, so an entry goes in pieces. Each starts
# with the entry's time, process, serial number and kind, where the piece starts and ends, and the total.
_HEADING = struct.Struct("=QIQBIII")
_PIECE_BYTES = ATOMIC_WRITE_BYTES - _HEADING.size
# A child that gives up or is killed leaves an entry unfinished. Only so many of those are kept.
_MOST_UNFINISHED = 256
# Processes cannot add to one number without a lock, so each counts its losses in a slot chosen by its pid.
_SLOTS = 251


class Kind(enum.IntEnum):
    EVENT = 0
    LOG = 1


class _Parent(enum.IntEnum):
    IDLE = 0
    LISTENING = 1
    CLOSED = 2


class Channel:
    """What a parent and its descendants share. Raises OSError."""

    def __init__(self) -> None:
        self.parent = mmap.mmap(-1, 1)
        self.losses = [memoryview(mmap.mmap(-1, 8 * _SLOTS)).cast("Q") for _ in Kind]
        descriptors: list[int] = []
        self.finalizer = weakref.finalize(self, _close_all, descriptors)
        self.finalizer.atexit = False
        descriptors += os.pipe()
        descriptors += os.pipe()
        # Children keep `reading` open, since a write to a pipe with no reader raises SIGPIPE. They learn
        # that the parent has gone from `lifeline`, whose other end only the parent holds.
        self.reading, self.writing, self.lifeline, self.held_by_parent = descriptors
        for each in descriptors:
            make_nonblocking(each)
        widen_pipe(self.writing, _PIPE_BYTES)
        self._identities = {each: os.fstat(each) for each in descriptors}

    def is_intact(self, *descriptors: int) -> bool:
        """A program that closes all its descriptors may since have opened its own files with our numbers."""
        try:
            return all(os.path.samestat(os.fstat(each), self._identities[each]) for each in descriptors)
        except OSError:
            return False


def _close_all(descriptors: list[int]) -> None:
    for each in descriptors:
        os.close(each)


class FromChildren:
    """The parent's end. It puts each child's entry among the parent's own, by when it was posted."""

    def __init__(self, app: AppParts) -> None:
        """Raises OSError."""
        self.channel = Channel()
        self._app = app
        self._entries: deque[tuple[int, Kind, bytes]] = deque()
        self._unfinished: dict[tuple[int, int], bytearray] = {}
        self._read_at = 0
        self._lost = [0, 0]
        self._may_have_lost_more = False
        app.handoff.catch_up = self._catch_up

    def listen(self) -> None:
        self.channel.parent[0] = _Parent.LISTENING
        loop = socket_thread.loop
        loop.call_soon_threadsafe(loop.add_reader, self.channel.reading, self._read)

    def refuse_more(self) -> None:
        self.channel.parent[0] = _Parent.CLOSED
        loop = socket_thread.loop
        loop.call_soon_threadsafe(lambda: loop.remove_reader(self.channel.reading))

    def _catch_up(self) -> Action:
        return partial(self._take_until, shared_clock_ns())

    def _take_until(self, moment: int) -> None:
        if moment >= self._read_at:
            self._read()
        while self._entries and self._entries[0][0] <= moment:
            _, kind, entry = self._entries.popleft()
            if kind == Kind.EVENT:
                self._app.outbox.add(entry)
            else:
                self._app.logbook.add(msgspec.json.decode(entry, type=PostedLog))
        if not self._entries and self._may_have_lost_more:
            self._count_losses()

    def _read(self) -> None:
        self._read_at, self._may_have_lost_more = shared_clock_ns(), True
        with suppress(BlockingIOError):
            self._entries += self._finished_entries(os.read(self.channel.reading, _PIPE_BYTES))
            self._app.handoff.run(lambda: None)

    def _finished_entries(self, data: bytes) -> Iterator[tuple[int, Kind, bytes]]:
        at = 0
        while at < len(data):
            moment, pid, serial, kind, start, end, total = _HEADING.unpack_from(data, at)
            at += _HEADING.size + end - start
            entry = self._unfinished.pop((pid, serial), bytearray())
            entry += data[at - (end - start) : at]
            if len(entry) == total:
                yield moment, kind, bytes(entry)
            elif end < total:
                self._unfinished[pid, serial] = entry
                if len(self._unfinished) > _MOST_UNFINISHED:
                    del self._unfinished[next(iter(self._unfinished))]

    def _count_losses(self) -> None:
        self._may_have_lost_more = False
        before, self._lost = self._lost, [sum(slots) for slots in self.channel.losses]
        if self._lost != before:
            events, logs = (now - then for now, then in zip(self._lost, before, strict=True))
            said = (
                f"Forked children lost {events:,} events and {logs:,} logs, which their parent did not take."
            )
            self._app.logbook.add_lost(
                logs, PostedLog("log", round(self._app.host.now() * 1000), "warn", said)
            )


class ToParent:
    """A child's end, which its own children inherit. With no channel, it can send nothing."""

    def __init__(self, channel: Channel | None) -> None:
        self._channel = channel
        self._serials = itertools.count()
        self._is_stalled = False
        if channel:
            channel.finalizer.detach()
            os.close(channel.held_by_parent)

    @property
    def is_parent_idle(self) -> bool:
        """Whether the parent has yet to connect, which it may never do."""
        return self._channel is not None and self._channel.parent[0] == _Parent.IDLE

    def send(self, kind: Kind, entry: bytes) -> bool:
        """Says whether the parent has it. Once a wait has been in vain, none waits until there is room."""
        channel = self._channel
        if channel is None or not _can_reach_parent(channel):
            return False
        patience = 0 if self._is_stalled or self.is_parent_idle else PATIENCE_SECONDS
        moment, pid, serial = shared_clock_ns(), os.getpid(), next(self._serials)
        for start in range(0, len(entry), _PIECE_BYTES):
            piece = entry[start : start + _PIECE_BYTES]
            heading = _HEADING.pack(moment, pid, serial, kind, start, start + len(piece), len(entry))
            if not _write(channel.writing, heading + piece, deadline=moment + patience * 10**9):
                self._is_stalled = True
                channel.losses[kind][pid % _SLOTS] += 1
                return False
        self._is_stalled = False
        return channel.parent[0] != _Parent.CLOSED


def _can_reach_parent(channel: Channel) -> bool:
    is_intact = channel.is_intact(channel.reading, channel.writing, channel.lifeline)
    if not is_intact or channel.parent[0] == _Parent.CLOSED:
        return False
    try:
        os.read(channel.lifeline, 1)
    except BlockingIOError:
        return True
    return False


def _write(descriptor: int, data: bytes, deadline: int) -> bool:
    while True:
        with suppress(BlockingIOError):
            return os.write(descriptor, data) > 0
        if shared_clock_ns() >= deadline:
            return False
        time.sleep(_RETRY_SECONDS)
