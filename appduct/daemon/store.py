"""sessions.db: what the next daemon needs to take this one's apps back."""

import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import msgspec
from twisted.logger import Logger

from appduct.core.interfaces import Clock, Timer, stop
from appduct.core.remembered import Record
from appduct.core.session import Session
from appduct.daemon.logs import Failures
from appduct.daemon.seq_reserve import SeqReserve
from appduct.daemon.store_migrations import migrated
from appduct.daemon.store_records import (
    FORMAT,
    AnyRecord,
    DaemonRecord,
    SessionRecord,
    WriteCount,
    decode_records,
    key_of,
    session_record,
)
from appduct.daemon.syncing import GroupedSyncs, InBackground
from appduct.protocol.contract import StoreStatus
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir
from appduct.system import open_private
from appduct.system.serving import flush_to_disk

_RETRY_SECONDS = 1
# The write-ahead log is moved into the database after this many writes, at a few megabytes.
_WRITES_A_CHECKPOINT = 500
# What reading a damaged store can raise. A record of an earlier format is reshaped before it is checked.
_DAMAGE = (
    sqlite3.DatabaseError,
    msgspec.DecodeError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    RecursionError,
)

_log = Logger(namespace="appduct")


class SessionStore:
    """A write survives a kill once it returns, and a power cut once `when_synced` has called back.

    One that fails is counted, and tried again. One that comes during a checkpoint is made after it, and
    until then the reserve's count of writes shows that it is missing.
    """

    def __init__(
        self, state: StateDir, clock: Clock, advertised_address: str, in_background: InBackground
    ) -> None:
        self.path, self._clock = state.file("sessions.db"), clock
        self.failures = Failures("the session store")
        self.loaded: list[AnyRecord] = []
        self._unwritten: dict[str, bytes | None] = {}
        self._highest_ceiling = 0
        self._retry: Timer | None = None
        self._database: sqlite3.Connection | None = None
        # Kept open, so that a sync needs no free descriptor.
        self._log_descriptor: int | None = None
        self._is_closed = self._is_checkpointing = self._is_finishing = False
        self._writes_in_log = 0
        self._syncs = GroupedSyncs(in_background, self._next_sync, self._synced)
        # Held by the thread that syncs, so that nothing is closed under it.
        self._files_in_use = threading.Lock()
        try:
            self.reserve = SeqReserve(state.file("seq-reserve"))
            self._load(advertised_address)
        except OSError as error:
            raise AppductError(
                "connection_error", f"Cannot open {error.filename}: {error.strerror}."
            ) from None
        except _DAMAGE as error:
            self._disconnect()
            self._recover_from(error)
        self.daemon = next((each for each in self.loaded if isinstance(each, DaemonRecord)), DaemonRecord())
        written = next((each for each in self.loaded if isinstance(each, WriteCount)), WriteCount(0))
        self.latest_serial = written.latest_serial
        self.has_lost_writes = written.count < self.reserve.writes or self.reserve.was_unwritable
        self.reserve.writes = max(written.count, self.reserve.writes)

    @property
    def is_behind(self) -> bool:
        return bool(self._unwritten)

    def save(self, session: Session) -> None:
        self.save_records([session_record(session)])

    def forget_session(self, session_id: str) -> None:
        self._unwritten[session_id] = None
        self._write()
        self._syncs.request()

    def keep(self, record: Record) -> None:
        self.save_records([record])
        self._syncs.request()

    def forget(self, record: Record) -> None:
        self._unwritten[key_of(record)] = None
        self._write()
        self._syncs.request()

    def save_records(self, records: Iterable[DaemonRecord | SessionRecord | Record]) -> None:
        for record in records:
            self._unwritten[key_of(record)] = msgspec.json.encode(record)
            if isinstance(record, SessionRecord):
                ceilings = (numbers.ceiling for numbers in record.streams.values())
                self._highest_ceiling = max(self._highest_ceiling, *ceilings)
                self.latest_serial = max(self.latest_serial, record.serial)
        self._write()

    def when_synced(self, then: Callable[[], object]) -> None:
        self._syncs.request(then)

    def sync_now(self) -> None:
        try:
            self._checkpoint()
        except (sqlite3.Error, OSError) as error:
            self.failures.add(error)

    def problem(self) -> str | None:
        """Tries the disk, since the last write may have been long ago."""
        self._write()
        return self.failures.ongoing and f"The store {self.path} cannot be written: {self.failures.ongoing}."

    def status(self) -> StoreStatus:
        return StoreStatus(self.path, self.failures.count)

    def close(self) -> None:
        """The file is the next daemon's from here on."""
        with self._files_in_use:
            self._is_closed = self._is_finishing = True
            stop(self._retry)
            self._disconnect()
            self.reserve.close()

    def finish_writing(self) -> None:
        """Makes the writes that a checkpoint is holding up, and lets no other begin."""
        with self._files_in_use:
            self._is_checkpointing, self._is_finishing = False, True
            self._write()

    def _next_sync(self) -> Callable[[], None]:
        is_due = self._writes_in_log >= _WRITES_A_CHECKPOINT and not self._is_finishing
        self._is_checkpointing = is_due

        def sync() -> None:
            with self._files_in_use:
                if not self._is_finishing:
                    (self._checkpoint if is_due else self._sync_log)()

        return sync

    def _sync_log(self) -> None:
        self.reserve.sync()
        if self._log_descriptor is not None:
            flush_to_disk(self._log_descriptor)

    def _checkpoint(self) -> None:
        self._writes_in_log = 0
        self.reserve.sync()
        if self._database:
            self._database.execute("PRAGMA wal_checkpoint")
            # The first write after a checkpoint waits for the disk too, so it is made here.
            self._database.execute(f"PRAGMA user_version = {FORMAT}")

    def _synced(self, error: Exception | None) -> None:
        if error:
            self.failures.add(error)
        if self._is_checkpointing:
            self._is_checkpointing = False
            self._write()

    def _connect(self) -> sqlite3.Connection:
        # SQLite gives its journal the permissions of the database.
        os.close(open_private(self.path, os.O_CREAT | os.O_RDWR))
        database = self._database = sqlite3.connect(self.path, timeout=1, check_same_thread=False)
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        if (version := _format_of(database)) > FORMAT:
            self._disconnect()
            raise AppductError(
                "validation_error",
                f"{self.path} has format {version}, from a newer appduct; this one reads format {FORMAT}. "
                "Upgrade, or move that file away and pair the apps again.",
            )
        # A commit then survives the process being killed, without waiting for the disk.
        database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -512;"
            "PRAGMA wal_autocheckpoint = 0; PRAGMA checkpoint_fullfsync = ON;"
        )
        if version == 0:
            database.executescript(
                "BEGIN; CREATE TABLE records (key TEXT PRIMARY KEY, record BLOB NOT NULL);"
                f"PRAGMA user_version = {FORMAT}; COMMIT;"
            )
        self._log_descriptor = open_private(f"{self.path}-wal", os.O_CREAT | os.O_RDWR)
        return database

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
            self._database = None
        if self._log_descriptor is not None:
            os.close(self._log_descriptor)
            self._log_descriptor = None

    def _load(self, advertised_address: str) -> None:
        # SQLite would take an empty file for a new store.
        if os.path.isfile(self.path) and not os.path.getsize(self.path):
            raise ValueError("it is empty")
        database = self._connect()
        rows = database.execute("SELECT record, key FROM records ORDER BY rowid").fetchall()
        if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError("it fails its integrity check")
        if is_outdated := (version := _format_of(database)) < FORMAT:
            rows = migrated(rows, version, advertised_address)
        loaded = decode_records(rows)
        if is_outdated:
            with database:
                database.execute("BEGIN")
                database.executemany("UPDATE records SET record = ? WHERE key = ?", rows)
                database.execute(f"PRAGMA user_version = {FORMAT}")
        self.loaded = loaded

    def _recover_from(self, error: Exception) -> None:
        cause = getattr(error, "sqlite_errorname", "")
        if cause.startswith(
            ("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_BUSY", "SQLITE_CANTOPEN", "SQLITE_READONLY")
        ):
            # The file itself may be sound, so its sessions are not given up.
            raise AppductError("connection_error", f"Cannot open {self.path}: {error}.") from None
        aside = f"{self.path}.damaged-{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime(self._clock.wall_time()))}"
        while os.path.exists(aside):
            aside += "+"
        for suffix in "", "-wal":
            with suppress(FileNotFoundError):
                os.rename(self.path + suffix, aside + suffix)
        _log.error(
            "The session store is damaged ({error}). It is set aside as {aside}; starting with no sessions.",
            error=str(error),
            aside=aside,
        )

    def _write(self) -> None:
        stop(self._retry)
        if self._is_closed:
            return
        count = WriteCount(self.reserve.writes + 1, self.latest_serial)
        self._unwritten[key_of(count)] = msgspec.json.encode(count)
        try:
            try:
                if not self._is_checkpointing:
                    self._commit()
            finally:
                is_raised = self.reserve.note_write(self._highest_ceiling)
        except (sqlite3.Error, OSError) as error:
            self.failures.add(error)
            self._retry = self._clock.callLater(_RETRY_SECONDS, self._write)
            return
        if not self._is_checkpointing:
            self._unwritten.clear()
            self.failures.end_run()
            self._writes_in_log += 1
        if is_raised or self._writes_in_log == _WRITES_A_CHECKPOINT:
            self._syncs.request()

    def _commit(self) -> None:
        with self._database or self._connect() as database:
            for key, record in self._unwritten.items():
                if record is None:
                    database.execute("DELETE FROM records WHERE key = ?", (key,))
                else:
                    database.execute(
                        "INSERT INTO records VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET record = ?2",
                        (key, record),
                    )


def _format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])
