"""What a session has yet to send, in order."""

from collections import deque
from collections.abc import Callable

# Called with True once the daemon has read all that came before it, or with False on a loss.
Checkpoint = Callable[[bool], None]

# What the queue itself spends on each frame, so that many tiny frames count for what they cost.
ENTRY_OVERHEAD_BYTES = 100


class Outbox:
    """Not thread-safe: its session holds the lock."""

    def __init__(self) -> None:
        self._entries: deque[tuple[bytes | Checkpoint, bool]] = deque()
        self.size = 0
        self.event_count = 0

    def __bool__(self) -> bool:
        return bool(self._entries)

    def add(self, entry: bytes | Checkpoint, *, is_event: bool = False) -> None:
        self._entries.append((entry, is_event))
        self.size += _size(entry)
        self.event_count += is_event

    def add_first(self, frames: list[bytes]) -> None:
        self._entries.extendleft((frame, False) for frame in reversed(frames))
        self.size += sum(map(_size, frames))

    def take(self, max_bytes: int) -> tuple[list[bytes], Checkpoint | None]:
        """The next frames, about `max_bytes` of them at most, up to the next checkpoint."""
        frames: list[bytes] = []
        floor = self.size - max_bytes
        while self._entries and self.size > floor:
            entry, is_event = self._entries.popleft()
            self.size -= _size(entry)
            self.event_count -= is_event
            if not isinstance(entry, bytes):
                return frames, entry
            frames.append(entry)
        return frames, None

    def keep_only_events(self) -> list[Checkpoint]:
        """Drop what means nothing on a new socket, and hand back the checkpoints among it."""
        checkpoints = [entry for entry, _ in self._entries if not isinstance(entry, bytes)]
        self._entries = deque(item for item in self._entries if item[1])
        self.size = sum(_size(entry) for entry, _ in self._entries)
        return checkpoints


def _size(entry: bytes | Checkpoint) -> int:
    return ENTRY_OVERHEAD_BYTES + (len(entry) if isinstance(entry, bytes) else 0)
