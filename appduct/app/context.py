"""A handler's view of its call."""

import threading
from collections.abc import Callable


class ToolContext:
    """Usable from any thread."""

    def __init__(self, report_progress: Callable[[float | None, str | None], None]) -> None:
        self._report_progress = report_progress
        self._cancelled = threading.Event()
        self._lock = threading.Lock()
        self._on_cancel: list[Callable[[], object]] = []

    @property
    def cancelled(self) -> bool:
        """True after the deadline, a cancel or a lost socket. The result will be discarded."""
        return self._cancelled.is_set()

    def wait_cancelled(self, timeout: float | None = None) -> bool:
        """Sleep until the call is cancelled (True) or `timeout` seconds have passed (False)."""
        return self._cancelled.wait(timeout)

    def progress(self, progress: float | None = None, message: str | None = None) -> None:
        """Tell the caller how far the work is. It does nothing once the call is over."""
        self._report_progress(progress, message)

    def _when_cancelled(self, action: Callable[[], object]) -> None:
        with self._lock:
            if not self.cancelled:
                self._on_cancel.append(action)
                return
        action()

    def _cancel(self) -> None:
        with self._lock:
            self._cancelled.set()
        for action in self._on_cancel:
            action()
