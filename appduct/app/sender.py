"""Writes events, logs, and the frames that were made between them, to whichever socket the session has."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec

from appduct.app.encoding import MAX_EVENT_BYTES
from appduct.app.host import Host, Socket
from appduct.app.logbook import Logbook
from appduct.app.outbox import Outbox
from appduct.app.registry import Entry, Registry
from appduct.protocol.frames import Event, PostedEvent, SessionAck

BUSY_BACKLOG_BYTES = 1024 * 1024
BUSY_FRAMES = 1000
WRITE_BYTES = 128 * 1024

# Called with True once the daemon has read all that came before it, or with False if the socket is lost.
Checkpoint = Callable[[bool], object]


class Lane:
    """The part of an outbox that is one session's to send."""

    def __init__(self, outbox: Outbox) -> None:
        self.outbox = outbox
        self._sealed_at: int | None = None

    @property
    def posted(self) -> int:
        return self.outbox.posted if self._sealed_at is None else self._sealed_at

    @property
    def unsent(self) -> int:
        return max(self.posted - self.outbox.next_number + 1, 0)

    def start_run(self) -> int:
        """Returns how far each number went down."""
        shift = self.outbox.renumber()
        if self._sealed_at is not None:
            self._sealed_at -= shift
        return shift

    def seal(self) -> None:
        self._sealed_at = self.posted


class Sender:
    """Belongs to the host's thread. Other threads may read its properties."""

    def __init__(self, host: Host, outbox: Outbox, logbook: Logbook, on_written: Callable[[], None]) -> None:
        self._host = host
        self._logbook = logbook
        self.events, self._logs = Lane(outbox), Lane(logbook.outbox)
        self._on_written = on_written
        self._socket: Socket | None = None
        self._session_id = ""
        self._sends_batches = self._sends_logs = False
        self._registries: Sequence[Registry[Any]] = ()
        # Each waits for the events, and the logs, up to its two numbers.
        self._waiting: deque[tuple[int, int, bytes | Checkpoint]] = deque()
        self._awaiting_pong: deque[Checkpoint] = deque()
        self._pump_is_due = False

    @property
    def has_work(self) -> bool:
        """Logs count only while they can go, so that they never make a program wait for a daemon."""
        if self.events.unsent > 0 or (self._socket is not None and self._waiting):
            return True
        return self._sends_logs and self._logs.unsent > 0

    @property
    def is_busy(self) -> bool:
        return self._socket is not None and self.events.outbox.unsent_bytes > BUSY_BACKLOG_BYTES

    def count_logs(self) -> int:
        """The number of the last log, once the repeats so far have theirs."""
        self._logbook.release()
        return self._logs.posted

    def add(self, item: bytes | Checkpoint) -> None:
        self._waiting.append((self.events.posted, self.count_logs(), item))

    def add_progress(self, frame: bytes) -> None:
        # Later progress and the result supersede it, so it is the first thing to go.
        if not self.is_busy and len(self._waiting) < BUSY_FRAMES:
            self.add(frame)

    def announce(self, registry: Registry[Any], name: str, entry: Entry | None) -> None:
        """With no socket it does nothing, since the next snapshot will tell of the change."""
        if registry in self._registries:
            self.add(registry.delta(self._session_id, name, entry))

    def start_run(self) -> None:
        self._logs.start_run()
        self._logbook.follow_renumbering(self.events.start_run())

    def seal(self) -> None:
        """Leaves what is posted from now on to the next session."""
        self._logbook.release()
        self.events.seal()
        self._logs.seal()

    def attach(self, socket: Socket, ack: SessionAck, registries: Sequence[Registry[Any]]) -> None:
        self._socket, self._session_id, self._registries = socket, ack.session_id, registries
        received = ack.events_received
        self._sends_batches = isinstance(received, int)
        events = self.events.outbox
        events.continue_after(received if isinstance(received, int) else events.highest_sent)
        if isinstance(ack.logs_received, int):
            self._sends_logs = True
            self._logs.outbox.continue_after(ack.logs_received)
        snapshots = [(0, 0, frame) for each in registries for frame in each.snapshot(ack.session_id)]
        self._waiting.extendleft(reversed(snapshots))

    def detach(self) -> None:
        """Drops all but the events and the logs, since the rest means nothing on another socket."""
        self._socket, self._registries, self._sends_logs = None, (), False
        missed = [*self._awaiting_pong, *(item for *_, item in self._waiting if not isinstance(item, bytes))]
        self._awaiting_pong.clear()
        self._waiting.clear()
        for checkpoint in missed:
            checkpoint(False)

    def pump(self) -> None:
        """Writes a part of the backlog and schedules the rest, so that calls and pings are read between."""
        socket = self._socket
        if not (socket and socket.writable and self.has_work):
            return
        frames: list[bytes] = []
        size = 0
        while size < WRITE_BYTES and self.has_work:
            if batches := self._next_batches():
                frames += batches
                size += sum(map(len, batches))
            elif isinstance(item := self._waiting.popleft()[2], bytes):
                frames.append(item)
                size += len(item)
            else:
                socket.send(frames)
                frames = []
                # The daemon reads in order, so its pong vouches for all that came before the ping.
                self._awaiting_pong.append(item)
                socket.ping(partial(self._on_pong, socket))
        socket.send(frames)
        if self.has_work and not self._pump_is_due:
            self._pump_is_due = True
            self._host.call_soon(self._pump_again)
        self._on_written()

    def _pump_again(self) -> None:
        self._pump_is_due = False
        self.pump()

    def _next_batches(self) -> list[bytes]:
        """Events or logs, whichever came first, from before the first item that waits."""
        events, logs = self.events, self._logs
        last_event, last_log = events.posted, logs.posted
        if self._waiting:
            last_event, last_log = min(last_event, self._waiting[0][0]), min(last_log, self._waiting[0][1])
        logs.outbox.pass_lost()
        if self._sends_logs:
            last_event = min(last_event, self._logbook.next_after())
        if (first := events.outbox.next_number) <= last_event:
            taken = events.outbox.take(last_event, MAX_EVENT_BYTES)
            if self._sends_batches:
                return [self._batch("event", first, taken)]
            fields = (msgspec.structs.asdict(msgspec.json.decode(each, type=PostedEvent)) for each in taken)
            return [msgspec.json.encode(Event(self._session_id, **each)) for each in fields]
        if self._sends_logs and (first := logs.outbox.next_number) <= last_log:
            return [self._batch("log", first, logs.outbox.take(last_log, MAX_EVENT_BYTES))]
        return []

    def _batch(self, kind: str, first: int, entries: list[bytes]) -> bytes:
        heading = {"type": f"{kind}_batch", "session_id": self._session_id, "first": first}
        return msgspec.json.encode(heading | {f"{kind}s": msgspec.Raw(b"[%b]" % b",".join(entries))})

    def _on_pong(self, socket: Socket) -> None:
        if socket is self._socket:
            self._awaiting_pong.popleft()(True)
