"""seq-reserve: a bound on every seq that was ever given out, for when sessions.db has lost some writes.

A ceiling does not wait for the disk, but this bound does, and so it rises in few, large steps. Beside it
is the number of writes that the store should have, which shows a store that was cut short.

While not one byte can be written, the bound is the name of an empty file beside it: `seq-reserve.<bound>`.
"""

import errno
import glob
import os
import struct
from contextlib import suppress

from appduct.system import open_private
from appduct.system.serving import flush_to_disk, read_at, write_at

_LAYOUT = struct.Struct(">QQ")
_LEAST_STEP, _LARGEST_STEP = 100_000, 2**40
# A bound past this is taken for damage, since it would leave new runs few numbers or none.
_HIGHEST_COUNT = 2**51


class SeqReserve:
    """Raises OSError. The file is written in place, which a full disk allows."""

    def __init__(self, path: str) -> None:
        self._descriptor = open_private(path, os.O_CREAT | os.O_RDWR)
        saved = read_at(self._descriptor, _LAYOUT.size, 0)
        counts: tuple[int, int] = _LAYOUT.unpack(saved.ljust(_LAYOUT.size, b"\0"))
        # A damaged file is as good as none.
        self.bound, self.writes = counts if max(counts) <= _HIGHEST_COUNT else (0, 0)
        self._path, self._synced_bound = path, 0
        names = (found.rpartition(".")[2] for found in glob.glob(f"{glob.escape(path)}.*"))
        self._named_bounds = {int(name) for name in names if name.isdecimal() and int(name) <= _HIGHEST_COUNT}
        self.was_unwritable = bool(self._named_bounds)
        self.bound = max([self.bound, *self._named_bounds])

    def note_write(self, ceiling: int) -> bool:
        """True when the bound has been raised ahead of need, and `sync` is to be called soon."""
        self.writes += 1
        if is_raised := ceiling + _LEAST_STEP // 2 > self.bound:
            self.bound = ceiling + min(max(_LEAST_STEP, ceiling // 2), _LARGEST_STEP)
        try:
            if write_at(self._descriptor, _LAYOUT.pack(self.bound, self.writes), 0) < _LAYOUT.size:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        except OSError:
            os.close(open_private(f"{self._path}.{self.bound}", os.O_CREAT | os.O_WRONLY))
            self._named_bounds.add(self.bound)
            raise
        while self._named_bounds:
            with suppress(FileNotFoundError):
                os.unlink(f"{self._path}.{self._named_bounds.pop()}")
        if ceiling > self._synced_bound:
            self.sync()
        return is_raised

    def sync(self) -> None:
        if (bound := self.bound) > self._synced_bound:
            flush_to_disk(self._descriptor)
            self._synced_bound = bound

    def close(self) -> None:
        os.close(self._descriptor)
