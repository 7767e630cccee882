"""Timers that a jump of the wall clock does not move. The reactor's own run on the wall clock."""

import heapq
import math
import threading
import time
from collections.abc import Callable
from itertools import count
from typing import Any

from twisted.logger import Logger

from appduct.core.interfaces import Timer, stop
from appduct.system.serving import steady_seconds

_WATCH_SECONDS = 0.25

_log = Logger()


class _SteadyTimer:
    __slots__ = ("_clock", "args", "function")

    def __init__(
        self, clock: "SteadyClock", function: Callable[..., object], args: tuple[object, ...]
    ) -> None:
        self._clock, self.args = clock, args
        self.function: Callable[..., object] | None = function

    def active(self) -> bool:
        return self.function is not None

    def cancel(self) -> None:
        self.function, self.args = None, ()
        self._clock.timers_set -= 1


class SteadyClock:
    """Keeps one call in the reactor, for its earliest timer."""

    seconds = staticmethod(steady_seconds)
    wall_time = staticmethod(time.time)

    def __init__(self, reactor: Any) -> None:
        self._reactor = reactor
        self.timers_set = 0
        self._heap: list[tuple[float, int, _SteadyTimer]] = []
        self._order = count()
        self._wake: Timer | None = None
        self._wakes_at = math.inf
        threading.Thread(target=self._watch, daemon=True).start()

    def callLater(self, delay: float, callable: Callable[..., object], /, *args: object) -> _SteadyTimer:
        timer, due = _SteadyTimer(self, callable, args), steady_seconds() + delay
        self.timers_set += 1
        if len(self._heap) > 2 * self.timers_set + 256:
            self._heap[:] = [entry for entry in self._heap if entry[2].function]
            heapq.heapify(self._heap)
        heapq.heappush(self._heap, (due, next(self._order), timer))
        if due < self._wakes_at:
            self._wake_at(due)
        return timer

    def _wake_at(self, due: float) -> None:
        stop(self._wake)
        self._wakes_at = due
        self._wake = self._reactor.callLater(max(0, due - steady_seconds()), self._run_due)

    def _run_due(self) -> None:
        """A jump forward only calls this early."""
        heap, now = self._heap, steady_seconds()
        while heap and (heap[0][0] < now or not heap[0][2].function):
            timer = heapq.heappop(heap)[2]
            if function := timer.function:
                args = timer.args
                timer.cancel()
                try:
                    function(*args)
                except Exception:
                    _log.failure("A timer failed")
        self._wakes_at = math.inf
        if heap:
            self._wake_at(heap[0][0])

    def _watch(self) -> None:
        """After a jump back the reactor would oversleep, and only another thread can wake it."""
        while True:
            time.sleep(_WATCH_SECONDS)
            if steady_seconds() > self._wakes_at:
                self._reactor.callFromThread(self._run_due)
