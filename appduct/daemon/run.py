"""The daemon in this process, without twistd."""

import sys
from collections.abc import Callable

from twisted.logger import globalLogBeginner

from appduct.daemon.logs import text_observer
from appduct.daemon.process import load_config, settle_memory
from appduct.daemon.service import DaemonService
from appduct.state.directory import StateDir
from appduct.system.serving import install_reactor


def run_foreground(state: StateDir) -> None:
    """Logs to stderr, and returns once stopped. Raises AppductError when the daemon cannot start."""
    run(state, None, lambda: None)


def run(state: StateDir, lock: int | None, on_ready: Callable[[], None]) -> None:
    reactor = install_reactor()
    state.check()
    service = DaemonService(state, load_config(state), reactor, lock)
    service.startService()
    on_ready()
    # This also passes on what was logged during the start.
    globalLogBeginner.beginLoggingTo([text_observer(sys.stderr.write)], redirectStandardIO=False)
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    settle_memory()
    reactor.run()
