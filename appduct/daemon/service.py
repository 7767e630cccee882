"""The daemon as one Twisted service. This is the only place where its parts meet."""

import os
from collections.abc import Callable
from typing import Any

from twisted.application.service import IService, MultiService
from twisted.internet.defer import Deferred, maybeDeferred
from twisted.internet.threads import deferToThread
from twisted.logger import Logger

from appduct import __version__
from appduct.core.audit import Stats
from appduct.core.calls import Calls
from appduct.core.config import Config
from appduct.core.feed import Feed
from appduct.core.sessions import Sessions
from appduct.daemon.adb_reverses import AdbReverses
from appduct.daemon.adb_server import AdbServer
from appduct.daemon.addresses import LOOPBACK, Address, advertised_address, bind
from appduct.daemon.app_socket import AppSocket, AppSockets, UnclaimedSockets
from appduct.daemon.audit_log import AuditLog
from appduct.daemon.clock import SteadyClock
from appduct.daemon.control_listener import ControlListener
from appduct.daemon.control_socket import Callers
from appduct.daemon.flow_control import Outgoing
from appduct.daemon.listeners import AppFactory, AppService, Listener
from appduct.daemon.logs import Logs
from appduct.daemon.methods import Host, Methods
from appduct.daemon.native_listeners import NativeListeners, bind_native
from appduct.daemon.ownership import Ownership, take_over
from appduct.daemon.reloading import Reloader
from appduct.daemon.restarts import Restarts
from appduct.daemon.socket_limits import socket_limits
from appduct.daemon.store import SessionStore
from appduct.daemon.tls import Tls
from appduct.daemon.websocket import make_factory
from appduct.protocol.contract import Health
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir
from appduct.state.keys import load_or_make_key
from appduct.system import is_running
from appduct.system.serving import hold_signals, ignore_signals

_EX_IOERR = 74

_log = Logger(namespace="appduct")


