"""Carries sessions from one daemon to the next."""

import os
from contextlib import suppress

from twisted.application.internet import TimerService
from twisted.application.service import MultiService
from twisted.logger import Logger

from appduct.core.remembered import AliasRecord, Pairing, PeerRecord, Record
from appduct.core.run import Run
from appduct.core.sessions import Sessions
from appduct.daemon.retained_file import restore_retained, write_retained
from appduct.daemon.store import SessionStore
from appduct.daemon.store_records import DaemonRecord, SessionRecord, session_record

# The two clocks drift apart a little without the machine having restarted.
_SAME_BOOT_SECONDS = 5
# More sessions than lost writes can have held, so that no cursor takes a new one for one of those.
_LOST_SERIALS = 1_000_000

_log = Logger(namespace="appduct")


class Restarts(MultiService):
    def __init__(
        self, sessions: Sessions, store: SessionStore, retained_path: str, wss_port: int, web_port: int
    ) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._sessions, self._store, self._retained_path = sessions, store, retained_path
        self._ports = wss_port, web_port
        # After a kill, apps get their grace and at most this much more.
        self._heartbeat_seconds = sessions.config.grace_seconds / 20
        # What the stop could not save, in sentences.
        self.unsaved: list[str] = []

    def restore(self) -> None:
        """Call this once nothing can stop the start any more, since it erases what it loads."""
        sessions, store = self._sessions, self._store
        loaded, store.loaded = store.loaded, []
        sessions.lowest_start = store.daemon.lowest_start
        if store.daemon.store_id is not None:
            sessions.store_id = store.daemon.store_id
        is_whole = self._check_whole()
        self._restore_remembered([each for each in loaded if isinstance(each, Record)])
        records = [each for each in loaded if isinstance(each, SessionRecord)]
        for record in records:
            self._restore_session(record, is_whole)
        store.latest_serial = max(store.latest_serial, sessions.latest_serial)
        sessions.latest_serial = store.latest_serial = store.latest_serial + (
            0 if is_whole else _LOST_SERIALS
        )
        self._restore_events()
        for record in sorted(records, key=lambda record: record.identity.claimed_at):
            self._ask_again_for_lost_events(record)
            self._await_app(record)
        for link in store.daemon.links:
            sessions.links.add(link)
        # What only a clean stop keeps would be stale after a kill, so it leaves the store now.
        store.save_records([self._daemon_record(), *map(session_record, sessions.by_id.values())])
        store.sync_now()
        if records:
            _log.info(
                "Restored {count} of {stored} stored sessions", count=len(sessions.by_id), stored=len(records)
            )
        heartbeat = TimerService(self._heartbeat_seconds, lambda: store.save_records([self._daemon_record()]))
        heartbeat.clock = sessions.clock
        heartbeat.setServiceParent(self)

    def stopService(self) -> None:
        sessions, store = self._sessions, self._store
        store.finish_writing()
        daemon = self._daemon_record()
        daemon.links, daemon.booted_at = list(sessions.links), None
        store.save_records(
            [daemon, *(session_record(each, is_stopping=True) for each in sessions.by_id.values())]
        )
        if store.is_behind:
            self.unsaved.append(
                f"The sessions could not be saved in {store.path}, so apps may have to pair again."
            )
        store.close()
        try:
            write_retained(self._retained_path, sessions.by_id.values())
        except OSError as error:
            self.unsaved.append(
                f"The retained events could not be saved ({error.strerror}), and count as dropped."
            )
        for sentence in self.unsaved:
            _log.error("{sentence}", sentence=sentence)
        super().stopService()  # type: ignore[no-untyped-call]

    def _booted_at(self) -> float:
        return self._sessions.clock.wall_time() - self._sessions.clock.seconds()

    def _daemon_record(self) -> DaemonRecord:
        alive_until = self._sessions.clock.wall_time() + self._heartbeat_seconds
        return DaemonRecord(
            *self._ports,
            alive_until=alive_until,
            booted_at=self._booted_at(),
            lowest_start=self._sessions.lowest_start,
            store_id=self._sessions.store_id,
        )

    def _check_whole(self) -> bool:
        store, booted_at = self._store, self._store.daemon.booted_at
        if store.has_lost_writes:
            cause = "lacks its latest writes, so some apps may have to pair again"
        elif booted_at is not None and abs(booted_at - self._booted_at()) > _SAME_BOOT_SECONDS:
            cause = "may lack its latest writes, since the machine stopped while it was open"
        else:
            return True
        self._sessions.lowest_start = store.reserve.bound
        _log.error(
            "The session store {cause}. So that no seq is used twice, "
            "new runs and sessions number on from {bound}.",
            cause=cause,
            bound=store.reserve.bound,
        )
        return False

    def _restore_remembered(self, records: list[Record]) -> None:
        sessions = self._sessions
        for record in sorted(records, key=lambda record: record.used_at):
            if record.expires_at <= sessions.clock.wall_time():
                self._store.forget(record)
            elif isinstance(record, Pairing):
                sessions.pairings.by_key[record.key] = record
            elif isinstance(record, AliasRecord):
                sessions.former_aliases.by_key[record.key] = record
            elif isinstance(record, PeerRecord):
                sessions.peers.allowed.by_key[record.key] = record

    def _restore_session(self, record: SessionRecord, is_whole: bool) -> None:
        if not is_whole:
            record.suspend_reason = None
        for numbers in record.streams.values():
            if not is_whole:
                numbers.latest, numbers.ceiling = None, max(numbers.ceiling, self._store.reserve.bound)
            elif record.suspend_reason == "app_closed" and numbers.latest is not None:
                numbers.ceiling = numbers.latest
        run = Run(number=record.run.number, id=record.run.id, instance=record.run.instance)
        session = self._sessions.add(record.identity, record.serial, run, record.streams)
        if session.calls.latest and not (is_whole and self._store.daemon.booted_at is None):
            session.calls.mark_interruption(0)
        session.tokens.resume_hashes, session.tokens.are_kept = record.token_hashes, record.keeps_pairing
        session.tools.is_known = session.declared_events.is_known = False
        if record.tools is not None:
            policy = self._sessions.config.policy
            session.tools.replace(session.tool_entry(tool, policy) for tool in record.tools)
        if record.events is not None:
            session.declared_events.replace(record.events)

    def _ask_again_for_lost_events(self, record: SessionRecord) -> None:
        """A daemon that is killed as it stops or starts can leave a session without its retained events."""
        events = self._sessions.by_id[record.identity.id].events
        if record.run.id and record.suspend_reason != "app_closed" and not events.buffer.size:
            events.ask_again()

    def _await_app(self, record: SessionRecord) -> None:
        sessions, now = self._sessions, self._sessions.clock.wall_time()
        session = sessions.by_id[record.identity.id]
        left_at = record.suspended_at or min(self._store.daemon.alive_until, now)
        # An app that lost its socket cannot have come back while there was no daemon.
        is_gone = record.suspend_reason == "app_closed" and record.streams["event"].latest is not None
        sessions.detach(session, "app_closed" if is_gone else "daemon_restart", left_at)
        if left_at + sessions.config.grace_seconds <= now:
            sessions.expire(session)

    def _restore_events(self) -> None:
        try:
            restore_retained(self._retained_path, self._sessions.by_id)
        except FileNotFoundError:
            return
        except (OSError, ValueError) as error:
            _log.error("The retained events are damaged ({error}), and count as dropped.", error=str(error))
        with suppress(OSError):
            os.unlink(self._retained_path)
