"""What an app says on one socket, from its first message until that socket is lost."""

from typing import assert_never

from msgspec import UNSET
from msgspec.json import encode

from appduct.core.admission import Admission, prove
from appduct.core.audit import Stats
from appduct.core.buffer import Kept
from appduct.core.calls import call_in_flight
from appduct.core.interfaces import AppSocket
from appduct.core.logs import SERVED
from appduct.core.phases import DECLARING, Phase, Trigger
from appduct.core.remembered import Pairing
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.core.stream import Stream
from appduct.protocol import frames
from appduct.protocol.closes import Close, Refusal
from appduct.protocol.contract import SuspendReason, Transport

# How long after the ack an app that has not sent both registries is taken to be ready.
_READY_SECONDS = 1
# A plain v2 app does not say how much it has queued. It has sent it all once it pauses for this long.
_PAUSE_SECONDS = 0.1
_MOST_PAUSES_AWAITED = 20
# What retaining an event costs beyond its text.
_OVERHEAD_BYTES = 64
# A log is kept decoded, and each of its strings is an object.
_LOG_STRINGS_BYTES = 192


class Attachment:
    """`take` raises Refusal for a message that must close the socket. `settle` must follow each read."""

    def __init__(self, sessions: Sessions, stats: Stats, socket: AppSocket, transport: Transport) -> None:
        self._sessions, self._stats, self._socket, self._transport = sessions, stats, socket, transport
        self.session: Session | None = None
        self._admission: Admission | None = None
        self._used_pairing: Pairing | None = None
        self._has_said_hello = self._has_spoken = False
        self._sent_tools = self._sent_events = False
        # Plain events that came one after another, which cost less when they are retained together.
        self._unsettled: list[frames.PostedEvent] = []
        self._unsettled_sizes: list[int] = []

    def take(self, text: bytes) -> None:
        session = self.session
        if session is None:
            self._take_opening(frames.decode_opening_frame(text))
            return
        frame = frames.decode_session_frame(text, session.identity.id)
        if not self._has_spoken:
            self._spend_earlier_tokens(session)
        if isinstance(frame, frames.Event):
            # A payload is a view of its frame, the rest of which need not be kept for one event.
            name, payload = session.events.buffer.shared_name(frame.name), frame.payload.copy()
            self._unsettled.append(frames.PostedEvent(name, frame.ts, payload, frame.payload_error))
            self._unsettled_sizes.append(len(text) + _OVERHEAD_BYTES)
            return
        if self._unsettled:
            self.settle()
        if isinstance(frame, frames.CallReply):
            self._take_reply(session, frame)
        elif isinstance(frame, frames.EventBatch):
            first, events = _not_yet_taken(session, session.events, frame.first, frame.events)
            self._take_batch(session, first, events, len(text))
        elif isinstance(frame, frames.LogBatch):
            first, logs = _not_yet_taken(session, session.logs, frame.first, frame.logs)
            self._take_logs(session, first, logs, len(text))
        elif isinstance(frame, frames.ToolSnapshot | frames.ToolDelta):
            self._take_tools(session, frame)
        elif isinstance(frame, frames.EventSnapshot | frames.EventDelta):
            self._take_declarations(session, frame)
        elif isinstance(frame, frames.RunAlive):
            session.run.signs_of_life += 1
            session.tell_observers()
        elif isinstance(frame, frames.ReceiptRequest):
            self._socket.send_frame(encode(frames.Receipt(frame.session_id)))
        elif isinstance(frame, frames.AppClosing):
            self._take_goodbye(session, frame)
        else:
            assert_never(frame)

    def settle(self) -> None:
        if self._unsettled and (session := self.session):
            events, sizes = self._unsettled, self._unsettled_sizes
            self._unsettled, self._unsettled_sizes = [], []
            self._take_events(session, session.events.latest + 1, events, sizes)

    def lose(self, reason: SuspendReason) -> None:
        self.settle()
        if self._admission:
            self._admission.stop()
        if self.session and self.session.socket is self._socket:
            has_said_goodbye = self.session.phase is Phase.LEAVING
            self._sessions.suspend(self.session, "app_closed" if has_said_goodbye else reason)

    def _take_opening(self, frame: frames.OpeningFrame) -> None:
        if self._admission:
            raise Refusal(Close.INVALID_MESSAGE, "a message came before the ack")
        if not isinstance(frame, frames.SessionHello):
            self._admission = Admission(self._sessions, self._socket, self._transport, frame, self._admitted)
            self._admission.attempt()
        elif self._has_said_hello:
            raise Refusal(Close.EXPECTED_CLAIM_OR_RESUME, "a second hello")
        else:
            self._has_said_hello = True
            self._socket.send_frame(prove(self._sessions, frame, self._socket.port))

    def _admitted(self, session: Session, pairing: Pairing | None) -> None:
        self.session, self._used_pairing, self._admission = session, pairing, None
        self._await_registries(session)
        self._socket.attached()

    def _spend_earlier_tokens(self, session: Session) -> None:
        """The app's first message shows that the ack, with its new token, has arrived."""
        self._has_spoken, session.tokens.claim_hash = True, None
        if len(session.tokens.resume_hashes) > 1:
            del session.tokens.resume_hashes[1:]
            self._sessions.store.save(session)
        if self._used_pairing:
            self._sessions.pairings.remove(self._used_pairing)

    def _take_batch(self, session: Session, first: int, events: list[frames.PostedEvent], size: int) -> None:
        if len(events) == 1:
            (event,) = events
            event.name, event.payload = session.events.buffer.shared_name(event.name), event.payload.copy()
        self._take_events(session, first, events, _shares(size, len(events)))

    def _take_events(
        self, session: Session, first: int, events: list[frames.PostedEvent], sizes: list[int]
    ) -> None:
        if events:
            self._stats.events_taken += len(events)
            now = self._retain(session, session.events, first, events, sizes)
            self._sessions.feed.publish(session.identity, first, now, events)

    def _take_logs(self, session: Session, first: int, logs: list[frames.PostedLog], size: int) -> None:
        if logs:
            self._sessions.redactor.logs(logs)
            session.serves = session.serves or any(log.name == SERVED for log in logs)
            if _place_among_events(session, logs):
                self._sessions.store.save(session)
            size += len(logs) * _LOG_STRINGS_BYTES
            self._retain(session, session.logs, first, logs, _shares(size, len(logs)))

    def _retain(
        self, session: Session, stream: Stream[Kept], first: int, posted: list[Kept], sizes: list[int]
    ) -> int:
        """Returns the time that it gave them."""
        sessions = self._sessions
        now = int(sessions.clock.wall_time() * 1000)
        room = stream.buffer.max_entries
        for at in range(0, len(posted), room):
            piece = posted[at : at + room]
            sessions.held_reads.make_room(session, len(piece), room)
            if stream.take(first + at, now, piece, sizes[at : at + room]):
                sessions.store.save(session)
        sessions.held_reads.wake(session)
        return now

    def _take_reply(
        self, session: Session, frame: frames.ToolResult | frames.ToolError | frames.ToolProgress
    ) -> None:
        call = call_in_flight(session, frame.id)
        if call is None:
            return
        if isinstance(frame, frames.ToolProgress):
            call.take_progress(frame)
        else:
            call.take_answer(frame)

    def _take_goodbye(self, session: Session, frame: frames.AppClosing) -> None:
        session.move(Trigger.SAYS_GOODBYE)
        running = set(frame.running)
        for call_id in list(session.in_flight):
            if call_id not in running and (call := call_in_flight(session, call_id)):
                call.take_back()

    def _take_tools(self, session: Session, frame: frames.ToolSnapshot | frames.ToolDelta) -> None:
        policy = self._sessions.config.policy
        if isinstance(frame, frames.ToolSnapshot):
            session.tools.replace(session.tool_entry(tool, policy) for tool in frame.tools)
            self._sent_tools = True
        elif isinstance(change := frame.change(), str):
            session.tools.remove(change)
        else:
            session.tools.upsert(session.tool_entry(change, policy))
        self._sessions.announce(session, "tools_changed", {"toolCount": len(session.tools)})
        if session.phase is Phase.UNDECLARED and session.tools.is_known:
            # The tools came late, so the rest of the declarations get their own moment.
            session.move(Trigger.SENDS_TOOLS)
            self._await_registries(session)
        self._check_ready(session)
        # A call may be waiting for this very tool.
        for held in list(session.in_flight.values()):
            held.session_changed()

    def _take_declarations(self, session: Session, frame: frames.EventSnapshot | frames.EventDelta) -> None:
        if isinstance(frame, frames.EventSnapshot):
            session.declared_events.replace(frame.events)
            self._sent_events = True
        elif isinstance(change := frame.change(), str):
            session.declared_events.remove(change)
        else:
            session.declared_events.upsert(change)
        self._sessions.announce(session, "events_changed", {"eventCount": len(session.declared_events)})
        self._check_ready(session)

    def _await_registries(self, session: Session) -> None:
        session.limit_phase(_READY_SECONDS, self._become_ready, session)

    def _check_ready(self, session: Session) -> None:
        if self._sent_tools and self._sent_events and session.phase in DECLARING:
            self._become_ready(session)

    def _become_ready(self, session: Session) -> None:
        if not session.tools.is_known:
            session.move(Trigger.STAYS_SILENT)
        else:
            # An app that has sent its tools and no events by now declares none.
            session.declared_events.is_known = session.run.has_declared = True
            if session.phase is Phase.RETURNING and not session.run.id:
                self._socket.ping()
                self._await_pause(session, None, _MOST_PAUSES_AWAITED)
            else:
                session.move(Trigger.DECLARES)
        session.tell_observers()
        for observer in list(self._sessions.observers):
            observer.session_changed()

    def _await_pause(self, session: Session, latest_before: int | None, tries_left: int) -> None:
        """The pong comes behind all that the app had written, however slow its network is."""
        latest = session.events.latest
        if tries_left and (latest != latest_before or self._socket.unanswered_pings):
            session.move(Trigger.MAY_HAVE_MORE)
            session.limit_phase(_PAUSE_SECONDS, self._await_pause, session, latest, tries_left - 1)
        else:
            session.move(Trigger.PAUSES)
            session.tell_observers()


def _shares(size: int, count: int) -> list[int]:
    return [size // (count or 1) + _OVERHEAD_BYTES] * count


def _place_among_events(session: Session, logs: list[frames.PostedLog]) -> bool:
    """Makes each `after` the seq of an event, none below the one before. True if that must be stored."""
    events, retained = session.events, session.logs.buffer
    seq = int(retained.entries[-1].after or 0) if retained.size else 0
    for log in logs:
        log.after = seq = max(seq, events.latest if log.after is UNSET else events.promise(log.after))
    return events.reserve(seq)


def _not_yet_taken(
    session: Session, stream: Stream[Kept], first_number: float, batch: list[Kept]
) -> tuple[int, list[Kept]]:
    if not session.run.id:
        raise Refusal(Close.INVALID_MESSAGE, "a batch needs a `run` in the claim or resume")
    if first_number + len(batch) - 1 > stream.highest_number:
        raise Refusal(Close.INVALID_MESSAGE, f"this run's numbers may not pass {stream.highest_number}")
    return stream.not_yet_taken(first_number, batch)
