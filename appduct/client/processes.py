"""Which apps a test run has started itself, going by their processes."""

import os

from appduct.system import parent_pids, starter_pid


class Processes:
    """The machine's processes at one moment."""

    def __init__(self) -> None:
        self._parents = parent_pids()

    @property
    def has_children(self) -> bool:
        return os.getpid() in self._parents.values()

    def is_ours(self, pid: int | None) -> bool:
        return self._descends(pid, os.getpid())

    def is_another_workers(self, pid: int | None) -> bool:
        """The workers of pytest-xdist are the children of one process."""
        if not is_a_worker() or self.is_ours(pid):
            return False
        return self._descends(pid, starter_pid(self._parents))

    def _descends(self, pid: int | None, ancestor: int) -> bool:
        for _ in self._parents:
            if not pid or pid == ancestor:
                break
            pid = self._parents.get(pid)
        return pid == ancestor


def is_a_worker() -> bool:
    return "PYTEST_XDIST_WORKER" in os.environ
