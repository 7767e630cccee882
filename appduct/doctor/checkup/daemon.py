"""The daemon's config, and the daemon: whether it answers or, if none runs, whether one could start."""

import os
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from appduct import __version__
from appduct.control.connection import Connection
from appduct.control.locator import Locator
from appduct.control.messages import SILENT, NoDaemon, RemoteError
from appduct.core.config import Config
from appduct.daemon.addresses import LOOPBACK, bind
from appduct.daemon.preflight import check_start
from appduct.daemon.process import load_config
from appduct.doctor.checkup.report import Broken, Report
from appduct.protocol import contract
from appduct.protocol.errors import AppductError
from appduct.system import is_locked

_RESTART = "Run `appduct daemon restart`."


class QuietLocator(Locator):
    def warn(self, text: str) -> None:
        """A daemon of another version is a finding."""


@dataclass(frozen=True)
class Running:
    sessions: list[contract.CheckedSession]
    waiting: list[contract.PeerEntry]
    must_pair_again: list[str]


def check_config(report: Report, locator: Locator) -> Config | None:
    """None for a daemon that is someone else's."""
    if os.environ.get("APPDUCT") == "off":
        raise Broken("APPDUCT=off is set, so no app connects.", "Unset APPDUCT, and start the app again.")
    if locator.foreign_socket:
        report.ok(f"APPDUCT_SOCKET is set, so the daemon is the one at {locator.foreign_socket}.")
        return None
    locator.state.check()
    config, path = load_config(locator.state), locator.state.file("config.json")
    check_start(locator.state, config)
    report.ok(f"{path} is valid." if os.path.exists(path) else "The daemon has its default config.")
    return config


def check_daemon(report: Report, locator: Locator, config: Config | None) -> Running | None:
    try:
        with closing(locator.connect(start=False)) as connection:
            return _examine(report, connection)
    except NoDaemon:
        if not (config and config.auto_spawn):
            raise
    except AppductError as error:
        if SILENT in error.message and config and (pid := _pid(locator)):
            raise Broken(
                f"The daemon, with pid {pid}, does not answer. It is stopped or stuck.",
                "Resume that process or end it. The next command starts a new daemon.",
                error.type,
            ) from None
        raise
    _check_could_start(locator, config)
    report.ok("No daemon is running, and nothing keeps one from starting.")
    return None


def _examine(report: Report, connection: Connection) -> Running:
    hello = connection.request(contract.DAEMON_HELLO)
    if hello.version != __version__:
        problem = f"The daemon is version {hello.version}, and this command is {__version__}."
        raise Broken(problem, _RESTART, "connection_error")
    try:
        sessions = connection.request(contract.SESSIONS_CHECK)
    except RemoteError:
        raise Broken("The daemon is older than this command.", _RESTART, "connection_error") from None
    status = connection.request(contract.DAEMON_STATUS)
    report.ok(f"The daemon is running: version {hello.version}, pid {hello.pid}.")
    for problem in connection.request(contract.DAEMON_HEALTH).problems:
        report.warn(problem, "Check that the disk of its state directory has room, and can be written.")
    changes = status.unapplied
    if keys := changes.needs_restart + changes.reloadable:
        mend = _RESTART if changes.needs_restart else "Run `appduct daemon reload`."
        report.warn(f"The daemon has not applied a change to its config: {', '.join(keys)}.", mend)
    waiting = [peer for peer in connection.request(contract.PEERS_LIST) if peer.state == "waiting"]
    return Running(sessions=sessions, waiting=waiting, must_pair_again=status.must_pair_again)


def _check_could_start(locator: Locator, config: Config) -> None:
    state = locator.state
    if state.exists() and is_locked(state.path):
        problem = f"A daemon holds {state.path}, and nothing listens on its socket."
        mend = f"If it is not just starting or stopping, end the process {_pid(locator) or 'that holds it'}."
        raise Broken(problem, mend, "connection_error")
    ports = {"wssPort": config.wss_port, "webPort": config.web_port, "metricsPort": config.metrics_port}
    for key, port in ports.items():
        if port:
            try:
                bind(key, (key == "wssPort" and config.wss_host) or str(LOOPBACK), port).close()
            except AppductError:
                problem = f"No daemon can start, because it cannot listen on port {port}."
                mend = f'End the program that has it, or put `"{key}": 0` in {state.file("config.json")}.'
                raise Broken(problem, mend, "connection_error") from None


def _pid(locator: Locator) -> int | None:
    with suppress(OSError, ValueError):
        return int(Path(locator.state.file("daemon.pid")).read_bytes())
    return None
