"""A stream of encoded entries, numbered from 1. The latest are kept, so that they can be sent again."""

from collections import deque
from collections.abc import Callable

# What the queue itself spends on each entry, so that many tiny ones count for what they cost.
ENTRY_OVERHEAD_BYTES = 64
# Holds 4,096 entries that total 4 MiB, as the protocol asks, with their overhead.
KEPT_BYTES = 5 * 1024 * 1024
# Stands for an entry that was lost on its way here. Its number is never sent, so readers count it as dropped.
LOST = b""


class Outbox:
    """Not thread-safe. The sent entries and then the unsent ones run without a gap up to `posted`."""

    def __init__(self, on_overflow: Callable[[], None], kept_bytes: int | None = None) -> None:
        """`on_overflow` is called when an unsent entry is lost, and not again until all are sent."""
        self.posted = 0
        self.highest_sent = 0
        self.unsent_bytes = 0
        self.max_unsent_bytes = self._kept_bytes = kept_bytes or KEPT_BYTES
        self._sent: deque[bytes] = deque()
        self._sent_bytes = 0
        self._unsent: deque[bytes] = deque()
        self._on_overflow = on_overflow
        self._is_overflowing = False

    @property
    def next_number(self) -> int:
        """The number of the next entry to be sent."""
        return self.posted - len(self._unsent) + 1

    def add(self, entry: bytes) -> None:
        self._unsent.append(entry)
        self.posted += 1
        self.unsent_bytes += len(entry) + ENTRY_OVERHEAD_BYTES
        if self.unsent_bytes > self.max_unsent_bytes:
            self._overflow()

    def pass_lost(self) -> None:
        """Goes past the lost entries that are next."""
        while self._unsent and self._unsent[0] is LOST:
            self._keep_as_sent([self._unsent.popleft()])

    def peek(self) -> bytes | None:
        return self._unsent[0] if self._unsent else None

    def take(self, last: int, max_bytes: int) -> list[bytes]:
        """The next entries up to the number `last`, as many as fit in `max_bytes` with commas between."""
        first = self.next_number
        taken: list[bytes] = []
        room = max_bytes + 1
        for _ in range(last - first + 1):
            room -= len(self._unsent[0]) + 1
            if room < 0 or self._unsent[0] is LOST:
                break
            taken.append(self._unsent.popleft())
        self._keep_as_sent(taken)
        self.highest_sent = max(self.highest_sent, first + len(taken) - 1)
        return taken

    def continue_after(self, number: int) -> None:
        """Makes the entries above `number` the unsent ones, whether they were sent before or not."""
        ahead = min(number, self.posted) - self.next_number + 1
        self._keep_as_sent([self._unsent.popleft() for _ in range(ahead)])
        again = [self._sent.pop() for _ in range(min(-ahead, len(self._sent)))]
        self._unsent.extendleft(again)
        self._sent_bytes -= _cost(again)
        self.unsent_bytes += _cost(again)

    def renumber(self) -> int:
        """Forgets all that was ever sent, and lowers each number by the highest sent, which it returns."""
        shift = self.highest_sent
        self.continue_after(shift)
        self._forget_sent()
        self.posted -= shift
        self.highest_sent = 0
        return shift

    def rewrite_unsent(self, change: Callable[[bytes], bytes]) -> None:
        changed = [change(entry) for entry in self._unsent]
        self._unsent, self.unsent_bytes = deque(changed), _cost(changed)

    def _keep_as_sent(self, entries: list[bytes]) -> None:
        cost = _cost(entries)
        self.unsent_bytes -= cost
        self._sent_bytes += cost
        self._sent.extend(entries)
        while self._sent_bytes > self._kept_bytes:
            self._sent_bytes -= len(self._sent.popleft()) + ENTRY_OVERHEAD_BYTES
        if not self._unsent:
            self._is_overflowing = False

    def _forget_sent(self) -> None:
        self._sent.clear()
        self._sent_bytes = 0

    def _overflow(self) -> None:
        self._forget_sent()
        while self.unsent_bytes > self.max_unsent_bytes:
            self.unsent_bytes -= len(self._unsent.popleft()) + ENTRY_OVERHEAD_BYTES
        if not self._is_overflowing:
            self._is_overflowing = True
            self._on_overflow()


def _cost(entries: list[bytes]) -> int:
    return sum(map(len, entries)) + len(entries) * ENTRY_OVERHEAD_BYTES
