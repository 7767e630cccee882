"""The life of sessions: opened, suspended, continued and ended."""

import secrets
from collections.abc import Callable, Mapping
from typing import Any

from msgspec import UNSET, UnsetType
from msgspec.json import encode
from msgspec.structs import replace

from appduct.core.aliases import Numbering
from appduct.core.buffer import Budget, Buffer
from appduct.core.choosing import choosable, roll_call
from appduct.core.config import Config
from appduct.core.ended import EndedSessions
from appduct.core.feed import Feed
from appduct.core.held_reads import HeldReads
from appduct.core.identity import Identity
from appduct.core.interfaces import AppSocket, Clock
from appduct.core.links import Links
from appduct.core.peers import Peers
from appduct.core.phases import Phase, Trigger
from appduct.core.redaction import Redactor
from appduct.core.registry import Registry
from appduct.core.remembered import REMEMBERED_SECONDS, AliasRecord, Pairings, Remembered, Store
from appduct.core.run import Run
from appduct.core.session import POSTED, RELAUNCH_SECONDS, Absence, Observer, Session
from appduct.core.stream import Numbers, Stream
from appduct.protocol.closes import Close
from appduct.protocol.contract import EventKind, SessionEntry, StreamName, SuspendReason
from appduct.protocol.errors import AppductError
from appduct.protocol.frames import Opening, SessionAck
from appduct.protocol.link import base64url
from appduct.protocol.text import quoted
from appduct.protocol.tokens import new_token, token_hash

_DOUBTED_SECONDS = 5
_HOW_TO_CONNECT = (
    " Start the app. In a Vite, Next.js, Expo or React Native project, "
    "`appduct init` shows the one line that connects it. Any other app is paired once."
)


