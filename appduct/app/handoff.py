"""The one way from the program's threads to the socket's thread, for events, logs and actions, in order.

The two sides share no lock. A signal handler can interrupt the program anywhere and call `close`, which
waits for the socket's thread, so that thread must never be waiting for the program.
"""

import threading
import time
from collections import deque
from collections.abc import Callable

from appduct.app.host import Host
from appduct.app.outbox import Outbox

Action = Callable[[], None]

_LONG_QUEUE = 10_000
_PAUSE_SECONDS = 0.001


class Handoff:
    def __init__(self, host: Host, outbox: Outbox, after_each_round: Action) -> None:
        self._host = host
        self._outbox = outbox
        self._after_each_round = after_each_round
        self._items: deque[bytes | Action] = deque()
        self._is_due = False
        # An app that never connects needs no thread: until the first action, posters fill the outbox.
        self._has_thread = False
        self._early_lock = threading.RLock()
        # Once the program has forked, this makes the action that takes what its children have posted so far.
        self.catch_up: Callable[[], Action] | None = None

    def __bool__(self) -> bool:
        return bool(self._items)

    def post(self, event: bytes) -> None:
        if not self._has_thread:
            with self._early_lock:
                if not self._has_thread:
                    self._outbox.add(event)
                    return
        self._append(event)
        if not self._is_due:
            self._wake()

    def offer(self, action: Action) -> None:
        """As `post` does, this starts no thread: until there is one, the action runs on the caller's."""
        if not self._has_thread:
            with self._early_lock:
                if not self._has_thread:
                    action()
                    return
        self._append(action)
        if not self._is_due:
            self._wake()
        elif len(self._items) > _LONG_QUEUE:
            # Several threads that never pause would leave the socket's too little of the interpreter.
            time.sleep(_PAUSE_SECONDS)

    def run(self, action: Action) -> None:
        if not self._has_thread:
            with self._early_lock:
                self._has_thread = True
        self._append(action)
        self._wake()

    def run_unhurried(self, action: Action) -> None:
        """Keeps the action's place in the order, and saves the cost of waking the thread for it."""
        self._append(action)

    def abandon(self) -> None:
        """Drops all that is handed over, now and later."""
        self._items = deque(maxlen=0)

    def _append(self, item: bytes | Action) -> None:
        if self.catch_up:
            self._items.append(self.catch_up())
        self._items.append(item)

    def _wake(self) -> None:
        self._is_due = True
        self._host.call_soon(self._receive)

    def _receive(self) -> None:
        self._is_due = False
        take, add = self._items.popleft, self._outbox.add
        for _ in range(len(self._items)):
            item = take()
            if isinstance(item, bytes):
                add(item)
            else:
                item()
        self._after_each_round()
