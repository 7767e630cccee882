"""The audit files: one line for each call, one file for each UTC day."""

import os
import re
import tempfile
import time
from contextlib import suppress
from io import FileIO
from itertools import groupby

from twisted.application.internet import TimerService
from twisted.application.service import MultiService
from twisted.logger import Logger

from appduct.core.audit import AuditLine
from appduct.core.config import Config
from appduct.core.interfaces import Clock, iso_time
from appduct.daemon.logs import Batch, printable_lines
from appduct.protocol.contract import AuditStatus
from appduct.system import make_directory, open_private
from appduct.system.serving import CAN_LIMIT_FILE_SIZE, write_at

_DAY_SECONDS = 24 * 3600
_DAY_FILE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}\.jsonl")

_log = Logger(namespace="appduct")


class AuditLog(MultiService):
    def __init__(self, directory: str, config: Config, clock: Clock) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._directory, self._config, self._clock = directory, config, clock
        self.lines = Batch[AuditLine](clock, "the audit log", self._write)
        self._failed_prunes = 0
        # Holds a descriptor for the first line, which may come when there are none left.
        self._file: FileIO | None = FileIO(os.devnull)
        pruning = TimerService(_DAY_SECONDS, self._prune)
        pruning.clock = clock
        pruning.setServiceParent(self)

    def stopService(self) -> None:
        self.lines.flush()
        self._close()
        super().stopService()  # type: ignore[no-untyped-call]

    def status(self) -> AuditStatus:
        self.lines.flush()
        sizes = []
        with suppress(OSError):
            sizes = [entry.stat().st_size for entry in self._day_files()]
        failed_writes = self.lines.failures.count
        return AuditStatus(
            self._directory,
            failed_writes,
            self._failed_prunes,
            self._config.audit_retention_days,
            len(sizes),
            sum(sizes),
        )

    def problem(self) -> str | None:
        """Tries the disk, since the last call may have been long ago."""
        today = os.path.join(self._directory, f"{iso_time(self._clock.wall_time())[:10]}.jsonl")
        try:
            make_directory(self._directory)
            size = os.fstat(self._open(today).fileno()).st_size if os.path.lexists(today) else 0
            with tempfile.TemporaryFile(dir=self._directory) as probe:
                write_at(probe.fileno(), b"\n", size if CAN_LIMIT_FILE_SIZE else 0)
        except OSError as error:
            return f"The audit log in {self._directory} cannot be written: {error.strerror}."
        return None

    def _write(self, lines: list[AuditLine]) -> None:
        for day, of_day in groupby(lines, lambda line: line.ts[:10]):
            file = self._open(os.path.join(self._directory, f"{day}.jsonl"))
            data = printable_lines(list(of_day))
            written = file.write(data)
            if written < len(data):
                # Half a line would spoil the next one too.
                file.truncate(file.tell() - written)
                raise OSError("the disk is full")

    def _open(self, path: str) -> FileIO:
        """The file stays open, so that lines are written even when descriptors have run out."""
        with suppress(OSError):
            if self._file and os.path.samestat(os.stat(path), os.fstat(self._file.fileno())):
                return self._file
        self._close()
        make_directory(self._directory)
        self._file = FileIO(path, "a", opener=open_private)
        return self._file

    def _close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None

    def _day_files(self) -> list[os.DirEntry[str]]:
        with os.scandir(self._directory) as entries:
            return [entry for entry in entries if _DAY_FILE.fullmatch(entry.name)]

    def _prune(self) -> None:
        oldest_kept = time.gmtime(self._clock.wall_time() - self._config.audit_retention_days * _DAY_SECONDS)
        expired: list[os.DirEntry[str]] = []
        try:
            make_directory(self._directory)
            expired = [
                entry for entry in self._day_files() if entry.name < time.strftime("%Y-%m-%d", oldest_kept)
            ]
        except OSError as error:
            self._prune_failed(error)
        for entry in expired:
            try:
                os.unlink(entry.path)
            except OSError as error:
                self._prune_failed(error)

    def _prune_failed(self, error: OSError) -> None:
        self._failed_prunes += 1
        _log.error("Cannot prune the audit log: {error}", error=str(error))
