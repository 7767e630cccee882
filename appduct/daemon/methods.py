"""The methods of the control socket."""

import os
from collections.abc import Callable
from functools import partial

from attrs import define
from msgspec import UNSET, to_builtins
from msgspec.json import Decoder
from msgspec.structs import replace

from appduct import __version__
from appduct.core.calls import Calls, call_in_flight
from appduct.core.config import parse_address
from appduct.core.feed import Subscription
from appduct.core.interfaces import Pending, iso_time
from appduct.core.liveness import LivenessCheck
from appduct.core.logs import read_or_await_logs
from appduct.core.pages import LongPage, read_page
from appduct.core.registry import list_tools, page_of
from appduct.core.session import Session
from appduct.core.sessions import Sessions
from appduct.core.stream import Mark
from appduct.core.timeline.reader import read_timeline
from appduct.core.waits import AfterRestart, EventWait, SessionWait
from appduct.daemon.addresses import LOOPBACK, Address, advertised_address
from appduct.daemon.caller import Exchange, Handler
from appduct.protocol import contract
from appduct.protocol.contract import Done, P, Params, R
from appduct.protocol.errors import AppductError
from appduct.protocol.link import Link, encode_payload


@define
class Host:
    """What the methods need from the running daemon."""

    on_demand: bool
    started_at: float
    wss_port: int
    web_port: int
    pin: str
    # Makes the daemon reachable at an address, or returns why it is not.
    advertise: Callable[[Address], str | None]
    audit_status: Callable[[], contract.AuditStatus]
    store_status: Callable[[], contract.StoreStatus]
    health: Callable[[], contract.Health]
    unapplied: Callable[[], contract.ConfigChanges]
    reload: Callable[[], contract.ConfigChanges]
    # Its argument is told what the stop could not save.
    shut_down: Callable[[Callable[[str], None]], None]