class Sessions:
    def __init__(
        self, config: Config, clock: Clock, feed: Feed, store: Store, is_running: Callable[[int], bool]
    ) -> None:
        self.is_running = is_running
        self.config, self.clock, self.feed, self.store = config, clock, feed, store
        self.links = Links(clock, feed)
        self.pairings = Pairings(clock, store)
        self.peers = Peers(clock, store)
        self.former_aliases = Remembered[AliasRecord](clock, store)
        self.budgets = {name: Budget(*limits) for name, limits in config.buffer_limits().items()}
        self.held_reads = HeldReads(clock)
        self.redactor = Redactor(config.redact_keys)
        self.by_id: dict[str, Session] = {}
        self.by_alias: dict[str, Session] = {}
        self.by_app: dict[str, dict[Session, None]] = {}
        # Has those that have ended too, for as long as anything is kept of them.
        self.by_serial: dict[int, Session] = {}
        self.ended = EndedSessions(self.by_serial)
        self.latest_serial = 0
        # Tells this state directory's cursors from another's.
        self.store_id = secrets.randbits(32)
        self.active: dict[Session, None] = {}
        # They hear of each session that becomes ready.
        self.observers: dict[Observer, None] = {}
        # A new session numbers on from this at least. It is 0 unless the store has lost something.
        self.lowest_start = 0
        self._away_by_model: dict[str, dict[Session, None]] = {}
        self._numbering = Numbering()
        # The session that each alias was last taken from.
        self._lenders: dict[str, Session] = {}

    def find(self, selector: str) -> Session | None:
        by_id = self.by_id
        return (
            by_id.get(selector) or by_id.get(self.links.session_of(selector)) or self.by_alias.get(selector)
        )

    def select(self, selector: str | UnsetType) -> Session:
        if selector is not UNSET:
            session = self.find(selector)
            if session is None:
                raise self.unknown(selector)
            return session
        candidates = choosable(self.active, self.by_id.values())
        if len(candidates) == 1:
            return candidates[0]
        if any(
            each.socket or each.has_just_left or each.suspend_reason == "app_backgrounded"
            for each in candidates
        ):
            raise AppductError("ambiguous_session", f"Name one of these sessions: {roll_call(candidates)}.")
        raise self.none_connected()

    def none_connected(self) -> AppductError:
        advice = self.peers.remark() or _HOW_TO_CONNECT
        others = f" These can be named: {roll_call(self.by_id.values())}." if self.by_id else ""
        return AppductError("no_session", f"No app is connected.{advice}{others}")

    def unknown(self, selector: str) -> AppductError:
        if selector in self.links.by_id:
            message = f"No app has claimed the link {selector} yet."
        elif self.links.has_expired(selector):
            message = f"The link {selector} expired before an app claimed it."
        else:
            others = f"There are: {roll_call(self.by_id.values())}" if self.by_id else "No app is connected"
            message = f"No session has the id or alias {quoted(selector)}. {others}.{self.peers.remark()}"
            if self.ended.find(selector):
                message += " The timeline still has the history of the one that expired."
        return AppductError("unknown_session", message)

    def free_alias(self, base: str) -> str:
        return self._numbering.free_alias(base, self.by_alias)

    def add(self, identity: Identity, serial: int, run: Run, stored: Mapping[StreamName, Numbers]) -> Session:
        # The daemon numbers calls by itself, whichever run takes them.
        streams = {
            name: Stream[Any](Buffer(budget), run if name in POSTED else Run(), stored.get(name) or Numbers())
            for name, budget in self.budgets.items()
        }
        session = Session(identity=identity, serial=serial, clock=self.clock, run=run, streams=streams)
        self.by_id[identity.id] = self.by_alias[identity.alias] = self.by_serial[serial] = session
        self.latest_serial = max(self.latest_serial, serial)
        self.by_app.setdefault(identity.origin.app, {})[session] = None
        return session

    def open(self, identity: Identity, run: Run) -> Session:
        """A new session. It numbers on from any session whose cursors a reader may bring to it."""
        earlier = [(dict.fromkeys(POSTED, self.lowest_start), True)]
        if record := self.former_aliases.get(identity.alias):
            earlier.append((record.highest_seqs, record.was_interrupted))
        if away := self._away_by_model.get(identity.device.get("model", "")):
            twin = next(reversed(away))
            earlier.append((twin.highest_seqs(), not twin.has_closed_cleanly))
        session = self.add(identity, self.latest_serial + 1, run, {})
        self.ended.hand_on(session)
        for name in POSTED:
            seq, was_interrupted = max((seqs.get(name, 0), was_broken) for seqs, was_broken in earlier)
            if seq:
                session.streams[name].number_on(seq, was_interrupted)
        return session

    def relaunch(self, session: Session, identity: Identity, run: Run) -> dict[str, int]:
        """Gives the session to a new run, and returns what subscribers are told of that."""
        former, now, was_interrupted = session.run, self.clock.wall_time(), not session.has_closed_cleanly
        if session.socket is not None:
            session.socket.abandon()
            self.detach(session, "connection_lost", now)
        if was_interrupted and former.id and not session.identity.origin.is_named:
            self.pairings.displace(session, self.config.grace_seconds)
        run.number, run.has_declared = former.number + 1, False
        run.former_tools = frozenset(session.tools.by_name)
        run.displaced_pid = session.identity.origin.pid if was_interrupted else former.displaced_pid
        self._forget_absence(session)
        record = self.former_aliases.get(identity.alias) if identity.alias != session.identity.alias else None
        self._reidentify(session, identity)
        session.run = run
        interrupted_at = session.absence.since if session.absence and was_interrupted else None
        for name in POSTED:
            stream = session.streams[name]
            stream.relaunch(run, now, interrupted_at, record.highest_seqs.get(name, 0) if record else 0)
            if run.began_at - session.called_at >= RELAUNCH_SECONDS:
                stream.start_waits_at(stream.latest)
        news = {"relaunchedAfter": session.events.latest, "run": run.number}
        return news | {"interruptedAfter": session.events.latest} if was_interrupted else news

    def give_up_alias(self, session: Session) -> None:
        """The session lives on, numbered, and gets the alias back if it outlasts the one that takes it."""
        self._lenders[session.identity.alias] = session
        self._rename(session, self.free_alias(session.identity.base_alias))

    def attach(self, session: Session, socket: AppSocket, frame: Opening) -> None:
        self._forget_absence(session)
        is_stale = not (session.run.has_declared and session.tools.is_known)
        holds_calls = is_stale or session.in_flight or session.suspend_reason == "daemon_restart"
        session.move(Trigger.RETURNS if holds_calls else Trigger.CONNECTS)
        session.socket, session.absence, session.tokens.are_kept = socket, None, frame.keeps_pairing
        session.run.signs_of_life += 1
        self.active[session] = None
        identity = session.identity
        token = base64url(new_token(needs_proof=identity.origin.transport == "web"))
        session.tokens.resume_hashes.insert(0, token_hash(token))
        keepalive, grace = self.config.keepalive_interval_seconds, self.config.grace_seconds
        ack = SessionAck(identity.id, "ok", identity.alias, token, keepalive, grace, True)
        if frame.run:
            ack.events_received = session.events.acknowledge(frame.posted)
            ack.logs_received = session.logs.acknowledge(frame.logs_posted)
        if frame.instance and session.run.instance not in (None, frame.instance):
            ack.instance = session.run.instance or UNSET
        self.store.save(session)
        socket.send_frame(encode(ack))

    def suspend(self, session: Session, reason: SuspendReason) -> None:
        self.detach(session, reason, self.clock.wall_time())
        self.store.save(session)
        self.announce(session, "session_suspended", {"reason": reason} | session.break_news())
        alias, pid = session.identity.alias, session.identity.origin.pid
        has_exited = reason == "app_closed" or (
            reason == "connection_lost" and pid and not self.is_running(pid)
        )
        if has_exited and (lender := self._lenders.pop(alias, None)) and lender.socket is not None:
            self._rename(session, self.free_alias(session.identity.base_alias))
            self._rename(lender, alias)

    def detach(self, session: Session, reason: SuspendReason, at: float) -> None:
        """Makes the session wait for its app, for what is left of the grace that began at `at`."""
        session.move(Trigger.LOSES_SOCKET)
        absent_for = max(0, self.clock.wall_time() - at)
        left_at = self.clock.seconds() - (0 if reason == "daemon_restart" else absent_for)
        session.socket, session.absence = None, Absence(reason=reason, since=at, left_at=left_at)
        if session.break_news():
            session.events.mark_interruption(at)
        self.active.pop(session, None)
        if model := session.identity.device.get("model"):
            self._away_by_model.setdefault(model, {})[session] = None
        session.limit_phase(max(0, self.config.grace_seconds - absent_for), self.expire, session)
        session.tell_observers()

    def expire(self, session: Session) -> None:
        if session.tokens.are_kept:
            self.pairings.outlast(session)
        session.move(Trigger.EXPIRES)
        self.ended.keep(session)
        self._end(session, "session_expired")

    def prune(self) -> list[SessionEntry]:
        """Ends the sessions that are away, and drops every history that no connected app has taken on."""
        away = [session for session in self.by_id.values() if session.socket is None]
        entries = [session.entry() for session in away]
        for session in away:
            self.expire(session)
        self.ended.drop_where(lambda identity: True)
        return entries

    def revoke(self, session: Session) -> None:
        if session.socket is not None:
            session.socket.close_with(Close.REVOKED)
        for pairing in self.pairings.under(session.identity.id):
            self.pairings.remove(pairing)
        if peer := session.identity.origin.peer:
            self.peers.withdraw(peer)
        self.ended.drop(session)
        self._end(session, "session_revoked")

    def revoke_selected(self, selector: str | UnsetType) -> None:
        """Ends a session, or else an unused link, a pairing, a history or all that a peer has."""
        if selector is UNSET or self.find(selector):
            self.revoke(self.select(selector))
        elif selector in self.links.by_id:
            self.links.revoke(selector)
        else:
            pairings = [each for each in self.pairings if selector in (each.identity.id, each.identity.alias)]
            for pairing in pairings:
                self.pairings.remove(pairing)
            is_a_peer = not pairings and self.peers.withdraw(selector)
            for session in [
                each for each in self.by_id.values() if is_a_peer and each.identity.origin.peer == selector
            ]:
                self.revoke(session)
            had_history = self.ended.drop_where(
                lambda each: selector in (each.id, each.alias, each.origin.peer)
            )
            if not (pairings or is_a_peer or had_history):
                raise self.unknown(selector)

    def apply_config(self) -> None:
        """Call this when the config has changed."""
        config = self.config
        self.redactor = Redactor(config.redact_keys)
        for name, limits in config.buffer_limits().items():
            self.budgets[name].max_entries, self.budgets[name].max_bytes = limits
        for session in self.by_serial.values():
            session.apply(config.policy)
            for stream in session.streams.values():
                stream.buffer.fit()

    def paired_with_another_key(self, pin: str) -> list[str]:
        """The aliases of the apps that cannot come back. One that is connected has the new pin built in."""
        away = [session.identity for session in self.by_id.values() if session.socket is None]
        identities = [*away, *(pairing.identity for pairing in self.pairings.lasting())]
        return [each.alias for each in identities if not each.origin.would_trust(pin)]

    def doubt(self, session: Session) -> None:
        """A wrong token as the first word after a restart is what a restored backup leads to.

        That app will never resume, so its session gets only a moment more.
        """
        if session.suspend_reason == "daemon_restart" and session.phase is Phase.AWAY:
            session.move(Trigger.WRONG_TOKEN)
            session.limit_phase(_DOUBTED_SECONDS, self.expire, session)

    def announce(self, session: Session, kind: EventKind, data: object) -> None:
        self.feed.announce(kind, data, session.identity.id, session.identity.alias)
        self.held_reads.wake(session)

    def _rename(self, session: Session, alias: str) -> None:
        self._reidentify(session, replace(session.identity, alias=alias))
        self.store.save(session)

    def _reidentify(self, session: Session, identity: Identity) -> None:
        former = session.identity.alias
        if identity.alias != former:
            self._release_alias(session)
        session.identity, self.by_alias[identity.alias] = identity, session
        if identity.alias != former:
            session.apply(self.config.policy)
            self.announce(session, "session_renamed", {"formerAlias": former})

    def _release_alias(self, session: Session) -> None:
        alias, now = session.identity.alias, self.clock.wall_time()
        del self.by_alias[alias]
        self._numbering.release(alias)
        if any(session.highest_seqs().values()):
            record = AliasRecord(
                key=alias,
                used_at=now,
                expires_at=now + REMEMBERED_SECONDS,
                highest_seqs=session.highest_seqs(),
                was_interrupted=session.socket is None and not session.has_closed_cleanly,
            )
            self.former_aliases.add(record)

    def _forget_absence(self, session: Session) -> None:
        _discard(self._away_by_model, session.identity.device.get("model", ""), session)

    def _end(self, session: Session, kind: EventKind) -> None:
        session.socket = None
        identity = session.identity
        self._release_alias(session)
        self._forget_absence(session)
        _discard(self.by_app, identity.origin.app, session)
        del self.by_id[identity.id]
        self._lenders.pop(identity.alias, None)
        self.active.pop(session, None)
        self.store.forget_session(identity.id)
        session.tell_observers()
        session.tools, session.declared_events = Registry(), Registry()
        self.announce(session, kind, {})


def _discard(groups: dict[str, dict[Session, None]], key: str, session: Session) -> None:
    if key in groups:
        groups[key].pop(session, None)
        if not groups[key]:
            del groups[key]