class DaemonService(MultiService):
    """`startService` raises AppductError when the daemon cannot start. It has then changed no session."""

    def __init__(self, state: StateDir, config: Config, reactor: Any, lock: int | None = None) -> None:
        """A daemon that a client starts has taken the `lock` already, and never takes over."""
        super().__init__()  # type: ignore[no-untyped-call]
        self._state, self._config, self._reactor, self._lock = state, config, reactor, lock
        # Config fields that the command line has set.
        self.overrides: dict[str, Any] = {}
        self._to_tell: list[Callable[[str], None]] = []

    def startService(self) -> None:
        # Nothing is opened earlier, since twistd may fork and change user after `makeService`.
        state = self._state
        socket_path = state.socket_path(self._config.socket_path)
        lock = take_over(state) if self._lock is None else self._lock
        hold_signals(self._reactor)
        # Each part starts as it is added, and they stop in the opposite order.
        super().startService()  # type: ignore[no-untyped-call]
        clock = SteadyClock(self._reactor)
        self._add(Ownership(state, lock, socket_path, clock))
        try:
            self._assemble(socket_path, clock)
        except AppductError as error:
            _log.error("Cannot start: {message}", message=error.message)
            raise

    def stopService(self) -> Deferred[None]:
        return Deferred.fromCoroutine(self._stop())

    def _assemble(self, socket_path: str, clock: SteadyClock) -> None:
        state, config, reactor = self._state, self._config, self._reactor
        logs = Logs(state, config, clock)
        audit = AuditLog(state.file("audit"), config, clock)
        self._add(logs, audit)
        limits = socket_limits()
        tls = Tls(load_or_make_key(state.resolve(config.key_path)), clock, advertised_address(config))
        store = SessionStore(state, clock, str(advertised_address(config)), self._in_background)
        native = bind_native(config, store.daemon.wss_port)
        web = bind("webPort", str(LOOPBACK), config.web_port, store.daemon.web_port)
        wss_port, web_port = native[0].getsockname()[1], web.getsockname()[1]

        stats, outgoing = Stats(), Outgoing(clock)
        sessions = Sessions(config, clock, Feed(clock, logs.events.add), store, is_running)
        self._calls = Calls(sessions, stats, audit.lines.add, outgoing.flush)
        unclaimed = UnclaimedSockets[AppSocket](limits.unclaimed)
        sockets = AppSockets(
            sessions, stats, make_factory(reactor), unclaimed, store.when_synced, limits.apps
        )

        listeners = NativeListeners(reactor, sessions, native, AppFactory(sockets, outgoing, tls))

        def advertise(address: Address) -> str | None:
            tls.advertise(address)
            return listeners.open_for_link(address)

        def health() -> Health:
            return Health(list(filter(None, [store.problem(), audit.problem()])))

        reloader = Reloader(reactor, state, config, self.overrides, tls.pin, sessions.apply_config)
        host = Host(
            on_demand=self._lock is not None,
            started_at=clock.wall_time(),
            wss_port=wss_port,
            web_port=web_port,
            pin=tls.pin,
            advertise=advertise,
            audit_status=audit.status,
            store_status=store.status,
            health=health,
            unapplied=reloader.unapplied,
            reload=reloader.reload,
            shut_down=self._exit,
        )
        callers = Callers(Methods(sessions, self._calls, host).table, self._calls, outgoing, limits.callers)
        restarts = self._restarts = Restarts(
            sessions, store, state.file("retained-events"), wss_port, web_port
        )
        apps = AppService(sockets)
        listeners.setServiceParent(apps)  # type: ignore[no-untyped-call]
        Listener(reactor, web, AppFactory(sockets, outgoing, None)).setServiceParent(apps)  # type: ignore[no-untyped-call]
        self._add(callers, restarts, apps, reloader)
        if config.metrics_port is not None:
            # Imported here, still at the start, because it costs memory that most daemons need not pay.
            from appduct.daemon.metrics import metrics_site

            failures = {
                "audit": audit.lines.failures,
                "events_log": logs.events.failures,
                "store": store.failures,
            }
            scraped = bind("metricsPort", str(LOOPBACK), config.metrics_port)
            _log.info("Metrics are at http://{0[0]}:{0[1]}/metrics".format(scraped.getsockname()))
            self._add(
                Listener(reactor, scraped, metrics_site(sockets, failures, clock, health, limits.scrapers))
            )
        self._add(ControlListener(reactor, socket_path, config.socket_group, callers, clock))

        # The reactor accepts no connection until this method has returned.
        sessions.feed.announce("daemon_started", {"version": __version__, "pid": os.getpid()})
        restarts.restore()
        listeners.review()
        self._add(AdbReverses(sessions, AdbServer(reactor), {"native": wss_port, "web": web_port}))
        if stranded := sessions.paired_with_another_key(tls.pin):
            _log.warn("The key has changed, so these must pair again: {aliases}", aliases=", ".join(stranded))
        _log.info(
            "appduct {version} is running in {path}: pid {pid}, wss port {wss}, web port {web}",
            version=__version__,
            path=state.path,
            pid=os.getpid(),
            wss=wss_port,
            web=web_port,
        )

    def _add(self, *parts: IService) -> None:
        for part in parts:
            part.setServiceParent(self)

    def _in_background(self, work: Callable[[], None], done: Callable[[Exception | None], None]) -> None:
        deferToThread(work).addCallbacks(lambda _: done(None), lambda failure: done(failure.value))

    def _exit(self, tell_unsaved: Callable[[str], None]) -> None:
        self._to_tell.append(tell_unsaved)
        if self.running:
            self.running = 0
            self._reactor.stop()

    async def _stop(self) -> None:
        self.running = 0
        ignore_signals()
        _log.info("Stopping")
        self._calls.hold()
        for part in reversed(list(self)):
            with _log.failuresHandled("A part of the daemon failed to stop"):
                await maybeDeferred(part.stopService)
            if part is self._restarts and self._restarts.unsaved:
                for tell in self._to_tell:
                    tell(" ".join(self._restarts.unsaved))
                # twistd has no other way to choose its exit status.
                self._reactor.addSystemEventTrigger("after", "shutdown", os._exit, _EX_IOERR)