class Methods:
    def __init__(self, sessions: Sessions, calls: Calls, host: Host) -> None:
        self._sessions, self._calls, self._host = sessions, calls, host
        self.table: dict[str, Handler] = {}
        self._serve(contract.DAEMON_HELLO, self._hello)
        self._serve(contract.DAEMON_STATUS, self._status)
        self._serve(contract.DAEMON_HEALTH, lambda params, exchange: host.health())
        self._serve(contract.DAEMON_RELOAD, lambda params, exchange: host.reload())
        self._serve(contract.DAEMON_SHUTDOWN, self._shut_down)
        self._serve(contract.LINK_CREATE, self._create_link)
        self._serve(contract.SESSIONS_LIST, self._list_sessions)
        self._serve(contract.SESSIONS_DESCRIBE, self._describe_session)
        self._serve(contract.SESSIONS_REVOKE, self._revoke)
        self._serve(contract.SESSIONS_WAIT, self._wait_for_session)
        self._serve(contract.SESSIONS_PRUNE, lambda params, exchange: sessions.prune())
        self._serve(contract.SESSIONS_CHECK, lambda params, exchange: LivenessCheck(sessions, exchange))
        self._serve(contract.PAIRINGS_LIST, self._list_pairings)
        self._serve(contract.PEERS_LIST, lambda params, exchange: sessions.peers.entries())
        self._serve(contract.PEERS_ALLOW, lambda params, exchange: sessions.peers.allow(params.peer))
        self._serve(contract.TOOLS_LIST, self._list_tools)
        self._serve(contract.TOOLS_DESCRIBE, self._describe_tool)
        self._serve(contract.TOOLS_CALL, calls.start)
        self._serve(contract.TOOLS_CANCEL, self._cancel_call)
        self._serve(contract.EVENTS_LIST, self._list_events)
        self._serve(contract.EVENTS_SINCE, self._events_since)
        self._serve(contract.EVENTS_BREAKS, self._breaks)
        self._serve(contract.EVENTS_SUBSCRIBE, self._subscribe)
        self._serve(contract.EVENTS_WAIT, self._wait_for_event)
        self._serve(contract.LOGS_SINCE, partial(read_or_await_logs, sessions))
        self._serve(contract.TIMELINE_READ, partial(read_timeline, sessions))
        self._serve(contract.REQUEST_CANCEL, self._cancel_request)

    def _serve(
        self, method: contract.Method[P, R], handle: Callable[[P, Exchange], R | LongPage | Pending]
    ) -> None:
        self.table[method.name] = Handler(Decoder(method.params).decode, handle)

    def _hello(self, params: Params, exchange: Exchange) -> contract.Hello:
        return contract.Hello(__version__, os.getpid(), self._host.on_demand)

    def _status(self, params: Params, exchange: Exchange) -> contract.Status:
        host, sessions = self._host, self._sessions
        return contract.Status(
            version=__version__,
            pid=os.getpid(),
            started_at=iso_time(host.started_at),
            wss_port=host.wss_port,
            web_port=host.web_port,
            pinned_keys=[host.pin],
            sessions=self._list_sessions(params, exchange),
            pending_links=len(sessions.links.by_id),
            policy=to_builtins(sessions.config.policy),
            audit=host.audit_status(),
            store=host.store_status(),
            unapplied=host.unapplied(),
            must_pair_again=sessions.paired_with_another_key(host.pin),
        )

    def _shut_down(self, params: Params, exchange: Exchange) -> Done:
        self._host.shut_down(
            lambda unsaved: exchange.notify(contract.Notice(exchange.request_id, hint=unsaved))
        )
        return Done(True)

    def _create_link(self, params: contract.CreateLink, exchange: Exchange) -> contract.NewLink:
        host, config = self._host, self._sessions.config
        is_elsewhere = params.for_caller and not exchange.caller.output.shares_loopback()
        if is_elsewhere and config.wss_host and not advertised_address(config).is_loopback:
            params = replace(params, transport="native", address_override=UNSET)
        try:
            override = params.address_override
            address = None if override is UNSET else parse_address("addressOverride", override)
        except ValueError as error:
            raise AppductError("invalid_request", f"{error}.") from None
        if params.app and params.app.peer:
            self._sessions.peers.require_allowed(params.app.peer, params.app.project)
        hint = None
        if params.transport == "web":
            if address not in (None, LOOPBACK):
                raise AppductError(
                    "invalid_request", f"`addressOverride`: a web link is only for {LOOPBACK}."
                )
            address, port = LOOPBACK, host.web_port
        else:
            address, port = address or advertised_address(config), host.wss_port
            hint = host.advertise(address)
        ttl = params.ttl_seconds or config.link_ttl_seconds
        user = exchange.caller.output.user() if params.app else None
        terms, token = self._sessions.links.create(params, ttl, str(address), host.pin, user)
        payload = encode_payload(Link(address, port, terms.id, token, terms.expires_at))
        endpoint = contract.Endpoint(address.version, str(address), port)
        return contract.NewLink(terms.id, payload, endpoint, terms.expires_at, host.pin, hint)

    def _list_sessions(self, params: Params, exchange: Exchange) -> list[contract.SessionEntry]:
        return [session.entry() for session in self._sessions.by_id.values()]

    def _describe_session(self, params: contract.Selecting, exchange: Exchange) -> contract.SessionEntry:
        return self._sessions.select(params.selector).entry()

    def _revoke(self, params: contract.Selecting, exchange: Exchange) -> Done:
        self._sessions.revoke_selected(params.selector)
        return Done(True)

    def _list_pairings(self, params: Params, exchange: Exchange) -> list[contract.PairingEntry]:
        return [pairing.entry() for pairing in self._sessions.pairings.lasting()]

    def _wait_for_session(self, params: contract.WaitForSession, exchange: Exchange) -> Pending:
        return SessionWait(self._sessions, params, exchange)

    def _list_tools(self, params: contract.ListTools, exchange: Exchange) -> contract.ToolPage | Pending:
        def answer(session: Session) -> contract.ToolPage:
            page = list_tools(session.tools, params)
            page.hint = session.absence_remark() if params.hints else None
            return page

        return self._from_registries(params, exchange, answer)

    def _describe_tool(
        self, params: contract.DescribeTool, exchange: Exchange
    ) -> contract.ListedTool | Pending:
        return self._from_registries(params, exchange, lambda session: session.tool(params.name).listed)

    def _cancel_call(self, params: contract.CancelCall, exchange: Exchange) -> contract.Cancelled:
        call = call_in_flight(self._sessions.select(params.selector), params.call_id)
        if call:
            call.cancel(params.reason)
        return contract.Cancelled(call is not None)

    def _list_events(
        self, params: contract.ListEvents, exchange: Exchange
    ) -> contract.DeclaredEvents | Pending:
        def answer(session: Session) -> contract.DeclaredEvents:
            found = session.declared_events.matching(params.name)
            hints = [session.absence_remark(), session.name_hint(params.name)] if params.hints else []
            hint = " ".join(filter(None, hints)) or None
            return contract.DeclaredEvents(page_of(found, params), len(found), hint)

        return self._from_registries(params, exchange, answer)

    def _events_since(
        self, params: contract.EventsSince, exchange: Exchange
    ) -> contract.EventPage | LongPage:
        return read_page(self._sessions.select(params.selector), params)

    def _breaks(self, params: contract.Selecting, exchange: Exchange) -> contract.Breaks:
        session = self._sessions.select(params.selector)
        relaunches, interruptions = (
            [contract.Break(mark.seq, mark.run) for mark in marks if mark.run]
            for marks in (session.events.relaunches, session.events.interruptions)
        )
        return contract.Breaks(session.run.number, relaunches, interruptions)

    def _subscribe(self, params: contract.Subscribe, exchange: Exchange) -> Done:
        sessions, caller = self._sessions, exchange.caller
        session_id = None if params.session_selector is UNSET else params.session_selector
        if session_id is not None and session_id not in sessions.links.by_id:
            session_id = sessions.select(session_id).identity.id
        caller.subscribe(Subscription(session_id, params, caller.output.send_notification))
        return Done(True)

    def _wait_for_event(self, params: contract.WaitForEvent, exchange: Exchange) -> Pending:
        session = self._sessions.select(params.selector)
        place = session.events.wait_from if params.since is UNSET else Mark(params.since, params.run)
        session.check_cursor(session.events, place.seq)
        wait = EventWait(self._sessions, session, params, exchange)
        wait.begin(place)
        if wait.is_waiting:
            wait.start_timeout(params.notices)
            if params.notices:
                waiting = contract.Waiting(session.identity.id, place.run, place.seq)
                exchange.notify(contract.Notice(exchange.request_id, waiting=waiting))
        return wait

    def _cancel_request(self, params: contract.CancelRequest, exchange: Exchange) -> contract.Cancelled:
        return contract.Cancelled(exchange.caller.cancel(params.id))

    def _from_registries(
        self, params: contract.Selecting, exchange: Exchange, read: Callable[[Session], R]
    ) -> R | Pending:
        session = self._sessions.select(params.selector)

        def answer() -> R:
            session.require_known()
            return read(session)

        if session.is_returning and not session.is_known:
            return AfterRestart(self._sessions.clock, session, answer, exchange)
        return answer()
