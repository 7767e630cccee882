"""Which apps a test run has started itself, going by their processes."""

import glob
import os
import subprocess
from contextlib import suppress
from pathlib import Path


class Processes:
    """The machine's processes at one moment."""

    def __init__(self) -> None:
        self._parents = _parents()

    @property
    def has_children(self) -> bool:
        return os.getpid() in self._parents.values()

    def is_ours(self, pid: int | None) -> bool:
        return self._descends(pid, os.getpid())

    def is_another_workers(self, pid: int | None) -> bool:
        """The workers of pytest-xdist are the children of one process."""
        if not is_a_worker() or self.is_ours(pid):
            return False
        return self._descends(pid, os.getppid())

    def _descends(self, pid: int | None, ancestor: int) -> bool:
        for _ in self._parents:
            if not pid or pid == ancestor:
                break
            pid = self._parents.get(pid)
        return pid == ancestor


def is_a_worker() -> bool:
    return "PYTEST_XDIST_WORKER" in os.environ


def _parents() -> dict[int, int]:
    """Linux may have no `ps`, and macOS has no /proc."""
    parents = {}
    for stat in map(Path, glob.glob("/proc/[0-9]*/stat")):
        with suppress(OSError, IndexError):  # It has just ended.
            parents[int(stat.parent.name)] = int(stat.read_bytes().rpartition(b")")[2].split()[1])
    if not parents:
        with subprocess.Popen(["ps", "-A", "-o", "pid=", "-o", "ppid="], stdout=subprocess.PIPE) as ps:
            rows = map(bytes.split, ps.communicate()[0].splitlines())
        parents = {int(pid): int(parent) for pid, parent in rows if int(pid) != ps.pid}
    return parents
