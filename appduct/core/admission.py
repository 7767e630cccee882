"""Checks the token of a claim or a resume, and gives it the session that `placement` decides on."""

from collections.abc import Callable
from typing import NamedTuple, assert_never

from msgspec import UNSET
from msgspec.json import encode
from msgspec.structs import replace

from appduct.core.aliases import base_alias
from appduct.core.identity import Identity
from appduct.core.interfaces import AppSocket, Timer, stop
from appduct.core.links import LinkTerms
from appduct.core.placement import Admit, Ask, Facts, RunHasEnded, Wait, decide
from appduct.core.remembered import Pairing
from appduct.core.run import Run
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.protocol.closes import Close, Refusal
from appduct.protocol.contract import Transport
from appduct.protocol.frames import RunCheck, SessionClaim, SessionHello, SessionProof, SessionResume
from appduct.protocol.tokens import is_token, new_session_id, proof, token_hash

# Whoever holds a resume token can open more sessions with it, as a page does for its popups.
_MOST_BY_TOKEN = 64


class _Ticket(NamedTuple):
    """What a good token stands for. It has one of the last three."""

    identity: Identity
    link: LinkTerms | None = None
    session: Session | None = None
    pairing: Pairing | None = None


def prove(sessions: Sessions, hello: SessionHello, port: int) -> bytes:
    """The answer to a hello. Raises Refusal."""
    session_id = hello.session_id
    hashes = [each for pairing in sessions.pairings.under(session_id) for each in pairing.token_hashes]
    if session := sessions.by_id.get(session_id):
        hashes += filter(None, [*session.tokens.resume_hashes, session.tokens.claim_hash])
    if not hashes:
        hashes = [sessions.links.pending(session_id).token_hash]
    return encode(
        SessionProof(session_id, [proof(each, port, hello.nonce) for each in dict.fromkeys(hashes)])
    )


class Admission:
    """It starts over whenever a session that it is waiting on changes, so it never acts on old news."""

    def __init__(
        self,
        sessions: Sessions,
        socket: AppSocket,
        transport: Transport,
        frame: SessionClaim | SessionResume,
        admitted: Callable[[Session, Pairing | None], None],
    ) -> None:
        self._sessions, self._socket, self._transport = sessions, socket, transport
        self._frame, self._admitted = frame, admitted
        self._began = sessions.clock.seconds()
        self._asked: dict[Run, int] | None = None
        self._watched: list[Session] = []
        self._timer: Timer | None = None

    def attempt(self) -> None:
        """Raises Refusal."""
        self.stop()
        frame = self._frame
        ticket = self._check_link(frame) if isinstance(frame, SessionClaim) else self._check_token(frame)
        facts = Facts(
            frame=frame,
            family=list(self._sessions.by_app.get(ticket.identity.origin.app, ())),
            own=ticket.session,
            has_link=ticket.link is not None,
            asked=self._asked,
            began_at=self._began,
            now=self._sessions.clock.seconds(),
            is_running=self._sessions.is_running,
        )
        match verdict := decide(facts):
            case Admit():
                self._admit(ticket, verdict)
            case Ask():
                self._ask(verdict.sessions)
                self.attempt()
            case Wait():
                self._wait(verdict.sessions, verdict.until)
            case RunHasEnded():
                self._free_displaced_tokens()
                raise Refusal(Close.RUN_ENDED)
            case _:
                assert_never(verdict)

    def stop(self) -> None:
        stop(self._timer)
        while self._watched:
            del self._watched.pop().observers[self]

    def session_changed(self) -> None:
        # Whatever is changing the session has yet to finish.
        if self._watched:
            self.stop()
            self._timer = self._sessions.clock.callLater(0, self._attempt_again)

    def _attempt_again(self) -> None:
        try:
            self.attempt()
        except Refusal as refusal:
            self._socket.refuse(refusal.close, refusal.cause)

    def _check_link(self, frame: SessionClaim) -> _Ticket:
        if session := self._sessions.by_id.get(frame.session_id):
            is_same_run = frame.run and frame.run == session.run.id
            claim_hash = session.tokens.claim_hash
            if is_same_run and claim_hash and is_token(frame.token, claim_hash):
                return _Ticket(session.identity, session=session)
            raise Refusal(Close.ALREADY_CLAIMED)
        link = self._sessions.links.check(frame.session_id, frame.token, self._transport)
        stated = {
            "manufacturer": frame.device_manufacturer,
            "model": frame.device_model,
            "os": frame.device_os,
        }
        device = {key: value for key, value in stated.items() if value is not UNSET}
        alias, now = link.alias or base_alias(frame.device_model or ""), self._sessions.clock.wall_time()
        return _Ticket(Identity(link.id, alias, alias, link.origin, device, link.created_at, now), link)

    def _check_token(self, frame: SessionResume) -> _Ticket:
        session = self._sessions.by_id.get(frame.session_id)
        pairings = self._sessions.pairings.under(frame.session_id)
        holders: list[Session | Pairing] = [session, *pairings] if session else [*pairings]
        if not holders:
            raise Refusal(Close.UNKNOWN_SESSION)
        if self._transport != holders[0].identity.origin.transport:
            raise Refusal(Close.WRONG_TRANSPORT)
        for holder in holders:
            hashes = holder.tokens.resume_hashes if isinstance(holder, Session) else holder.token_hashes
            if any(is_token(frame.resume_token, known) for known in hashes):
                if isinstance(holder, Session):
                    return _Ticket(holder.identity, session=holder)
                if holder.displaced_run in (None, frame.run):
                    return _Ticket(holder.identity, pairing=holder)
        if session:
            self._sessions.doubt(session)
        raise Refusal(Close.INVALID_RESUME_TOKEN)

    def _free_displaced_tokens(self) -> None:
        """The displaced run is about to come back under a new id."""
        pairings = self._sessions.pairings
        for pairing in pairings.under(self._frame.session_id):
            if pairing.displaced_run == self._frame.run:
                pairings.add(replace(pairing, displaced_run=None))

    def _ask(self, sessions: list[Session]) -> None:
        self._asked = {session.run: session.run.signs_of_life for session in sessions}
        for session in sessions:
            assert session.socket
            session.socket.send_frame(encode(RunCheck(session.identity.id)))

    def _wait(self, sessions: list[Session], until: float) -> None:
        clock = self._sessions.clock
        self._timer = clock.callLater(max(0, until - clock.seconds()), self._attempt_again)
        self._watched = sessions
        for session in sessions:
            session.observers[self] = None

    def _admit(self, ticket: _Ticket, verdict: Admit) -> None:
        sessions, frame, session = self._sessions, self._frame, verdict.session
        run_id = frame.run or None
        instance = new_session_id() if verdict.is_a_copy else (run_id and frame.instance) or None
        run = Run(id=run_id, instance=instance, began_at=sessions.clock.seconds())
        news: dict[str, int] | None = None
        if session is None:
            if (
                ticket.link is None
                and len(sessions.by_app.get(ticket.identity.origin.app, ())) >= _MOST_BY_TOKEN
            ):
                raise Refusal(
                    Close.TOO_MANY_UNCLAIMED, f"one link leads to at most {_MOST_BY_TOKEN} sessions"
                )
            session = sessions.open(self._new_identity(ticket), run)
        elif session.run.id != run_id:
            news = sessions.relaunch(session, self._continued_identity(ticket, session), run)
        else:
            news = {}
            if session.socket is not None:
                session.socket.close_with(Close.SESSION_REPLACED)
                sessions.detach(session, "connection_lost", sessions.clock.wall_time())
                news = session.break_news()
        shown = frame.resume_token if isinstance(frame, SessionResume) and session is ticket.session else None
        session.tokens.resume_hashes = [token_hash(shown)] if shown else []
        if ticket.link:
            session.tokens.claim_hash = ticket.link.token_hash if run_id else None
            sessions.links.hand_over(ticket.link.id, session)
        sessions.attach(session, self._socket, frame)
        if news is None:
            claimed = {"device": session.identity.device, "latestSeq": session.events.latest}
            sessions.announce(session, "session_claimed", claimed)
        else:
            sessions.announce(session, "session_resumed", news)
        self._admitted(session, ticket.pairing)

    def _new_identity(self, ticket: _Ticket) -> Identity:
        sessions, identity = self._sessions, ticket.identity
        if ticket.link is None:
            identity = replace(identity, id=new_session_id(), claimed_at=sessions.clock.wall_time())
        self._take_alias(ticket, None)
        if identity.alias in sessions.by_alias:
            return replace(identity, alias=sessions.free_alias(identity.base_alias))
        return identity

    def _continued_identity(self, ticket: _Ticket, session: Session) -> Identity:
        identity = session.identity
        if ticket.link:
            identity = replace(identity, origin=ticket.identity.origin, device=ticket.identity.device)
        if self._take_alias(ticket, session):
            return replace(identity, alias=ticket.identity.alias, base_alias=ticket.identity.alias)
        return identity

    def _take_alias(self, ticket: _Ticket, taker: Session | None) -> bool:
        """Frees the alias that the link asks for, and says whether the new run is to have it."""
        sessions, link = self._sessions, ticket.link
        if link is None or link.alias is None:
            return False
        holder = sessions.by_alias.get(link.alias)
        if holder is None or holder is taker:
            return True
        if not link.origin.is_named:
            sessions.revoke(holder)
        elif link.origin.pid and link.origin.pid == holder.run.displaced_pid != holder.identity.origin.pid:
            return False  # This is the older launch, which the holder displaced.
        else:
            sessions.give_up_alias(holder)
        return True
